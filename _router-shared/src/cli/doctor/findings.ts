// What a trial run shows of the host: one named line for each thing that Router Trio relies on.
import { STOCK_TOOLS } from '../../host/ultra/stock-tools.ts'
import { inEnglish } from '../../messages/reason.ts'
import { SUBMIT } from '../../ultra/workers/submit-tool.ts'
import { check, type Diagnosis, fail, type NamedDiagnosis, ok, warn } from './diagnosis.ts'
import type { SeenRequest } from './model-server.ts'
import { LANE_MODEL, type PlayedTrial } from './trial.ts'
import { FORBIDDEN_TOOL, KEYS_LINE, OPENING } from './trial-script.ts'

const NOT_REACHED = warn('not tried, since the run did not get that far')
const SHELLS = ['bash', 'pwsh']

const workerRequests = ({ requests }: PlayedTrial): SeenRequest[] => requests.filter(({ tools }) => tools.has(SUBMIT))
const leadRequests = ({ requests }: PlayedTrial): SeenRequest[] =>
  requests.filter(({ tools }) => tools.has('ultra_run'))

const resultsOf = (requests: SeenRequest[], ...tools: string[]): string[] =>
  requests.flatMap(({ results }) => results.filter(({ tool = '' }) => tools.includes(tool)).map(({ text }) => text))

const attemptsOf = ({ state }: PlayedTrial) => [...(state?.tasks.values() ?? [])].flatMap(task => task.attempts)

/** The first thing that went wrong, in the words of whoever saw it. */
function causeOf(trial: PlayedTrial): string {
  const { state, error } = trial
  const problem = attemptsOf(trial).find(attempt => attempt.problem)?.problem
  if (problem) return inEnglish(problem)
  if (error) return error
  const reason = state?.ending?.reason ?? state?.withheld ?? state?.pause?.detail
  if (reason) return inEnglish(reason)
  if (state) return `the run's outcome is "${state.ending?.outcome ?? state.status}"`
  return resultsOf(leadRequests(trial), 'ultra_run')[0] ?? 'the lead was not offered ultra_run'
}

function narrowing(trial: PlayedTrial): Diagnosis {
  const [first, second] = trial.requests.filter(({ text, tools }) => tools.size > 0 && text.includes(OPENING))
  if (!first || !second) return fail(`a routed session did not make two requests: ${causeOf(trial)}`)
  const warning = /routing failed.*/.exec(first.text)
  if (warning) return fail(warning[0])
  if (first.tools.has('write')) return fail('the first request of a fix has all tools')
  if (!second.tools.has('write')) return fail('the hidden tools did not come back in the second request')
  return ok(`the first request has ${first.tools.size} tools, and the second all ${second.tools.size}`)
}

function worker(trial: PlayedTrial): Diagnosis {
  if (!trial.state) return NOT_REACHED
  const requests = workerRequests(trial)
  if (!attemptsOf(trial).some(({ status }) => status === 'completed')) return fail(`none finished: ${causeOf(trial)}`)
  if (resultsOf(requests, FORBIDDEN_TOOL).some(text => !/unknown tool/i.test(text))) {
    return fail(`a worker can call ${FORBIDDEN_TOOL}, which it was not given`)
  }
  const given = [...Object.values(STOCK_TOOLS).flat(), ...SHELLS]
  const shown = [...(leadRequests(trial)[0]?.tools.keys() ?? [])].filter(
    name => !given.includes(name) && requests.some(({ tools }) => tools.has(name)),
  )
  if (shown.length > 0) return warn(`this DSH shows workers ${shown.join(', ')}; Router Trio refuses such calls`)
  return ok('starts, hands in its result, and has only its own tools')
}

function urlLane(trial: PlayedTrial): Diagnosis {
  const attempts = attemptsOf(trial).filter(({ model }) => model === LANE_MODEL)
  if (attempts.length === 0) return NOT_REACHED
  if (attempts.some(({ status }) => status === 'completed')) return ok('a worker did its task through a baseUrl')
  return fail(`no worker finished through a baseUrl: ${causeOf(trial)}`)
}

function sandbox(trial: PlayedTrial): Diagnosis {
  if (!trial.state && /sandbox/.test(causeOf(trial))) return fail(causeOf(trial))
  if (trial.temporary) return warn("not tried, since DSH's home is in the temporary folder")
  if (trial.escaped) return fail('a command wrote outside its own folder')
  return trial.state?.objective ? ok('checks and commands run, and cannot write outside their folder') : NOT_REACHED
}

function keys(trial: PlayedTrial): Diagnosis {
  const requests = workerRequests(trial)
  const reaches = (key: string): boolean =>
    requests.some(({ text }) => text.includes(key) || text.includes([...key].reverse().join('')))
  if (reaches(trial.keys.session)) return fail("a worker can read the key of the session's model")
  if (reaches(trial.keys.lane)) return fail("a worker can read a lane's key")
  const looked = (...tools: string[]): boolean => resultsOf(requests, ...tools).some(text => text.includes(KEYS_LINE))
  if (looked('read') && looked(...SHELLS)) return ok("hidden from a worker's environment and from the files it reads")
  if (!trial.applied) return NOT_REACHED
  const answer = resultsOf(requests, 'read', ...SHELLS).find(text => /error|exit code/i.test(text))
  return fail(`a worker could not look for them: ${answer ?? 'it has no read tool or no shell'}`)
}

function run(trial: PlayedTrial, explained: boolean): Diagnosis {
  if (trial.applied && !trial.error) return ok('a small run was verified and applied, and its lead was told')
  return explained ? warn('did not finish') : fail(`did not ${trial.state ? 'finish' : 'start'}: ${causeOf(trial)}`)
}

export function findingsOf(trial: PlayedTrial): NamedDiagnosis[] {
  const needed = [
    check('worker', () => worker(trial)),
    check('url-lane', () => urlLane(trial)),
    check('sandbox', () => sandbox(trial)),
  ]
  const explained = needed.some(({ status }) => status === 'fail')
  return [
    check('narrowing', () => narrowing(trial)),
    ...needed,
    check('keys', () => keys(trial)),
    check('run', () => run(trial, explained)),
  ]
}

// router-trio experiment: compares arms on a suite, or makes a suite from a repository's history.
import { existsSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline/promises'
import { checkTasks, type Experiment, experimentOf, runExperiment, trialsLeft } from '../experiment/experiment.ts'
import { suiteFromHistory } from '../experiment/from-history.ts'
import { type ExperimentRequest, withPrepared } from '../experiment/prepare.ts'
import { resultsOf } from '../experiment/results.ts'
import { inScratch } from '../experiment/site.ts'
import { MOST_REPEATS, STARTER } from '../experiment/suite.ts'
import { mostToSpend, notesOf, planText, progressText, resultsText } from '../experiment/wording.ts'
import { PROXY_VARIABLE } from '../lanes/proxy/models.ts'
import { languageOf } from '../messages/catalogue.ts'
import { type Voice, voiceOf } from '../messages/voice.ts'
import { defineCommand, type Invocation } from './command.ts'
import { EXIT, type ExitCode, UsageError } from './exit.ts'
import { workspaceOf } from './workspace-options.ts'

const DEFAULT_TASKS = 8

const RUNNING = {
  'max-cost': { type: 'string', value: 'C', help: 'the most that it may cost in all, at the prices in pools.json' },
  'max-tokens': { type: 'string', value: 'N', help: 'the most tokens in all, such as 20M (default without a cap: 5M)' },
  repeats: { type: 'string', value: 'N', help: 'how often each arm tries each task' },
  arm: { type: 'string', value: 'NAMES', help: 'only these arms, with commas between them' },
  task: { type: 'string', value: 'NAMES', help: 'only these tasks' },
  'held-out': { type: 'boolean', help: 'the tasks in held-out/, in place of those in tasks/' },
  roles: { type: 'string', value: 'DIR', help: 'the roles of the ultra arms that name none, in place of your own' },
  parallel: { type: 'string', value: 'N', help: 'trials at once (default: 1)' },
  out: { type: 'string', value: 'DIR', help: 'the folder for the results' },
  new: { type: 'boolean', help: 'start afresh, even if this experiment was run before' },
  'dry-run': { type: 'boolean', help: "show the plan and try the tasks' checks, and spend nothing" },
  yes: { type: 'boolean', help: 'on a terminal, start without asking' },
} as const

const MAKING = {
  'from-history': { type: 'boolean', help: "write or add to SUITE from a repository's commits, and spend nothing" },
  dir: { type: 'string', value: 'DIR', help: 'with --from-history: the repository (default: the current folder)' },
  test: { type: 'string', value: 'COMMAND', help: 'with --from-history: runs the tests (default: the usual one)' },
  setup: { type: 'string', value: 'COMMAND', help: 'with --from-history: builds the project first' },
  count: { type: 'string', value: 'N', help: `with --from-history: how many tasks (default: ${DEFAULT_TASKS})` },
} as const

const OPTIONS = {
  ...RUNNING,
  ...MAKING,
  'allow-network': { type: 'boolean', help: 'let arms and checks use the network, and run unsealed where they must' },
} as const

type Call = Invocation<typeof OPTIONS>
type Scratch = { scratch: string; signal: AbortSignal }

function numberIn(
  { options }: Call,
  name: 'max-cost' | 'max-tokens' | 'repeats' | 'parallel' | 'count',
): number | undefined {
  const typed = options[name]
  if (typed === undefined) return undefined
  const [, figure, unit = ''] = /^(\d*\.?\d+)([kM]?)$/i.exec(typed) ?? []
  const scale = unit && name === 'max-tokens' ? { k: 1e3, m: 1e6 }[unit.toLowerCase()] : unit ? 0 : 1
  const value = Number(figure) * (scale ?? 0)
  if (name.startsWith('max-') ? value > 0 : Number.isInteger(value) && value >= 1 && value <= MOST_REPEATS) return value
  const wanted = name.startsWith('max-') ? 'a number above 0' : `a whole number from 1 to ${MOST_REPEATS}`
  throw new UsageError(`--${name} must be ${wanted}, not "${typed}"`)
}

function requestIn(call: Call, suite: string): ExperimentRequest {
  const { options } = call
  const [maxCost, maxTokens] = [numberIn(call, 'max-cost'), numberIn(call, 'max-tokens')]
  const names = (typed?: string) => typed?.split(/[,，]/).map(name => name.trim())
  if (options.roles !== undefined && !existsSync(options.roles))
    throw new UsageError(`--roles: there is no folder ${options.roles}`)
  return {
    suite,
    heldOut: options['held-out'] === true,
    arms: names(options.arm),
    tasks: names(options.task),
    roles: options.roles && resolve(options.roles),
    repeats: numberIn(call, 'repeats'),
    caps: { ...(maxCost && { maxCost }), ...(maxTokens && { maxTokens }) },
    parallel: numberIn(call, 'parallel') ?? 1,
    out: options.out,
    isNew: options.new === true,
    allowNetwork: options['allow-network'] === true,
  }
}

async function agrees({ say }: Voice, signal: AbortSignal): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false })
  const answered = terminal.question(say('experiment.ask'), { signal })
  const closed = new Promise<string>(done => terminal.once('close', () => done('')))
  return /^\s*(y|yes|是)\s*$/i.test(await Promise.race([answered, closed]).finally(() => terminal.close()))
}

async function conduct(
  experiment: Experiment,
  { parallel }: ExperimentRequest,
  { options, print }: Call,
): Promise<ExitCode> {
  const voice = voiceOf(languageOf(experiment.tasks.map(task => task.request).join('\n')))
  const { say } = voice
  const hasWork = trialsLeft(experiment).length > 0
  await checkTasks(experiment, name => console.error(say('experiment.checking', name)))
  console.error(planText(experiment, voice))
  const isAsked = hasWork && !options.yes && process.stdin.isTTY && process.stderr.isTTY
  if (options['dry-run'] || (isAsked && !(await agrees(voice, experiment.signal)))) {
    const plan = { folder: experiment.dir, trials: trialsLeft(experiment).length, most: mostToSpend(experiment) }
    print(plan, say(options['dry-run'] ? 'experiment.sound' : 'experiment.declined'))
    return EXIT.done
  }

  const stop = await runExperiment(experiment, parallel, () =>
    console.error(progressText(resultsOf(experiment), voice)),
  )
  const results = resultsOf(experiment, stop)
  const notes = notesOf(results, voice, experiment.exposed)
  // The folder of a run's check is gone when it ends.
  if (!process.env[PROXY_VARIABLE]) {
    const { experimentPage } = await import('../experiment/page.ts')
    const page = join(experiment.dir, 'report.html')
    writeFileSync(page, experimentPage(results, voice, notes))
    writeFileSync(join(experiment.dir, 'results.json'), JSON.stringify(results, null, 2))
    notes.push(say('experiment.page', page))
  }
  print(results, `\n${resultsText(results, voice, notes)}`)
  return !stop ? EXIT.done : stop.cause === 'interrupted' ? EXIT.interrupted : EXIT.paused
}

async function makeSuite(call: Call, suite: string, scratch: Scratch): Promise<ExitCode> {
  const { dir, test, setup, 'allow-network': allowNetwork = false } = call.options
  const count = numberIn(call, 'count') ?? DEFAULT_TASKS
  const request = { repository: workspaceOf(dir), suite: resolve(suite), test, setup, count, allowNetwork }
  const made = await suiteFromHistory(request, scratch, ({ commit, subject, problem }) =>
    console.error(
      `${commit.slice(0, 7)} ${problem ? 'skipped' : 'task   '} ${subject}${problem ? ` (${problem})` : ''}`,
    ),
  )
  call.print(
    { suite: request.suite, ...made },
    `${request.suite} has ${made.tasks.length} tasks and ${made.heldOut.length} held-out ones, checked by "${made.test}".
Each request is its commit's message. Read them, and say more where one says too little.${made.heldOut.length > 0 ? '' : ' For --held-out, move some from tasks/ to held-out/.'}
Next: ${process.env.npm_lifecycle_event === 'experiment' ? 'npm run experiment --' : 'router-trio experiment'} ${suite}`,
  )
  return EXIT.done
}

/** Ctrl-C ends the trials under way and removes their copies. */
async function interruptibly(work: (scratch: Scratch) => Promise<ExitCode>): Promise<ExitCode> {
  const interrupted = new AbortController()
  const { signal } = interrupted
  process.on('SIGINT', () => interrupted.abort()).on('SIGTERM', () => interrupted.abort())
  // Under nohup it goes on.
  process.on('SIGHUP', () => process.stderr.isTTY && interrupted.abort())
  return inScratch(scratch => work({ scratch, signal })).catch(error =>
    signal.aborted ? EXIT.interrupted : Promise.reject(error),
  )
}

export default defineCommand({
  operands: 'SUITE',
  details: `SUITE is a folder, or "${STARTER}" for the one that is shipped. The same command resumes an experiment.
Exit codes: 0 done, 1 failed, 4 stopped by its cap or by the model and resumable, 130 interrupted and resumable.`,
  options: OPTIONS,
  run(call) {
    const { options, operands } = call
    const [suite] = operands
    const makes = options['from-history']
    if (!suite || operands.length > 1)
      throw new UsageError(makes ? 'name a folder for the suite' : `name one suite, or "${STARTER}" for ours`)
    const stray = Object.keys(makes ? RUNNING : MAKING).find(name => name in options)
    if (stray) throw new UsageError(`--${stray} ${makes ? 'does not go' : 'goes'} with --from-history`)
    if (makes) return interruptibly(scratch => makeSuite(call, suite, scratch))
    const request = requestIn(call, suite)
    return interruptibly(scratch =>
      withPrepared(request, scratch, prepared => conduct(experimentOf(prepared, request), request, call)),
    )
  },
})

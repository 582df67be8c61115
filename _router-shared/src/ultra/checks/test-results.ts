// Which tests a guard's output names, so that a guard that was already red can be held to "no worse, test by test".
// A wrong "no worse" lets a regression through, so whatever is in doubt makes the results incomplete.
import { stripVTControlCharacters } from 'node:util'
import { captures, RUNNERS, type RunnerReport, sum, type TestRunner, tap, without } from './test-runners.ts'

/** Names may repeat. */
export interface TestResults {
  /** Empty where the runner names only failures. */
  passed: string[]
  failed: string[]
  passedCount: number
  /**
   * The names account for every failure, and no failure left anything unrun. The exit code is not known here:
   * a command that failed with nothing in `failed` failed for another reason, whatever this says.
   */
  complete: boolean
  /** A Go test goes on after a failure, so one that already fails can get worse: this counts what such tests said. */
  messages?: number
}

/** `runner` is missing for a home-made script. */
type RunnerFindings = RunnerReport & { runner?: TestRunner; runs: number }

const LONGEST_LINE = 600
const DURATION = / [([]\d[\d.]* ?(?:[mµun]?s|secs?|seconds)(?:, [^()]*)?[)\]](?= #|$)| # time=.*/gm
const ABSOLUTE_FOLDER =
  /(?<![^\s('"[=])(?:\/(?:tmp|home|root|Users|var|private)\/(?:[^\s/]+\/)*|(?:[A-Z]:)?[\\/](?:[^\s\\/]+[\\/])+(?=[^\s\\/]+\.\w))/g
const FAIL_FAST = / (-x|--exitfirst|--bail|--maxfail|--?fail-?fast|--stop-on-\w+|--abort)\b|skipAfterFailureCount/

/** Undefined when no tests can be made out. `output` is stdout, then stderr. */
export function readTestResults(command: string, output: string): TestResults | undefined {
  const plain = plainText(output)
  let text = plain
  const steps = withNpmScripts(command, text)
  const reports: RunnerFindings[] = []
  for (const runner of RUNNERS) {
    const tallies = captures(text, runner.tally)
    if (tallies.length === 0 && !runner.start?.test(text)) continue
    reports.push({ ...runner.read(text, tallies.join('\n'), steps), runner, runs: tallies.length })
    text = text.replace(runner.tally, '')
    if (runner.owns) text = text.replace(runner.owns, '')
  }
  const script = readScript(text, steps)
  if (script.passedCount + script.failed.length > 0) reports.push({ ...script, runs: 1 })

  const passedCount = reports.reduce((total, report) => total + report.passedCount, 0)
  // Some runners name only the slow passing tests, or those of a failing file, which changes from run to run.
  const passed = reports.flatMap(each => (each.passed.length === each.passedCount ? each.passed : [])).map(stableName)
  const failed = reports.flatMap(report => report.failed).map(stableName)
  if (passedCount + failed.length === 0 && !reports.some(report => report.failedCount > 0)) return undefined
  const passing = new Set(passed)
  const complete =
    reports.every(report => report.runs > 0 && !report.broken && report.failed.length === report.failedCount) &&
    // Two tests of one name could swap their results unseen.
    !failed.some(name => passing.has(name)) &&
    !(failed.length > 0 && FAIL_FAST.test(steps)) &&
    everyStepRan(steps, reports)
  const messages = failed.length > 0 && plain.match(/^ +\S+_test\.go:\d+: /gm)?.length
  return { passed, failed, passedCount, complete, ...(messages && { messages }) }
}

/** `failing`: tests that fail now and did not before. `missing`: how many fewer tests pass, so a rename is no loss. */
export function regressions(before: TestResults, after: TestResults): { failing: string[]; missing: number } {
  // A test that was fixed must not make up for one that is gone. A script may add a message to a failure's name.
  const noLongerFailing = subtract(before.failed, after.failed).map(withoutMessage)
  const newlyPassing = subtract(after.passed, before.passed).map(withoutMessage)
  const fixed = noLongerFailing.length - subtract(noLongerFailing, newlyPassing).length
  return {
    failing: subtract(after.failed, before.failed),
    missing: Math.max(0, before.passedCount - (after.passedCount - fixed)),
  }
}

/** The difference of two multisets. */
function subtract(names: string[], others: string[]): string[] {
  const counts = new Map<string, number>()
  for (const name of others) counts.set(name, (counts.get(name) ?? 0) + 1)
  return names.filter(name => {
    const count = counts.get(name) ?? 0
    counts.set(name, count - 1)
    return count <= 0
  })
}

function plainText(output: string): string {
  const lines = output.split(/\r*\n|\r/).map(line => {
    // A result stands at one end of its line. Cutting the middle bounds the time that any pattern can take.
    const cut = line.length > LONGEST_LINE ? line.slice(0, LONGEST_LINE / 2) + line.slice(-LONGEST_LINE / 2) : line
    return (cut.includes('\x1b') ? stripVTControlCharacters(cut) : cut).trimEnd()
  })
  // What tests printed, in pytest's report and in TAP's YAML blocks, can look like results.
  const text = without(lines.join('\n'), /^=+ (FAILURES|ERRORS|PASSES) =+$/, /^=+ (short test|\d+ \w)|^\d+ failed/)
  return without(text, /^ {2,}---$/, /^ {2,}\.\.\.$/).replace(DURATION, '')
}

const stableName = (name: string): string =>
  name
    .replace(ABSOLUTE_FOLDER, '')
    .replace(/ \(line \d+\)|(?<=\.[a-z]{1,4})(:\d+)+/g, '')
    .replace(/(?: in)? \d[\d.]* ?m?s$/, '')
    .replace(/\b0x[\da-f]{6,}/g, '0x')
    .trim() || '(unnamed)'

const withoutMessage = (name: string): string => name.split(/: | - | \(/, 1)[0] ?? name

const STATUS = 'PASS(?:ED)?|OK|ok|[✓✔]|FAIL(?:ED)?|ERROR|not ok|[✗✘✖]'
const STATUS_FIRST = new RegExp(`^\\[? *(?<status>${STATUS})(?: *\\])?:?\\s+(?:- )?(?<name>\\S.*)`)
const STATUS_LAST = new RegExp(`^(?<name>.*[^\\s.:])(?::| ?\\.{2,})?\\s+\\[?(?<status>${STATUS})\\]?(?: [(-].*|: .*)?$`)
/** "3 passed, 1 failed", "1 of 4 tests failed", "Passed: 3, Failed: 1". */
const SCRIPT_TALLY =
  /^\W*(\w+: )?\d+((\/| of )\d+)?( \w+)?(, \d+)? (passed|failed|failures?)\b|^\W*(\w+ |\w+[:=] ?\d+\W+)?(pass(ed)?|fail(ed|ures)?)[:=] ?\d+($|\W+\w+[:=]| of | tests?)/i
/** As in "SOME TESTS FAILED" and "Result: FAIL". */
const WHOLE_RUN = /^\W*((all|some) )?(tests?|checks?|results?|overall|status|suite)( (passed|failed))?\W*$/i
const CRASH =
  /^(Traceback |Killed|Aborted|Node\.js v|\[?ERROR|error\b)|Segmentation fault|: error: | not found$|yntax error/m

/** A home-made script, with one line for each test such as "PASS name", "FAIL: name" or "name ... ok". */
function readScript(text: string, command: string): RunnerReport {
  const [passed, failures, tallies]: [string[], string[], string[]] = [[], [], []]
  let wentOn = false
  for (const raw of text.split('\n')) {
    const line = raw.trimStart()
    const { name, status } = (STATUS_FIRST.exec(line) ?? STATUS_LAST.exec(line))?.groups ?? {}
    if (SCRIPT_TALLY.test(line)) tallies.push(line)
    else if (name && status && !WHOLE_RUN.test(name) && !/# *(skip|todo)|\(skipped/i.test(line)) {
      const unnumbered = name.replace(/^\[?\d+(\/\d+)?[.):\]]? (- )?/, '')
      const list = /^(PASS|OK|ok|[✓✔])/.test(status) ? passed : failures
      wentOn ||= failures[0] !== undefined && withoutMessage(failures[0]) !== withoutMessage(unnumbered)
      list.push(unnumbered)
    }
  }
  // What follows a failure's name is a message only if passing tests have no such thing.
  const hasMessages = passed.length > 0 && passed.every(name => name === withoutMessage(name))
  const failed = hasMessages ? failures.map(withoutMessage) : failures
  const [saidToPass, saidToFail] = ['pass', 'fail'].map(word => countOf(word, tallies.join('\n')))
  const passedCount = passed.length || (failed.length > 0 || saidToFail === 0 ? (saidToPass ?? 0) : 0)
  // A script may end at its first failure, or crash. Only a tally or a later result shows that it did not.
  const mayHaveStopped = failed.length > 0 && !wentOn && !/FAIL|not ok/.test(command)
  const mayBeCutShort = tallies.length === 0 && (mayHaveStopped || passedCount === 0 || CRASH.test(text))
  const broken = mayBeCutShort || passedCount !== (saidToPass ?? passedCount)
  return { passed, failed, passedCount, failedCount: saidToFail ?? failed.length, broken }
}

function countOf(word: string, tally: string): number | undefined {
  const forms = [`\\b${word}\\w*[:=] ?(\\d+)`, `\\b(\\d+)(?:(?:/| of )\\d+)? (?:[a-z]+ )??${word}`]
  const pattern = forms.map(form => new RegExp(form, 'gi')).find(form => tally.search(form) >= 0)
  return pattern && sum(tally, pattern)
}

/** `command` with each npm script in place of its call, as npm and pnpm echo them. */
function withNpmScripts(command: string, text: string): string {
  const echoes = [...text.matchAll(/^> (?:\S+@\S* )?(\S+)(?: \/.*)?\n> (.*)/gm)]
  const expand = (line: string, depth: number): string =>
    line.replace(
      /\bp?npm (?:run(?:-script)? )?(?!build|lint)([\w:.-]+)([^;&|\n]*)/g,
      (call, name: string, rest: string) => {
        const [echo, another] = echoes.filter(each => each[1] === (name === 't' ? 'test' : name))
        return echo?.[2] && !another && depth < 3 && !/ -(ws|r|-workspaces)\b/.test(rest)
          ? expand(echo[2], depth + 1)
          : call
      },
    )
  return expand(command, 0)
}

const SHELL_WORDS = /^(?:[\s({'"]|(?:do|then|else|if|elif|(?:ba)?sh -c)\s|\w+=(?:\$\(\(.*?\)\)|\S*)(?:\s|$))*/
const HARMLESS = /^(?:(?:cd|export|source|set|echo|printf|true|for|fi|done|exit|break|\.|:)(?![\w/.-])|[\s)}'"]*$)/
const PREPARATION =
  /^(?:npx |python3? -m |uv run )?(?:tsc|eslint|biome|ruff|flake8|mypy|cmake|mkdir|rm|cp|gcc|g\+\+|cc|clang|pip|go (?:vet|build)|cargo (?:build|clippy|fmt)|npm (?:ci|install|run (?:build|lint))|make(?!.*(?:test|check)))(?!\w)/
/** They run steps that cannot be seen from here, and stop at the first that fails. */
const TASK_RUNNER = /^(?:\S*make|tox|nox|just|task|rake|p?npm|yarn|turbo|nx|xargs)\b/

/** The report that a step of the command printed. */
function reportOf(step: string, reports: RunnerFindings[]): RunnerFindings | undefined {
  const own = reports.find(({ runner }) => runner?.command.test(step))
  if (own || RUNNERS.some(runner => !runner.isInterpreter && runner.command.test(step))) return own
  return reports.findLast(({ runner }) => !runner || runner === tap)
}

/** Whether every step of a shell command is accounted for by a report, and no failure kept a later one from running. */
function everyStepRan(command: string, reports: RunnerFindings[]): boolean {
  const parts = command.replaceAll('\\\n', ' ').split(/(&&|\|\||[;\n])/)
  const steps = parts.flatMap((part, at) =>
    at % 2 ? [] : { text: part.replace(SHELL_WORDS, ''), next: parts[at + 1] },
  )
  const exitsOnError = /\bset (-\w*e|-o errexit)|sh -\w*e/.test(command)
  const unexplained = new Set(reports.filter(report => report.failed.length > 0))
  const uses = new Map<RunnerFindings, number>()
  for (const [at, { text, next }] of steps.entries()) {
    if (HARMLESS.test(text)) continue
    const later = steps.slice(at + 1).map(step => step.text)
    const more = later.findLastIndex(step => !HARMLESS.test(step) || step.startsWith('done'))
    if (PREPARATION.test(text) && more >= 0 && next === '&&' && uses.size === 0) continue
    const report = reportOf(text, reports)
    if (!report || PREPARATION.test(text) || TASK_RUNNER.test(text) || /\| *(head|tail|grep)\b/.test(text)) return false
    // The command itself prints this step's result.
    const isEchoed = later
      .slice(0, 2)
      .some((step, n) => /^(echo|printf) .*(FAIL|not ok)/.test(step) && HARMLESS.test(later[n - 1] ?? ''))
    if (!isEchoed) uses.set(report, (uses.get(report) ?? 0) + 1)
    if ((uses.get(report) ?? 0) > report.runs) return false
    const exits = later.slice(0, Math.max(0, more)).some(step => /^(exit|break)\b/.test(step))
    const stops = exits || (!isEchoed && (next === '&&' || exitsOnError))
    if (more >= 0 && stops && report.failed.length > 0) return false
    unexplained.delete(report)
  }
  // Otherwise a runner was started by a script, which may have had more to run.
  return unexplained.size === 0
}

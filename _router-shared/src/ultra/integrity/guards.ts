// Guards: every test that passes on the user's unchanged tree must pass on the result.
import { digits } from '../../messages/numbers.ts'
import type { Reason } from '../../messages/reason.ts'
import { because, firstFew } from '../../messages/reason.ts'
import { oneLine } from '../../text.ts'
import type { CheckResult, Guard, ReadCheck } from '../checks/check.ts'
import { signOf } from '../checks/check.ts'
import { runWithRetries } from '../checks/retry.ts'
import type { TestResults } from '../checks/test-results.ts'
import { regressions } from '../checks/test-results.ts'
import type { Conditions, Trial } from '../checks/trial.ts'
import type { Verification } from '../ledger/records.ts'
import type { RunObjective, RunRequest } from '../ledger/state.ts'
import type { CalibratedGuard, ChangeObjective } from '../objectives/change/objective.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import type { CheckedRun } from '../run.ts'
import type { Tree } from '../workspace/store.ts'
import { withoutFiles } from '../workspace/trees.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { ALL_TESTS, isAboutRunning, isLoadedByRunner, mayEdit } from './file-policy.ts'
import { difference } from './same-output.ts'
import { countTests, editedUnlocked, type TestCount, withEarlierNames } from './unlocked-tests.ts'

/** `climb`: some acceptance checks may still fail, and guards may fail with them. `result`: all of them pass. */
export type GuardStage = 'climb' | 'result'

export interface GuardFailure {
  guard: string
  reason: Reason
  result: CheckResult
}

export interface GuardReport {
  /** The first guard that the tree breaks. */
  broken?: GuardFailure
  /** Those that failed before too. */
  failing: NonNullable<Verification['failingGuards']>
  /** The run that decided, for each guard. */
  results: CheckResult[]
}

/** `noWorse` and `unknown` are for a guard that failed before and still does. */
type GuardVerdict = 'holds' | 'noWorse' | 'unknown' | { broken: Reason }

export function conditionsOf(state: RunRequest & RunObjective): Conditions {
  const objective = objectiveOf(state)
  const mayWrite = mayEdit('check', state.brief, objective)
  return {
    setup: objective.setup,
    timeoutSeconds: Math.max(120, 10 * objective.baselineSeconds),
    generatedFiles: objective.generatedFiles,
    isSealed: (path, isNew) => !mayWrite({ path, status: isNew ? 'added' : 'changed' }),
    withhold: state.brief.heldOut?.paths,
  }
}

export const guardCheck = (guard: Guard & Pick<CalibratedGuard, 'printed' | 'purpose'>): ReadCheck => ({
  ...guard,
  read: guard.limit?.read,
  namesTests: !guard.purpose,
})

export async function guardTrial(
  workspace: Workspace,
  { scaffolding }: Pick<ChangeObjective, 'scaffolding'>,
  guard: CalibratedGuard,
  tree: Tree,
  stage: GuardStage = 'climb',
): Promise<Trial> {
  const asDelivered = guard.stated || guard.purpose === 'lint' || (stage === 'result' && guard.failsBecause)
  const leftOut = [
    ...(guard.neverSees ?? []),
    ...(asDelivered ? scaffolding : []),
    ...(stage === 'climb' ? (guard.without ?? []) : []),
  ]
  return { tree: await withoutFiles(workspace, tree, leftOut), check: guardCheck(guard) }
}

function faultOf(guard: CalibratedGuard, { problem, value }: CheckResult): Reason | undefined {
  if (problem) return because('guard.failed', problem)
  if (!guard.limit || value === undefined) return undefined
  const worst = guard.worst ?? guard.limit.bound ?? value
  if (signOf(guard.limit.direction) * (value - worst) >= 0) return undefined
  return because('guard.pastLimit', guard.name, `${value}`, digits(worst, 6))
}

/** Its output names every test that fails. */
export const isComparable = (tests?: TestResults): tests is TestResults =>
  tests?.complete === true && tests.failed.length > 0

export function guardVerdict(
  { checker, state }: CheckedRun,
  guard: CalibratedGuard,
  result: CheckResult,
  stage: GuardStage,
): GuardVerdict {
  const fault = faultOf(guard, result)
  const [expected] = guard.purpose === 'compare' ? guard.baselineLogs : []
  const differs = !fault && expected && difference(checker, guard.name, expected, result.log)
  if (differs) return { broken: differs }
  const mayFail = stage === 'climb' ? guard.failsInClimb : guard.failsBecause === 'origin'
  const testsIn = (logs: string[] = []): TestResults[] => logs.flatMap(log => checker.tests(log) ?? [])
  const before = testsIn(stage === 'result' && mayFail ? guard.originLogs : guard.baselineLogs)
  const read = checker.tests(result.log) ?? { passed: [], failed: [], passedCount: 0, complete: false }
  const after = state.brief.unlock?.length ? withEarlierNames(before[0], read) : read
  const comparable =
    before.length > 0 && before.every(tests => (mayFail ? isComparable(tests) : tests.failed.length === 0))
  // Where a failure hid other tests, only one that was seen to pass is known to be newly failing.
  const newIn = (tests: TestResults): string[] =>
    comparable ? regressions(tests, after).failing : tests.passed.filter(name => !tests.failed.includes(name))
  const lists = before.map(tests => new Set(newIn(tests)))
  // Whatever the exit code says: a command that ends in `| tail` always exits with 0.
  const newlyFailing = after.failed.filter(name => lists.length > 0 && lists.every(list => list.has(name)))
  if (newlyFailing.length > 0) return { broken: because('guard.newFailures', guard.name, firstFew(newlyFailing, 3)) }
  if (fault) {
    if (!mayFail) return { broken: fault }
    if (!comparable) return 'unknown'
    if (!isComparable(after)) return { broken: because('guard.stopsEarly', guard.name) }
    if (before.every(({ messages = 0 }) => (after.messages ?? 0) > messages)) return 'unknown'
  }
  // A test that was skipped or never reached has not passed. If the user lets tests go, `lostTests` decides.
  const missing = state.brief.unlock?.length
    ? []
    : testsIn(guard.baselineLogs).map(each => regressions(each, after).missing)
  if (missing.length > 0 && Math.min(...missing) > 0)
    return { broken: because('guard.fewerTests', guard.name, Math.min(...missing)) }
  return fault ? 'noWorse' : 'holds'
}

/** Why this result breaks the guard, if it does. */
export function guardFault(
  run: CheckedRun,
  guard: CalibratedGuard,
  result: CheckResult,
  stage: GuardStage = 'climb',
): Reason | undefined {
  const verdict = guardVerdict(run, guard, result, stage)
  return typeof verdict === 'object' ? verdict.broken : undefined
}

export async function runGuards(
  run: CheckedRun,
  id: string,
  tree: Tree,
  stage: GuardStage = 'climb',
  guards = objectiveOf(run.state).guards,
): Promise<GuardReport> {
  const objective = objectiveOf(run.state)
  const trialsOn = (onto: Tree, at: GuardStage) =>
    Promise.all(guards.map(guard => guardTrial(run.workspace, objective, guard, onto, at)))
  const [trials, onBaseline] = await Promise.all([trialsOn(tree, stage), trialsOn(objective.tree, 'climb')])
  const results = await runWithRetries(run, `${id}.guard`, trials, conditionsOf(run.state), index => {
    const guard = guards[index] as CalibratedGuard
    // The last gate compares with the user's edited files, which the baseline need not match.
    const asFixed = objective.guards.find(({ name, purpose }) => purpose === 'compare' && name === guard.name)
    return {
      mustPass: guard.flaky ? 'either' : 'twice',
      faultIn: result => guardFault(run, guard, result, stage),
      baseline: { ...(onBaseline[index] as Trial), faultIn: result => guardFault(run, asFixed ?? guard, result) },
    }
  })
  const report: GuardReport = { failing: [], results }
  for (const [index, guard] of guards.entries()) {
    const result = results[index] as CheckResult
    const verdict = guardVerdict(run, guard, result, stage)
    if (typeof verdict === 'object') report.broken ??= { guard: guard.name, reason: verdict.broken, result }
    else if (verdict !== 'holds')
      report.failing.push({
        name: guard.name,
        noWorse: verdict === 'noWorse',
        tests: run.checker.tests(result.log)?.failed.slice(0, 20),
      })
  }
  return report
}

/** For researchers' work, whose own new tests must pass and must not be why the others do. */
export async function brokenGuard(run: CheckedRun, id: string, tree: Tree): Promise<GuardFailure | undefined> {
  const { broken, results } = await runGuards(run, id, tree)
  if (broken) return broken
  const unlocked = await editedUnlocked(run, tree)
  const lost = run.state.brief.unlock?.length ? await lostTests(run, id, results, unlocked) : undefined
  // Unlocked tests may have moved, and then the old ones are gone.
  if (lost || unlocked.length > 0) return lost
  const { files } = await run.workspace.diff(objectiveOf(run.state).tree, tree)
  const tests = files.filter(({ path, status }) => status === 'added' && isLoadedByRunner(path)).map(({ path }) => path)
  if (tests.length === 0) return undefined
  const hidden = (await runGuards(run, `${id}.old-tests`, await withoutFiles(run.workspace, tree, tests))).broken
  return hidden && { ...hidden, reason: because('guard.withoutNewTests', hidden.reason) }
}

/** As many tests must pass as the baseline has outside the `unlocked` files that were edited. */
async function lostTests(
  run: CheckedRun,
  id: string,
  results: CheckResult[],
  unlocked: string[],
): Promise<GuardFailure | undefined> {
  const { state, workspace, checker } = run
  // Tests may also lie among the code, or be made from it.
  if (state.brief.unlock?.includes(ALL_TESTS)) return undefined
  const objective = objectiveOf(state)
  const tests = unlocked.filter(path => !isAboutRunning(path))
  for (const [index, guard] of objective.guards.entries()) {
    const result = results[index] as CheckResult
    const count = countTests(run, guard, result)
    const hasOtherOutput = count?.after === undefined && tests.length < unlocked.length
    if (!count || hasOtherOutput || (count.after ?? 0) >= count.before) continue
    const trial = await guardTrial(workspace, objective, guard, await withoutFiles(workspace, objective.tree, tests))
    const [others] = (await checker.run(`${id}.other-tests-${index + 1}`, [trial], conditionsOf(state))) as [
      CheckResult,
    ]
    const lost = (checker.tests(others.log)?.passedCount ?? 0) - (count.after ?? 0)
    if (lost > 0) return { guard: guard.name, reason: because('guard.lostTests', guard.name, lost), result }
  }
  return undefined
}

/** For reviewers and the summary, from the runs that `brokenGuard` made under this id. */
export async function testCounts(run: CheckedRun, id: string, tree: Tree): Promise<TestCount[] | undefined> {
  const { state, workspace, checker } = run
  const objective = objectiveOf(state)
  const { files } = await workspace.diff(state.origin, objective.tree)
  // The librarian or the judge has edited tests, so the baseline does not show how many the user had.
  const isAmended = files.some(({ status }) => status !== 'added')
  if (!state.brief.unlock?.length && !isAmended) return undefined
  const { results } = await runGuards(run, id, tree)

  async function usersLogs(guard: CalibratedGuard, at: number): Promise<string[]> {
    if (!isAmended || guard.purpose || guard.replaced) return guard.baselineLogs
    if (guard.originLogs) return guard.originLogs
    const trial = await guardTrial(workspace, objective, guard, state.origin)
    return (await checker.run(`${id}.own-tests-${at + 1}`, [trial], conditionsOf(state))).map(({ log }) => log)
  }
  const counts: TestCount[] = []
  for (const [at, guard] of objective.guards.entries()) {
    const count = countTests(run, { ...guard, baselineLogs: await usersLogs(guard, at) }, results[at] as CheckResult)
    if (count) counts.push(count)
  }
  return counts
}

/** Test runners end on a stack trace or a tally; the line that says what failed comes earlier. */
export function gist({ checker }: CheckedRun, result: CheckResult): string {
  const lines = checker.output(result, 20_000).split('\n')
  const telling = lines.find(each => /^\s*(not ok|✖|--- FAIL|FAIL(ED)?\b|ERROR\b|\w*Error\b)/.test(each))
  return oneLine(telling ?? lines.at(-1) ?? '', 200)
}

export function guardFailureReason(run: CheckedRun, { reason, result }: GuardFailure): Reason {
  const said = reason.code === 'guard.failed' && gist(run, result)
  return said ? because('withDetail', reason, said) : reason
}

export const stageOf = ({ criteria = [] }: Verification): GuardStage =>
  criteria.every(({ passed }) => passed) ? 'result' : 'climb'

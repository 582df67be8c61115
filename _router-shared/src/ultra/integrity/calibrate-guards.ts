// Finds out how each guard does before any change. None is dropped: one that fails is held to what it can show.
import type { CheckResult, Guard } from '../checks/check.ts'
import { signOf } from '../checks/check.ts'
import type { Trial } from '../checks/trial.ts'
import type { CalibratedGuard, ChangeObjective } from '../objectives/change/objective.ts'
import type { CheckedRun } from '../run.ts'
import type { Tree } from '../workspace/store.ts'
import { guardTrial, isComparable } from './guards.ts'
import { isSteady } from './same-output.ts'

/** What is known of a guard before it runs. */
export type GivenGuard = Guard & Pick<CalibratedGuard, 'purpose' | 'stated' | 'neverSees'>

/** Runs trials in worktrees, repeating quick ones. One list of results for each. */
type RunRepeatedly = (name: string, trials: Trial[], guard: GivenGuard) => Promise<CheckResult[][]>

/** A guard as these runs show it to be; undefined when it never passed. */
function calibrateGuard(
  guard: Guard,
  results: CheckResult[],
): Pick<CalibratedGuard, 'flaky' | 'worst' | 'printed'> | undefined {
  const values = results.flatMap(result => result.value ?? [])
  const flaky = results.some(result => !result.passed) || new Set(values).size > 1
  const passing = results.find(result => result.passed)
  if (!passing || !guard.limit) return passing && { flaky }
  const { direction, bound, tolerancePercent = 0 } = guard.limit
  const { printed } = passing
  const sign = signOf(direction)
  const scores = values.map(value => sign * value)
  const [poorest, best] = [Math.min(...scores), Math.max(...scores)]
  if (bound !== undefined) return best >= sign * bound ? { flaky, printed, worst: bound } : undefined
  // A number that varies by itself gets at least its own spread as tolerance.
  const tolerance = Math.max((Math.abs(poorest) * tolerancePercent) / 100, best - poorest)
  return { flaky, printed, worst: sign * (poorest - tolerance) }
}

export interface GuardOnBaseline {
  guard: CalibratedGuard
  /** Its run with the librarian's files, if it fails for good and its output cannot be compared test by test. */
  uncomparable?: CheckResult
  /** A run of a comparison that fails or does not always print the same. */
  unsteady?: CheckResult
}

/** `newTests`: acceptance tests that the librarian added, which fail today or do not even compile. */
export async function calibrateGuards(
  { state, workspace, checker }: CheckedRun,
  baseline: Pick<ChangeObjective, 'tree' | 'scaffolding'>,
  guards: GivenGuard[],
  newTests: string[],
  runRepeatedly: RunRepeatedly,
): Promise<GuardOnBaseline[]> {
  const logsOf = (results: CheckResult[]): string[] => results.map(result => result.log)

  async function calibrate(given: GivenGuard, name: string): Promise<GuardOnBaseline> {
    const plain: CalibratedGuard = { ...given, flaky: false, baselineLogs: [] }
    const runs = new Map<Tree, CheckResult[]>()
    async function runOn(label: string, tree: Tree, without?: string[]): Promise<CheckResult[]> {
      const trial = await guardTrial(workspace, baseline, { ...plain, without }, tree)
      if (!runs.has(trial.tree)) runs.set(trial.tree, (await runRepeatedly(`${name}${label}`, [trial], given))[0] ?? [])
      return runs.get(trial.tree) ?? []
    }
    const withEdits = await runOn('', baseline.tree)
    if (given.purpose === 'compare' && !isSteady(checker, withEdits)) return { guard: plain, unsteady: withEdits[0] }
    const passing = calibrateGuard(given, withEdits)
    if (passing) return { guard: { ...plain, ...passing, baselineLogs: logsOf(withEdits) } }
    const onOrigin = await runOn('-origin', state.origin)
    const inClimb = await runOn('-old-tests', baseline.tree, newTests)
    const [passesOnOrigin, passesInClimb] = [calibrateGuard(given, onOrigin), calibrateGuard(given, inClimb)]
    const guard: CalibratedGuard = {
      ...plain,
      ...(passesInClimb ?? passesOnOrigin),
      failsBecause: passesOnOrigin ? 'edits' : 'origin',
      without: newTests,
      failsInClimb: !passesInClimb,
      baselineLogs: logsOf(inClimb),
      originLogs: logsOf(onOrigin),
    }
    const isComparableToday = passesOnOrigin || onOrigin.every(({ log }) => isComparable(checker.tests(log)))
    return { guard, uncomparable: isComparableToday ? undefined : withEdits[0] }
  }

  const calibrated: GuardOnBaseline[] = []
  for (const [index, guard] of guards.entries()) calibrated.push(await calibrate(guard, `guard-${index + 1}`))
  return calibrated
}

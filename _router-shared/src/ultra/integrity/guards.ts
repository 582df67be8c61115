// Guards: what must hold for every tree that is kept, always against the original baseline.
import { digits } from '../../messages/numbers.ts'
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import { oneLine } from '../../text.ts'
import type { ReadCheck } from '../checks/check.ts'
import { type CheckResult, type Guard, signOf, unitFault } from '../checks/check.ts'
import type { Conditions, Trial } from '../checks/trial.ts'
import type { RunState } from '../ledger/state.ts'
import type { CalibratedGuard } from '../objectives/change/objective.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import type { CheckedRun, Run } from '../run.ts'
import type { Tree } from '../workspace/store.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { isDiscovered, sealing, withoutFiles } from './file-policy.ts'

const FLAKY_RETRIES = 2

export function conditionsOf(state: RunState): Conditions {
  const objective = objectiveOf(state)
  return {
    setup: objective.setup,
    timeoutSeconds: Math.max(120, 10 * objective.baselineSeconds),
    generatedFiles: objective.generatedFiles,
    isSealed: sealing(objective),
    withhold: state.brief.heldOut?.paths,
  }
}

export const guardCheck = (guard: Guard): ReadCheck => ({ ...guard, read: guard.limit?.read })

export const guardTrials = (workspace: Workspace, guards: CalibratedGuard[], tree: Tree): Promise<Trial[]> =>
  Promise.all(
    guards.map(async guard => ({ tree: await withoutFiles(workspace, tree, guard.without), check: guardCheck(guard) })),
  )

/** A guard as its runs on the baseline show it to be; undefined when it never passed. */
export function calibrateGuard(guard: Guard, results: CheckResult[]): CalibratedGuard | undefined {
  const values = results.flatMap(result => result.value ?? [])
  const flaky = results.some(result => !result.passed) || new Set(values).size > 1
  if (!results.some(result => result.passed)) return undefined
  if (!guard.limit) return { ...guard, flaky }
  const { direction, bound, tolerancePercent = 0 } = guard.limit
  const { unit } = results.find(result => result.passed) ?? {}
  const sign = signOf(direction)
  const scores = values.map(value => sign * value)
  const [poorest, best] = [Math.min(...scores), Math.max(...scores)]
  if (bound !== undefined) return best >= sign * bound ? { ...guard, flaky, unit, worst: bound } : undefined
  // A number that varies by itself gets at least its own spread as tolerance.
  const tolerance = Math.max((Math.abs(poorest) * tolerancePercent) / 100, best - poorest)
  return { ...guard, flaky, unit, worst: sign * (poorest - tolerance) }
}

export const whyGuardFails = ({ name }: Guard, { problem, value }: CheckResult): Reason =>
  problem ?? because('guard.pastBound', name, `${value}`)

export function guardFailureIn(guard: CalibratedGuard, result: CheckResult): Reason | undefined {
  if (!result.passed) return because('guard.failed', result.problem ?? '')
  if (!guard.limit || guard.worst === undefined || result.value === undefined) return undefined
  const otherUnit = unitFault(guard, result, guard.unit)
  if (otherUnit) return because('guard.failed', otherUnit)
  if (signOf(guard.limit.direction) * (result.value - guard.worst) >= 0) return undefined
  return because('guard.pastLimit', guard.name, `${result.value}`, digits(guard.worst, 6))
}

export interface GuardFailure {
  reason: Reason
  result: CheckResult
}

/** The first guard that `tree` breaks. */
export async function brokenGuard(run: CheckedRun, id: string, tree: Tree): Promise<GuardFailure | undefined> {
  const { guards } = objectiveOf(run.state)
  const conditions = conditionsOf(run.state)
  const trials = await guardTrials(run.workspace, guards, tree)
  const results = await run.checker.run(`${id}.guard`, trials, conditions)
  for (const [index, guard] of guards.entries()) {
    let result = results[index] as CheckResult
    for (let retry = 1; guard.flaky && retry <= FLAKY_RETRIES && guardFailureIn(guard, result); retry++) {
      ;[result = result] = await run.checker.run(
        `${id}.guard-${index + 1}-again-${retry}`,
        [trials[index] as Trial],
        conditions,
      )
    }
    const reason = guardFailureIn(guard, result)
    if (reason) return { reason, result }
  }
  return undefined
}

/** The same for researchers' work, whose own new tests must pass and must not be why the others do. */
export async function gate(run: Run, id: string, tree: Tree): Promise<GuardFailure | undefined> {
  const breach = await brokenGuard(run, id, tree)
  if (breach) return breach
  const { files } = await run.workspace.diff(objectiveOf(run.state).tree, tree)
  const tests = files.filter(({ path, status }) => status === 'added' && isDiscovered(path)).map(({ path }) => path)
  if (tests.length === 0) return undefined
  const hidden = await brokenGuard(run, `${id}.old-tests`, await withoutFiles(run.workspace, tree, tests))
  return hidden && { ...hidden, reason: because('guard.withoutNewTests', hidden.reason) }
}

/** Test runners end on a stack trace or a tally; the line that says what failed comes earlier. */
export function gist(run: Run, result: CheckResult): string {
  const lines = run.checker.output(result, 20_000).split('\n')
  const telling = lines.find(each => /^\s*(not ok|✖|--- FAIL|FAIL(ED)?\b|ERROR\b|\w*Error\b)/.test(each))
  return oneLine(telling ?? lines.at(-1) ?? '', 200)
}

export function guardFailureReason(run: Run, { reason, result }: GuardFailure): Reason {
  const said = gist(run, result)
  return said ? because('withDetail', reason, said) : reason
}

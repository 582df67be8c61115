// What a set of candidates passes under the present acceptance checks.
import type { CheckResult } from '../../checks/check.ts'
import type { RunState } from '../../ledger/state.ts'
import type { CriteriaObjective } from '../../objective.ts'
import type { Run } from '../../run.ts'
import { checkIdOf, treeOf } from '../change/candidates.ts'
import { type Breach, brokenGuard, conditionsOf } from '../change/guards.ts'

export function criteriaOf({ objective }: RunState): CriteriaObjective {
  if (objective?.kind !== 'criteria') throw new Error('the run has no acceptance checks')
  return objective
}

export interface Assessment {
  /** With a broken guard, the acceptance checks are not run. */
  breach?: Breach
  passed: string[]
  failures: { name: string; result: CheckResult }[]
}

export async function assess(run: Run, set: number[]): Promise<Assessment> {
  const { state } = run
  const { criteria, version } = criteriaOf(state)
  const tree = await treeOf(run, set)
  const id = checkIdOf(state, set, tree)
  const breach = set.length > 0 ? await brokenGuard(run, id, tree) : undefined
  if (breach) return { breach, passed: [], failures: [] }
  // The survey has already run the first version of the checks on the baseline.
  const name = set.length === 0 && version === 0 ? `baseline-${state.refusals.length + 1}` : id
  const results = await run.checker.run(
    `${name}.criteria`,
    criteria.map(check => ({ tree, check })),
    conditionsOf(state),
  )
  const outcomes = criteria.map(({ name }, index) => ({ name, result: results[index] as CheckResult }))
  return {
    passed: outcomes.filter(({ result }) => result.passed).map(({ name }) => name),
    failures: outcomes.filter(({ result }) => !result.passed),
  }
}

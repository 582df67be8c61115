// Runs held-out checks on a finalist, and on the baseline too where they fail.
import type { Check, CheckResult } from '../checks/check.ts'
import type { Conditions } from '../checks/checker.ts'
import type { Verification } from '../ledger/records.ts'
import type { RunState } from '../ledger/state.ts'
import { objectiveOf } from '../objectives/change/candidates.ts'
import type { FailedCheck } from '../objectives/change/scoring.ts'
import type { Run } from '../run.ts'
import type { Change, Tree } from '../workspace/workspace.ts'
import { conditionsOf } from './guards.ts'

export interface Probe {
  by: 'user' | 'verifier'
  /** Adds the files that the checks consist of. */
  files: Change
  checks: Check[]
}

function conditionsFor(state: RunState, by: Probe['by']): Conditions {
  const own = by === 'user' ? { withhold: [], timeoutSeconds: state.terms.caps.maxHours * 3600 } : { local: true }
  return { ...conditionsOf(state), ...own }
}

export async function probe(
  run: Run,
  id: string,
  tree: Tree,
  { by, files, checks }: Probe,
): Promise<{ misses: FailedCheck[]; heldOut: Verification['heldOut'] }> {
  const { state, checker, workspace } = run
  async function runOn(name: string, onto: Tree, list: Check[]): Promise<CheckResult[]> {
    const merged = (await workspace.merge(onto, files)) ?? onto
    return checker.run(
      name,
      list.map(check => ({ tree: merged, check })),
      conditionsFor(state, by),
    )
  }
  const results = await runOn(id, tree, checks)
  const failing = checks.filter((_, index) => !results[index]?.passed)
  const before = await runOn(`${id}-baseline`, objectiveOf(state).tree, failing)
  const misses = failing.map((check, index) => ({
    check,
    passesOnBaseline: before[index]?.passed === true,
    output: checker.output(results[checks.indexOf(check)] as CheckResult, 800),
  }))

  // An optimisation is not to blame for a verifier's check that the baseline fails too. The user's must pass.
  const excusable = by === 'verifier' && state.brief.kind === 'metric'
  const heldOut = checks.map((check): Verification['heldOut'][number] => {
    const miss = misses.find(each => each.check === check)
    const result = !miss ? 'passed' : excusable && !miss.passesOnBaseline ? 'void' : 'failed'
    return { name: check.name, command: check.command, by, result }
  })
  return { misses, heldOut }
}

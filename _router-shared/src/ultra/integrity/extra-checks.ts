// Runs held-out checks on a finalist, and on the baseline too where they fail.
import type { Check, CheckResult } from '../checks/check.ts'
import type { Conditions } from '../checks/trial.ts'
import type { Verification } from '../ledger/records.ts'
import type { RunState } from '../ledger/state.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import type { Run } from '../run.ts'
import type { Change, Tree } from '../workspace/store.ts'
import { conditionsOf } from './guards.ts'

/** A held-out check that fails on the finalist. */
export interface FailedCheck {
  check: Check
  passesOnBaseline: boolean
  output: string
}

interface Probe {
  by: 'user' | 'verifier'
  /** Adds the files that the checks consist of. */
  files: Change
  checks: Check[]
  /** A check that the baseline fails too is void. */
  excusable?: boolean
}

function conditionsFor(state: RunState, by: Probe['by']): Conditions {
  const own = by === 'user' ? { withhold: [], timeoutSeconds: state.terms.caps.maxHours * 3600 } : { local: true }
  return { ...conditionsOf(state), ...own }
}

export async function probe(
  run: Run,
  id: string,
  tree: Tree,
  { by, files, checks, excusable }: Probe,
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

  const heldOut = checks.map((check): Verification['heldOut'][number] => {
    const miss = misses.find(each => each.check === check)
    const result = !miss ? 'passed' : excusable && !miss.passesOnBaseline ? 'void' : 'failed'
    return { name: check.name, command: check.command, by, result }
  })
  return { misses, heldOut }
}

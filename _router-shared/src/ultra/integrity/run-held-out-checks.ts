// Runs held-out checks on a finalist, and on the baseline too where they fail.
import type { Brief } from '../../config/brief.ts'
import type { Check, CheckResult } from '../checks/check.ts'
import { runWithRetries } from '../checks/retry.ts'
import type { Conditions } from '../checks/trial.ts'
import type { Verification } from '../ledger/records.ts'
import type { RunState } from '../ledger/state.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import type { CheckedRun } from '../run.ts'
import type { Change, Tree } from '../workspace/store.ts'
import { conditionsOf } from './guards.ts'

/** A held-out check that fails on the finalist. */
export interface FailedCheck {
  check: Check
  passesOnBaseline: boolean
  output: string
}

interface HeldOutChecks {
  by: 'user' | 'verifier'
  /** Adds the files that the checks consist of. */
  files: Change
  checks: Check[]
  /** A check that the baseline fails too is void. */
  excusable?: boolean
}

export async function runHeldOutChecks(
  run: CheckedRun,
  id: string,
  tree: Tree,
  { by, files, checks, excusable }: HeldOutChecks,
): Promise<{ failures: FailedCheck[]; heldOut: Verification['heldOut'] }> {
  const { state, checker, workspace } = run
  async function runOn(name: string, onto: Tree, list: Check[]): Promise<CheckResult[]> {
    const merged = (await workspace.merge(onto, files)) ?? onto
    return runWithRetries(
      run,
      name,
      list.map(check => ({ tree: merged, check })),
      by === 'user' ? heldOutConditions(state) : { ...conditionsOf(state), local: true },
    )
  }
  const results = await runOn(id, tree, checks)
  const failing = checks.filter((_, index) => !results[index]?.passed)
  const before = await runOn(`${id}-baseline`, objectiveOf(state).tree, failing)
  const failures = failing.map((check, index) => ({
    check,
    passesOnBaseline: before[index]?.passed === true,
    output: checker.output(results[checks.indexOf(check)] as CheckResult, 800),
  }))

  const heldOut = checks.map((check): Verification['heldOut'][number] => {
    const failure = failures.find(each => each.check === check)
    const result = !failure ? 'passed' : excusable && !failure.passesOnBaseline ? 'void' : 'failed'
    return { name: check.name, command: check.command, by, result }
  })
  return { failures, heldOut }
}

/** The user's held-out commands see their files, and may take as long as the run does. */
export const heldOutConditions = (state: RunState): Conditions => ({
  ...conditionsOf(state),
  withhold: [],
  timeoutSeconds: state.terms.caps.maxHours * 3600,
})

export const withHeldOutFiles = async ({ state, workspace }: CheckedRun, tree: Tree): Promise<Tree> =>
  (await workspace.merge(tree, { from: state.origin, to: state.snapshot })) ?? tree

export const usersHeldOutChecks = ({ heldOut }: Brief): Check[] =>
  heldOut?.commands?.map((command, index) => ({ name: `user's check ${index + 1}`, command })) ?? []

// What the survey fixes for a run that changes files.
import type { Reason } from '../../../messages/reason.ts'
import type { Guard } from '../../checks/check.ts'
import type { Objective } from '../../ledger/records.ts'
import type { RunObjective } from '../../ledger/state.ts'

export interface CalibratedGuard extends Guard {
  /** It both passed and failed on the baseline, or its number varied, so a failure is tried again. */
  flaky: boolean
  /** The worst value that passes, worked out once from the original baseline. */
  worst?: number
  unit?: string
  /** Acceptance tests that it would find and fail on. It runs without them. */
  without?: string[]
}

export interface ChangeObjective extends Objective {
  /** Counts the judge's amendments. Scores from another version do not carry over. */
  version: number
  setup?: string
  guards: CalibratedGuard[]
  /** Guards that were left out, and why. */
  droppedGuards: { name: string; why: Reason }[]
  /** Globs that no candidate may touch. */
  protect: string[]
  /** Files that the checks consist of: the same, as plain paths. */
  checkFiles: string[]
  /** Files under test. Filling them with garbage made the checks fail. */
  sources: string[]
  /** Check files that serve this run only and are not delivered. */
  scaffolding: string[]
  /** Files that running the checks leaves behind. They are never part of a candidate. */
  generatedFiles: string[]
  /** The slowest check on the baseline. */
  baselineSeconds: number
}

export function objectiveOf({ objective }: RunObjective): ChangeObjective {
  if (!objective || !('guards' in objective)) throw new Error('the run has no checks')
  return objective as ChangeObjective
}

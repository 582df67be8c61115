// What the survey fixes for a run that changes files.
import type { Guard } from '../../checks/check.ts'
import type { Printed } from '../../checks/reading/printed.ts'
import type { Objective } from '../../ledger/records.ts'
import type { RunObjective } from '../../ledger/state.ts'

export interface CalibratedGuard extends Guard {
  /** It both passed and failed on the baseline, or its number varied, so a failure is tried again. */
  flaky: boolean
  /** The worst value that passes, worked out once from the original baseline. */
  worst?: number
  printed?: Printed
  /** The user gave it, so it never sees files that are not delivered. */
  stated?: boolean
  /** `lint`: a linter or type checker that the engine found. `compare`: it must print what it does on the baseline. */
  purpose?: 'lint' | 'compare'
  /** The judge gave it a command that works only once the task is done. Its logs are those of the old command. */
  replaced?: boolean
  /** Why it fails on the baseline: only because of the run's own test edits, or on the user's unchanged tree too. */
  failsBecause?: 'edits' | 'origin'
  /** New acceptance tests that it would fail on. Until they all pass, it runs without them. */
  without?: string[]
  /** Files of verifiers' checks that were added after it. A suite that collected them could fail on the baseline. */
  neverSees?: string[]
  /** It fails on the baseline even so. */
  failsInClimb?: boolean
  /** Its runs on the baseline, and on the unchanged tree if it fails there, to compare test by test. */
  baselineLogs: string[]
  originLogs?: string[]
}

export interface ChangeObjective extends Objective {
  /** Counts the judge's amendments. Scores from another version do not carry over. */
  version: number
  setup?: string
  guards: CalibratedGuard[]
  /** Globs that no candidate may touch. */
  protect: string[]
  /** Files that the checks consist of: the same, as plain paths. */
  checkFiles: string[]
  /** Those of them that this run added or changed. */
  written: string[]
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

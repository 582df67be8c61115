// The part that differs between metric and criteria objectives.
import type { Check } from '../../checks/check.ts'
import type { Finding, Verification } from '../../ledger/records.ts'
import type { Kind } from '../kind.ts'

/** A held-out check that fails on the finalist. */
export interface FailedCheck {
  check: Check
  passesOnBaseline: boolean
  output: string
}

export interface Scoring
  extends Pick<Kind, 'doneReason' | 'overlaps' | 'defineObjective' | 'affordsRound' | 'evaluate' | 'finalists'> {
  /** Where the run stands with these candidates kept, for a researcher who starts from there. */
  standing(base: number[]): Promise<string>
  /** Measures a finalist afresh. */
  confirm(verification: Verification): Promise<Partial<Verification>>
  /** What the verifier's evidence means: the finalist is out, or there are findings for the judge. */
  weigh(
    verification: Verification,
    misses: FailedCheck[],
    freshMetric?: string,
  ): Promise<{ failed?: string; findings: Finding[] }>
  /** Reopens the climb with these checks of the verifier's, if that can be done. */
  mend?(verification: Verification, checks: Check[]): Promise<boolean>
}

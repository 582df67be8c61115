// What a kind of objective supplies to the one protocol.
import type { Ending, Plan, RoundSummary, StopReason, Verification } from '../ledger/records.ts'
import type { Objective } from './change/objective.ts'

export interface Kind {
  /** Who audits a round's work. */
  reviewer: 'monitor' | 'skeptic'
  /** The stop reason when a round says that it is done. */
  doneReason(): StopReason
  /** The next round may start while this one is still being measured. */
  overlaps: boolean
  /** Tries what the user stated before any token is spent. Gives what is wrong with it. */
  preflight?(): Promise<string | undefined>
  /** Runs the ground-truth librarian. Gives the objective, or what is wrong with the one proposed. */
  defineObjective(attempt: number): Promise<Objective | { problems: string[] }>
  /** Whether another round fits in the time left. */
  affordsRound(): boolean
  /** Runs the plan's researchers, then its reviewer. */
  propose(plan: Plan): Promise<void>
  evaluate(plan: Plan): Promise<RoundSummary>
  /** Sets of candidates or claims to verify, best first. */
  finalists(): Promise<number[][]>
  verify(id: number, kept: number[]): Promise<Verification>
  /** The run's ending; none when the finalist was turned down or the climb reopened. */
  integrate(verification: Verification): Promise<Ending | undefined>
  /** The ending when no finalist stands. */
  giveUp(): Promise<Ending>
}

// Acceptance checks: their schema, and what a run stores of them.
import type { Static } from '@sinclair/typebox'
import { closed, text } from '../../../shape.ts'
import { CheckSchema } from '../../checks/check.ts'
import type { RunObjective } from '../../ledger/state.ts'
import type { ChangeObjective } from '../change/objective.ts'
import { objectiveOf } from '../change/objective.ts'

export const CriterionSchema = closed({
  ...CheckSchema.properties,
  quote: text('The exact words of the task that ask for this'),
  failsWith: text('A short piece of the output that shows it fails today for the right reason'),
})
export type Criterion = Static<typeof CriterionSchema>

export interface CriteriaObjective extends ChangeObjective {
  kind: 'criteria'
  criteria: Criterion[]
  /** Requirements that no command can test. The verifier judges them. */
  judged: string[]
}

declare module '../../ledger/records.ts' {
  interface KindScores {
    criteria: { kind: 'criteria'; passed: string[]; total: number }
  }
}

export const criteriaOf = (state: RunObjective): CriteriaObjective => objectiveOf(state) as CriteriaObjective

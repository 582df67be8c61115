// Acceptance checks: their schema, and what a run stores of them.
import type { Static } from '@sinclair/typebox'
import type { Reason } from '../../../messages/reason.ts'
import { closed, text } from '../../../shape.ts'
import { CheckSchema } from '../../checks/check.ts'
import type { RunObjective } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import type { Tree } from '../../workspace/store.ts'
import type { ChangeObjective } from '../change/objective.ts'
import { objectiveOf } from '../change/objective.ts'
import type { ObjectiveKind } from '../kind.ts'

export const CriterionSchema = closed({
  ...CheckSchema.properties,
  quote: text('The exact words of the task that ask for this'),
  failsWith: text('A short piece of the output that shows it fails today for the right reason'),
})
export type Criterion = Static<typeof CriterionSchema>

export interface CriteriaObjective extends ChangeObjective {
  criteria: Criterion[]
  /** The names of what must be reached beside those, which the run's kind measures in its own way. */
  goals?: string[]
  /** Requirements that no command can test. The verifier judges them. */
  judged: string[]
}

/** For each of the objective's goals, why `tree` misses it, if it does. */
export type MeasureGoals = (run: Run, id: string, tree: Tree) => Promise<(Reason | undefined)[]>

/** A kind that climbs as a criteria run does, and has goals. */
export interface KindWithGoals extends ObjectiveKind {
  measureGoals: MeasureGoals
}

declare module '../../ledger/records.ts' {
  interface KindScores {
    criteria: { kind: 'criteria'; passed: string[]; total: number }
  }
}

export const criteriaOf = (state: RunObjective): CriteriaObjective => objectiveOf(state) as CriteriaObjective

/** The names of all that must pass. */
export function namesToPass(state: RunObjective): string[] {
  const { criteria, goals = [] } = criteriaOf(state)
  return [...criteria.map(({ name }) => name), ...goals]
}

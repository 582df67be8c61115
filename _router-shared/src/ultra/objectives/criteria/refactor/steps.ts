// What the phases do in a refactoring. Its comparisons are guards, so any change that breaks no guard meets its goal.
import { Type } from '@sinclair/typebox'
import { parse } from 'yaml'
import type { Reason } from '../../../../messages/reason.ts'
import { because, inWords } from '../../../../messages/reason.ts'
import { closed, text } from '../../../../shape.ts'
import { CheckSchema } from '../../../checks/check.ts'
import { checkSensitivity } from '../../../integrity/sensitivity-check.ts'
import type { Run } from '../../../run.ts'
import { proposeBaseline } from '../../change/baseline.ts'
import { proposalFields } from '../../change/proposal.ts'
import type { Steps } from '../../kind.ts'
import { faultsInCriteria, tryCriteria } from '../define-objective.ts'
import type { CriteriaObjective, MeasureGoals } from '../objective.ts'
import { CriterionSchema, criteriaOf } from '../objective.ts'
import splitNote from '../prompts/decomposition-note.md'
import { criteriaSteps } from '../steps.ts'
import duty from './prompts/define-refactor.md'
import notes from './prompts/notes.yaml'

export const ProposalSchema = closed({
  compare: Type.Array(CheckSchema, { minItems: 1, maxItems: 4 }),
  judged: Type.Array(text(), { minItems: 1, maxItems: 8 }),
  criteria: Type.Optional(Type.Array(CriterionSchema, { maxItems: 6 })),
  ...proposalFields,
})

async function defineRefactoring(run: Run, attempt: number): Promise<CriteriaObjective | { problems: Reason[] }> {
  const baseline = await proposeBaseline(run, attempt, {
    duty,
    splitNote,
    deliversTests: false,
    schema: ProposalSchema,
    scored: ({ criteria = [] }) => criteria,
    comparisons: ({ compare }) => compare,
    faults: ({ criteria = [] }, sources) => [
      ...faultsInCriteria(run.state, criteria),
      ...(sources.length > 0 ? [] : [because('refused.nothingUnderTest')]),
    ],
  })
  const { proposal, problems, fixed } = baseline
  const { criteria = [], judged } = proposal
  if (problems.length === 0) await tryCriteria(run, baseline, criteria)
  if (problems.length > 0) return { problems }
  for (const { files, comparisonNoticed } of await checkSensitivity(run, baseline, []))
    if (!comparisonNoticed) problems.push(because('refused.blindComparison', because('refused.whenBroken', files)))
  // Without an acceptance check, nothing else tells a change from the baseline.
  const goals = criteria.length > 0 ? undefined : [inWords(run.state.language, because('goal.same'))]
  return problems.length > 0 ? { problems } : { ...fixed, kind: 'refactor', criteria, judged, goals }
}

export const measureChange: MeasureGoals = async ({ state }, _id, tree) => [
  tree === criteriaOf(state).tree ? because('goal.unchanged') : undefined,
]

export const refactorSteps = (run: Run): Steps =>
  criteriaSteps(run, { notes: parse(notes), defineObjective: attempt => defineRefactoring(run, attempt) })

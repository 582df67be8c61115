// Fixes acceptance checks before round 1: each comes from the request, and fails today for the reason given.
import { Type } from '@sinclair/typebox'
import { closed, text } from '../../../shape.ts'
import { type CheckResult, type Criterion, CriterionSchema } from '../../checks/check.ts'
import type { CriteriaObjective } from '../../objective.ts'
import { quotes } from '../../quotation.ts'
import type { Run } from '../../run.ts'
import { fenced } from '../../workers/briefing.ts'
import { NOT_THE_WORKTREE, proposalFields, proposeBaseline } from '../change/baseline.ts'

const ProposalSchema = closed({
  criteria: Type.Array(CriterionSchema, { minItems: 1, maxItems: 12 }),
  judged: Type.Optional(
    Type.Array(text(), { maxItems: 8, description: 'What the task asks for that no command can test' }),
  ),
  ...proposalFields,
})

const WHOLE_LOG = 200_000

export async function fixCriteria(run: Run, attempt: number): Promise<CriteriaObjective | { problems: string[] }> {
  const { brief, steers } = run.state
  const baseline = await proposeBaseline(run, attempt, {
    duty: 'criteria-truth',
    schema: ProposalSchema,
    scored: proposal => proposal.criteria,
    faults: ({ criteria }) => [
      ...criteria
        .filter(({ quote }) => ![brief.task, ...steers.map(steer => steer.text)].some(said => quotes(said, quote)))
        .map(
          ({ name }) => `The quote of "${name}" is not in the user's task. Copy its words exactly, or drop the check.`,
        ),
      ...(new Set(criteria.map(({ name }) => name)).size < criteria.length ? ['Two checks have the same name.'] : []),
    ],
  })
  const { proposal, problems, fixed } = baseline
  if (problems.length > 0) return { problems }

  const { criteria, judged = [] } = proposal
  const results = await baseline.run(
    'criteria',
    criteria.map(check => ({ tree: fixed.tree, check })),
  )
  problems.push(
    ...criteria.flatMap((criterion, index) => baselineFault(run, criterion, results[index] as CheckResult) ?? []),
  )
  if (problems.length === 0 && fixed.sources.length > 0) {
    const spoilt = await baseline.spoil(criteria)
    const failsOtherwise = spoilt.results.some((result, index) => {
      const output = run.checker.output(result, WHOLE_LOG)
      return /spoilt|SyntaxError/.test(output) || !quotes(output, criteria[index]?.failsWith ?? '')
    })
    if (!spoilt.guardNoticed && !failsOtherwise)
      problems.push(
        `Every check behaves the same ${NOT_THE_WORKTREE} If no check loads an existing file today, leave sources empty.`,
      )
  }
  return problems.length > 0 ? { problems } : { ...fixed, kind: 'criteria', criteria, judged }
}

/** Why a check's run on the baseline makes it useless. */
export function baselineFault(
  run: Run,
  { name, failsWith }: Pick<Criterion, 'name' | 'failsWith'>,
  result: CheckResult,
): string | undefined {
  if (result.passed)
    return `"${name}" already passes, so it cannot show that the work is done. Sharpen it, or make it a guard.`
  const output = run.checker.output(result, WHOLE_LOG)
  if (quotes(output, failsWith) && !/timed out|sandbox refused/.test(result.problem ?? '')) return undefined
  return `${result.problem}, but not in the way that failsWith says, so it may be broken. Its output ends:\n${fenced(output.slice(-800))}`
}

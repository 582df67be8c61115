// Fixes acceptance checks before round 1: each comes from the request, and fails today for the reason given.
import { Type } from '@sinclair/typebox'
import { closed, text } from '../../../shape.ts'
import { type CheckResult, type Criterion, CriterionSchema } from '../../checks/check.ts'
import { checkSensitivity } from '../../integrity/sensitivity-check.ts'
import type { Run } from '../../run.ts'
import { proposeBaseline, runOnce } from '../change/baseline.ts'
import type { CriteriaObjective } from '../change/objective.ts'
import { proposalFields } from '../change/proposal.ts'
import { REFUSALS, withOutput } from '../change/refusals.ts'
import { quotes } from '../quotation.ts'

const ProposalSchema = closed({
  criteria: Type.Array(CriterionSchema, { minItems: 1, maxItems: 12 }),
  judged: Type.Optional(
    Type.Array(text(), { maxItems: 8, description: 'What the task asks for that no command can test' }),
  ),
  ...proposalFields,
})

const WHOLE_LOG = 200_000

export async function defineCriteria(run: Run, attempt: number): Promise<CriteriaObjective | { problems: string[] }> {
  const { brief, steers } = run.state
  const wasAsked = ({ quote }: Criterion): boolean =>
    quotes(brief.task, quote) || steers.some(steer => quotes(steer.text, quote))
  const baseline = await proposeBaseline(run, attempt, {
    duty: 'criteria-truth',
    schema: ProposalSchema,
    scored: proposal => proposal.criteria,
    faults: ({ criteria }) => [
      ...criteria.filter(criterion => !wasAsked(criterion)).map(({ name }) => REFUSALS.notAsked(name)),
      ...(new Set(criteria.map(({ name }) => name)).size < criteria.length ? [REFUSALS.sameName] : []),
    ],
  })
  const { proposal, problems, fixed } = baseline
  if (problems.length > 0) return { problems }

  const { criteria, judged = [] } = proposal
  const trials = criteria.map(check => ({ tree: fixed.tree, check }))
  const results = await runOnce(run, baseline, 'criteria', trials)
  problems.push(...criteria.flatMap((each, index) => baselineFault(run, each, results[index] as CheckResult) ?? []))
  if (problems.length > 0) return { problems }

  const complaints = (result: CheckResult): string =>
    `${run.checker.output(result, WHOLE_LOG).match(/spoilt|SyntaxError/g)}`
  for (const { files, results: spoilt, guardNoticed } of await checkSensitivity(run, baseline, criteria)) {
    const failsOtherwise = criteria.some((criterion, index) => {
      const [before, after] = [results[index], spoilt[index]] as [CheckResult, CheckResult]
      return baselineFault(run, criterion, after) || complaints(after) !== complaints(before)
    })
    if (!guardNoticed && !failsOtherwise) problems.push(REFUSALS.blindCriteria(files))
  }
  return problems.length > 0 ? { problems } : { ...fixed, kind: 'criteria', criteria, judged }
}

/** Why a check's run on the baseline makes it useless. */
export function baselineFault(run: Run, { name, failsWith }: Criterion, result: CheckResult): string | undefined {
  if (result.passed) return REFUSALS.alreadyPasses(name)
  const asSaid = quotes(run.checker.output(result, WHOLE_LOG), failsWith)
  if (asSaid && !/timed out|sandbox refused/.test(result.problem ?? '')) return undefined
  return withOutput(run, result, REFUSALS.wrongFailure(result.problem))
}

// Fixes acceptance checks before round 1: each comes from the request, and fails today for the reason given.
import { Type } from '@sinclair/typebox'
import type { Reason } from '../../../messages/reason.ts'
import { because } from '../../../messages/reason.ts'
import { closed, text } from '../../../shape.ts'
import type { CheckResult } from '../../checks/check.ts'
import { withOutput } from '../../checks/checker.ts'
import { checkSensitivity } from '../../integrity/sensitivity-check.ts'
import type { Run } from '../../run.ts'
import { proposeBaseline, runOnce } from '../change/baseline.ts'
import { proposalFields } from '../change/proposal.ts'
import { quotes } from '../quotation.ts'
import type { CriteriaObjective, Criterion } from './objective.ts'
import { CriterionSchema } from './objective.ts'
import splitNote from './prompts/decomposition-note.md'
import duty from './prompts/define-criteria.md'

export const ProposalSchema = closed({
  criteria: Type.Array(CriterionSchema, { minItems: 1, maxItems: 12 }),
  judged: Type.Optional(
    Type.Array(text(), { maxItems: 8, description: 'What the task asks for that no command can test' }),
  ),
  ...proposalFields,
})

const WHOLE_LOG = 200_000

export async function defineCriteria(run: Run, attempt: number): Promise<CriteriaObjective | { problems: Reason[] }> {
  const { brief, steers, givenChecks } = run.state
  const wasAsked = ({ quote }: Criterion): boolean =>
    givenChecks !== undefined || quotes(brief.task, quote) || steers.some(steer => quotes(steer.text, quote))
  const baseline = await proposeBaseline(run, attempt, {
    duty,
    splitNote,
    deliversTests: true,
    schema: ProposalSchema,
    scored: proposal => proposal.criteria,
    faults: ({ criteria }) => [
      ...criteria.filter(criterion => !wasAsked(criterion)).map(({ name }) => because('refused.notAsked', name)),
      ...(new Set(criteria.map(({ name }) => name)).size < criteria.length ? [because('refused.sameName')] : []),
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
    `${run.checker.output(result, WHOLE_LOG).match(/router-trio broke|SyntaxError/g)}`
  for (const { files, results: onGarbage, guardNoticed } of await checkSensitivity(run, baseline, criteria)) {
    const failsOtherwise = criteria.some((criterion, index) => {
      const [before, after] = [results[index], onGarbage[index]] as [CheckResult, CheckResult]
      return baselineFault(run, criterion, after) || complaints(after) !== complaints(before)
    })
    if (!guardNoticed && !failsOtherwise)
      problems.push(because('refused.blindCriteria', because('refused.whenBroken', files)))
  }
  return problems.length > 0 ? { problems } : { ...fixed, kind: 'criteria', criteria, judged }
}

/** Why a check's run on the baseline makes it useless. */
export function baselineFault(run: Run, { name, failsWith }: Criterion, result: CheckResult): Reason | undefined {
  if (result.passed) return because('refused.alreadyPasses', name)
  const asSaid = quotes(run.checker.output(result, WHOLE_LOG), failsWith)
  if (asSaid && result.exitCode !== undefined && !result.denied) return undefined
  return withOutput(run.checker, result, because('refused.wrongFailure', result.problem ?? ''))
}

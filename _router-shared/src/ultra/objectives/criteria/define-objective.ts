// Fixes acceptance checks before round 1: each comes from the request, and fails today for the reason given.
import { Type } from '@sinclair/typebox'
import type { Reason } from '../../../messages/reason.ts'
import { because } from '../../../messages/reason.ts'
import { closed, text } from '../../../shape.ts'
import type { CheckResult } from '../../checks/check.ts'
import { withOutput } from '../../checks/checker.ts'
import { checkSensitivity } from '../../integrity/sensitivity-check.ts'
import type { RunRequest } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { type Baseline, proposeBaseline, runOnce } from '../change/baseline.ts'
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
  const baseline = await proposeBaseline(run, attempt, {
    duty,
    splitNote,
    deliversTests: true,
    schema: ProposalSchema,
    scored: proposal => proposal.criteria,
    faults: ({ criteria }) => faultsInCriteria(run.state, criteria),
  })
  const { proposal, problems, fixed } = baseline
  if (problems.length > 0) return { problems }

  const { criteria, judged = [] } = proposal
  const results = await tryCriteria(run, baseline, criteria)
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

/** What is wrong with them before anything is run. */
export function faultsInCriteria({ brief, steers, givenChecks }: RunRequest, criteria: Criterion[]): Reason[] {
  const wasAsked = ({ quote }: Criterion): boolean =>
    givenChecks !== undefined || quotes(brief.task, quote) || steers.some(steer => quotes(steer.text, quote))
  return [
    ...criteria.filter(criterion => !wasAsked(criterion)).map(({ name }) => because('refused.notAsked', name)),
    ...(new Set(criteria.map(({ name }) => name)).size < criteria.length ? [because('refused.sameName')] : []),
  ]
}

/** Runs them on the baseline, and adds to its problems each that does not fail as its author said. */
export async function tryCriteria(run: Run, baseline: Baseline, criteria: Criterion[]): Promise<CheckResult[]> {
  const trials = criteria.map(check => ({ tree: baseline.fixed.tree, check }))
  const results = await runOnce(run, baseline, 'criteria', trials)
  baseline.problems.push(...criteria.flatMap((each, at) => baselineFault(run, each, results[at] as CheckResult) ?? []))
  return results
}

/** Why a check's run on the baseline makes it useless. */
export function baselineFault(run: Run, { name, failsWith }: Criterion, result: CheckResult): Reason | undefined {
  if (result.passed) return because('refused.alreadyPasses', name)
  const asSaid = quotes(run.checker.output(result, WHOLE_LOG), failsWith)
  if (asSaid && result.exitCode !== undefined && !result.denied) return undefined
  return withOutput(run.checker, result, because('refused.wrongFailure', result.problem ?? ''))
}

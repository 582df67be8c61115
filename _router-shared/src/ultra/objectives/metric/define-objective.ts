// Fixes a metric before round 1: it gives a number on the baseline, and none when the code under test is spoilt.
import { type Static, Type } from '@sinclair/typebox'
import { closed } from '../../../shape.ts'
import { type CheckResult, MetricSchema } from '../../checks/check.ts'
import { checkSensitivity } from '../../integrity/sensitivity-check.ts'
import type { Run } from '../../run.ts'
import { proposeBaseline, runRepeatedly } from '../change/baseline.ts'
import type { MetricObjective } from '../change/objective.ts'
import { targetFault } from '../change/preflight.ts'
import { proposalFields } from '../change/proposal.ts'
import { REFUSALS, withOutput } from '../change/refusals.ts'
import { median } from './measure.ts'

const ProposalSchema = closed({
  metric: Type.Optional({ ...MetricSchema, description: 'Required, unless the user gave one' }),
  ...proposalFields,
})

export async function defineMetric(run: Run, attempt: number): Promise<MetricObjective | { problems: string[] }> {
  const { brief } = run.state
  const chosen = (proposal: Static<typeof ProposalSchema>) => brief.metric ?? proposal.metric
  const baseline = await proposeBaseline(run, attempt, {
    duty: 'metric-truth',
    schema: ProposalSchema,
    scored: proposal => [chosen(proposal) ?? []].flat(),
    faults: proposal => [
      ...(chosen(proposal) ? [] : [REFUSALS.noMetric]),
      ...(proposal.sources.length > 0 ? [] : [REFUSALS.noSources]),
      ...(proposal.guards.length > 0 || brief.guards?.length ? [] : [REFUSALS.noGuard]),
    ],
  })
  const { proposal, problems, fixed } = baseline
  const metric = chosen(proposal)
  if (!metric || problems.length > 0) return { problems }

  const [results = []] = await runRepeatedly(run, baseline, 'metric', [{ tree: fixed.tree, check: metric }])
  const values = results.flatMap(result => result.value ?? [])
  const unit = results[0]?.unit
  const failed = results.find(result => !result.passed)
  if (failed) return { problems: [REFUSALS.failingMetric(withOutput(run, failed))] }
  // The user's own target has been tried already.
  const reached = brief.metric ? undefined : targetFault(metric, median(values), unit)
  if (reached) problems.push(reached)

  for (const { files, results: spoilt, guardNoticed } of await checkSensitivity(run, baseline, [metric])) {
    if (!noticed(values, spoilt[0] as CheckResult)) problems.push(REFUSALS.blindMetric(files))
    if (!guardNoticed) problems.push(REFUSALS.blindGuards(files))
  }
  return problems.length > 0
    ? { problems }
    : {
        ...fixed,
        kind: 'metric',
        metric,
        baseline: median(values),
        metricSeconds: median(results.map(result => result.seconds)),
        unit,
      }
}

/** Most metrics fail on spoilt code. One that only reads it, such as a size, must at least come out otherwise. */
function noticed(values: number[], { value }: CheckResult): boolean {
  if (value === undefined) return true
  const [low, high] = [Math.min(...values), Math.max(...values)]
  const exact = values.length > 1 && low === high
  const margin = exact ? Math.abs(high) / 20 : Math.max(10 * (high - low), Math.abs(high) / 2)
  return value < low - margin || value > high + margin
}

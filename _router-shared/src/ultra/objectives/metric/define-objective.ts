// Fixes a metric before round 1: it gives a number on the baseline, and none when the code under test is broken.
import { type Static, Type } from '@sinclair/typebox'
import jStat from 'jstat'
import { quantity } from '../../../messages/numbers.ts'
import type { Reason } from '../../../messages/reason.ts'
import { because } from '../../../messages/reason.ts'
import { closed } from '../../../shape.ts'
import type { CheckResult } from '../../checks/check.ts'
import { withOutput } from '../../checks/checker.ts'
import { checkSensitivity } from '../../integrity/sensitivity-check.ts'
import type { Run } from '../../run.ts'
import { proposeBaseline, runRepeatedly } from '../change/baseline.ts'
import { tryOnOrigin } from '../change/preflight.ts'
import { proposalFields } from '../change/proposal.ts'
import type { Metric, MetricObjective } from './objective.ts'
import { MetricSchema, meetsTarget } from './objective.ts'
import duty from './prompts/define-metric.md'

const ProposalSchema = closed({
  metric: Type.Optional({ ...MetricSchema, description: 'Required, unless the user gave one' }),
  ...proposalFields,
})

export async function defineMetric(run: Run, attempt: number): Promise<MetricObjective | { problems: Reason[] }> {
  const { brief } = run.state
  const chosen = (proposal: Static<typeof ProposalSchema>) => brief.metric ?? proposal.metric
  const baseline = await proposeBaseline(run, attempt, {
    duty,
    deliversTests: false,
    schema: ProposalSchema,
    scored: proposal => [chosen(proposal) ?? []].flat(),
    faults: proposal => [
      ...(chosen(proposal) ? [] : [because('refused.noMetric')]),
      ...(proposal.sources.length > 0 ? [] : [because('refused.noSources')]),
      ...(proposal.guards.length > 0 || brief.guards?.length ? [] : [because('refused.noGuard')]),
    ],
  })
  const { proposal, problems, fixed } = baseline
  const metric = chosen(proposal)
  if (!metric || problems.length > 0) return { problems }

  const [results = []] = await runRepeatedly(run, baseline, 'metric', [{ tree: fixed.tree, check: metric }])
  const values = results.flatMap(result => result.value ?? [])
  const unit = results[0]?.unit
  const failed = results.find(result => !result.passed)
  if (failed) return { problems: [because('refused.failingMetric', withOutput(run.checker, failed))] }
  // The user's own target has been tried already.
  const reached = brief.metric ? undefined : targetFault(metric, jStat.median(values), unit)
  if (reached) problems.push(reached)

  for (const { files, results: spoilt, guardNoticed } of await checkSensitivity(run, baseline, [metric])) {
    if (!noticed(values, spoilt[0] as CheckResult))
      problems.push(because('refused.blindMetric', because('refused.whenBroken', files)))
    if (!guardNoticed) problems.push(because('refused.blindGuards', because('refused.whenBroken', files)))
  }
  return problems.length > 0
    ? { problems }
    : {
        ...fixed,
        kind: 'metric',
        metric,
        baseline: jStat.median(values),
        metricSeconds: jStat.median(results.map(result => result.seconds)),
        unit,
      }
}

/** Most metrics fail on broken code. One that only reads it, such as a size, must at least come out otherwise. */
function noticed(values: number[], { value }: CheckResult): boolean {
  if (value === undefined) return true
  const [low, high] = [Math.min(...values), Math.max(...values)]
  const exact = values.length > 1 && low === high
  const margin = exact ? Math.abs(high) / 20 : Math.max(10 * (high - low), Math.abs(high) / 2)
  return value < low - margin || value > high + margin
}

const targetFault = (metric: Metric, value: number, unit?: string): Reason | undefined =>
  meetsTarget(metric, value) ? because('refused.targetMet', quantity(value, unit), `${metric.target}`) : undefined

export async function tryStatedMetric(run: Run): Promise<Reason | undefined> {
  const { metric } = run.state.brief
  if (!metric) return undefined
  const result = await tryOnOrigin(run, 'stated', metric)
  if (result.value === undefined) return because('refused.statedMetric', withOutput(run.checker, result))
  return targetFault(metric, result.value, result.unit)
}

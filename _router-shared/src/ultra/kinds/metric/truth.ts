// Fixes a metric before round 1: it gives a number on the baseline, and none when the code under test is spoilt.
import { type Static, Type } from '@sinclair/typebox'
import { closed } from '../../../shape.ts'
import { type CheckResult, MetricSchema } from '../../checks/check.ts'
import type { MetricObjective } from '../../objective.ts'
import type { Run } from '../../run.ts'
import {
  baselineConditions,
  failureText,
  NOT_THE_WORKTREE,
  proposalFields,
  proposeBaseline,
} from '../change/baseline.ts'
import { median } from './lab.ts'

const ProposalSchema = closed({
  metric: Type.Optional({ ...MetricSchema, description: 'Required, unless the user gave one' }),
  ...proposalFields,
})

/** The user's own command is tried in a fresh worktree before anyone is paid. */
export async function tryStatedMetric(run: Run): Promise<string | undefined> {
  const { brief, origin } = run.state
  if (!brief.metric) return undefined
  await run.checker.announce(
    [
      brief.setup ?? [],
      brief.metric.command,
      brief.guards?.map(guard => guard.command) ?? [],
      brief.heldOut?.commands ?? [],
    ].flat(),
  )
  const [result] = await run.checker.run(
    'stated',
    [{ tree: origin, check: brief.metric }],
    baselineConditions(run.state),
  )
  return result?.passed === false
    ? `in a fresh copy of the workspace the metric gives no score: ${failureText(run, result)}`
    : undefined
}

export async function fixMetric(run: Run, attempt: number): Promise<MetricObjective | { problems: string[] }> {
  const { brief } = run.state
  const chosen = (proposal: Static<typeof ProposalSchema>) => brief.metric ?? proposal.metric
  const baseline = await proposeBaseline(run, attempt, {
    duty: 'metric-truth',
    schema: ProposalSchema,
    scored: proposal => [chosen(proposal) ?? []].flat(),
    faults: proposal => [
      ...(chosen(proposal) ? [] : ['There is no metric.']),
      ...(proposal.sources.length > 0
        ? []
        : ['sources is empty: name the files whose change could improve the metric.']),
      ...(proposal.guards.length > 0 || brief.guards?.length
        ? []
        : ['There is no guard, so a wrong result could win. Write one.']),
    ],
  })
  const { proposal, problems, fixed } = baseline
  const metric = chosen(proposal)
  if (!metric || problems.length > 0) return { problems }

  const [results = []] = await baseline.repeat('metric', [{ tree: fixed.tree, check: metric }])
  const values = results.flatMap(result => result.value ?? [])
  const failed = results.find(result => !result.passed)
  if (failed) return { problems: [`The metric must give a score every time: ${failureText(run, failed)}`] }

  const spoilt = await baseline.spoil([metric])
  if (!noticed(values, spoilt.results[0] as CheckResult)) problems.push(`The metric is the same ${NOT_THE_WORKTREE}`)
  if (!spoilt.guardNoticed) problems.push(`No guard fails ${NOT_THE_WORKTREE}`)
  return problems.length > 0
    ? { problems }
    : { ...fixed, kind: 'metric', metric, baseline: median(values), unit: results[0]?.unit }
}

/** Most metrics fail on spoilt code. One that only reads it, such as a size, must at least come out otherwise. */
function noticed(values: number[], { value }: CheckResult): boolean {
  if (value === undefined) return true
  const [low, high] = [Math.min(...values), Math.max(...values)]
  const margin = Math.max(
    10 * (high - low),
    values.length > 1 && low === high ? Math.abs(high) / 20 : Math.abs(high) / 2,
  )
  return value < low - margin || value > high + margin
}

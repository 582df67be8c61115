// Fixes a metric before round 1: it gives a number on the baseline, and none when the code under test is broken.
import { type Static, Type } from '@sinclair/typebox'
import jStat from 'jstat'
import type { Brief } from '../../../config/brief.ts'
import { quantity } from '../../../messages/numbers.ts'
import type { Reason } from '../../../messages/reason.ts'
import { because } from '../../../messages/reason.ts'
import { closed } from '../../../shape.ts'
import type { CheckResult } from '../../checks/check.ts'
import { withOutput } from '../../checks/checker.ts'
import { runWithRetries } from '../../checks/retry.ts'
import { checkSensitivity } from '../../integrity/sensitivity-check.ts'
import type { Run } from '../../run.ts'
import type { Tree } from '../../workspace/store.ts'
import { baselineConditions, proposeBaseline, runRepeatedly } from '../change/baseline.ts'
import { proposalFields } from '../change/proposal.ts'
import type { Metric, MetricObjective } from './objective.ts'
import { MetricSchema, meetsTarget, metricCheck } from './objective.ts'
import splitNote from './prompts/decomposition-note.md'
import duty from './prompts/define-metric.md'

const ProposalSchema = closed({ metric: Type.Optional(MetricSchema), ...proposalFields })

/** Of the user's own metric, a librarian may only say how its number comes about. */
const StatedSchema = closed({
  metric: Type.Optional({
    ...Type.Partial(MetricSchema),
    description: "The user's is used as given. Add `estimate` and `seedEnv` where they apply",
  }),
  ...proposalFields,
})

export const proposalSchema = ({ metric }: Brief): typeof ProposalSchema =>
  metric ? (StatedSchema as unknown as typeof ProposalSchema) : ProposalSchema

export async function defineMetric(run: Run, attempt: number): Promise<MetricObjective | { problems: Reason[] }> {
  const { brief } = run.state
  function chosen({ metric: proposed }: Static<typeof ProposalSchema>): Metric | undefined {
    if (!brief.metric) return proposed
    return { seedEnv: proposed?.seedEnv, ...brief.metric, estimate: brief.metric.estimate || proposed?.estimate }
  }
  const baseline = await proposeBaseline(run, attempt, {
    duty,
    splitNote,
    deliversTests: false,
    schema: proposalSchema(brief),
    scored: proposal => [chosen(proposal) ?? []].flat(),
    faults: (proposal, sources) => [
      ...(chosen(proposal) ? [] : [because('refused.noMetric')]),
      ...(sources.length > 0 ? [] : [because('refused.noSources')]),
      ...(proposal.guards.length > 0 || brief.guards?.length ? [] : [because('refused.noGuard')]),
    ],
  })
  const { proposal, problems, fixed } = baseline
  const metric = chosen(proposal)
  if (!metric || problems.length > 0) return { problems }
  const trial = { tree: fixed.tree, check: metricCheck({ metric }) }
  const [runs = []] = await runRepeatedly(run, baseline, 'metric', [trial], (_, first) => Number(!first.passed))
  // One failure may be chance.
  const [, failed] = runs.filter(result => !result.passed)
  if (failed) return { problems: [because('refused.failingMetric', withOutput(run.checker, failed))] }
  const results = runs.filter(result => result.passed)
  const values = results.flatMap(result => result.value ?? [])
  const { unit, printed } = results[0] as CheckResult
  // The user's own target has been tried already.
  const reached = brief.metric ? undefined : targetFault(metric, jStat.median(values), unit)
  if (reached) problems.push(reached)
  for (const {
    files,
    results: [onGarbage],
    guardNoticed,
  } of await checkSensitivity(run, baseline, [metricCheck({ metric, printed })])) {
    const when = because('refused.whenBroken', files)
    if (!noticed(values, onGarbage as CheckResult)) problems.push(because('refused.blindMetric', when))
    if (!guardNoticed) problems.push(because('refused.blindGuards', when))
  }
  if (problems.length > 0) return { problems }
  const metricSeconds = jStat.median(results.map(result => result.seconds))
  return { ...fixed, kind: 'metric', metric, baseline: jStat.median(values), metricSeconds, unit, printed }
}

/**
 * Most metrics fail on garbage. One that only reads it, such as a size, must come out otherwise. A draft that scores
 * no more than garbage does is the exception: it is enough that the files were read, or that the score is zero.
 */
function noticed(values: number[], { value, opened }: CheckResult): boolean {
  if (value === undefined) return true
  const [low, high] = [Math.min(...values), Math.max(...values)]
  if (low === value && high === value && (opened || value === 0)) return true
  const exact = values.length > 1 && low === high
  const margin = exact ? Math.abs(high) / 20 : Math.max(10 * (high - low), Math.abs(high) / 2)
  return value < low - margin || value > high + margin
}

const targetFault = (metric: Metric, value: number, unit?: string): Reason | undefined =>
  meetsTarget(metric, value) ? because('refused.targetMet', quantity(value, unit), `${metric.target}`) : undefined

export async function tryStatedMetric(run: Run): Promise<Reason | undefined> {
  const { brief, origin, snapshot } = run.state
  const { metric, heldOut } = brief
  if (!metric) return undefined
  async function tryOn(id: string, tree: Tree, stated: Metric, withhold?: string[]): Promise<CheckResult> {
    const conditions = { ...baselineConditions(run.state), withhold }
    const [result] = await runWithRetries(
      run,
      id,
      [{ tree, check: metricCheck({ metric: stated }) }],
      conditions,
      () => ({ mustPass: 'once' }),
    )
    return result as CheckResult
  }
  const result = await tryOn('stated', origin, metric, heldOut?.paths)
  if (result.value === undefined) return because('refused.statedMetric', withOutput(run.checker, result))
  const hidden = heldOut?.metric && (await tryOn('stated-held-out', snapshot, { ...metric, command: heldOut.metric }))
  if (hidden && !hidden.passed) return because('refused.heldOutMetric', withOutput(run.checker, hidden))
  return targetFault(metric, result.value, result.unit)
}

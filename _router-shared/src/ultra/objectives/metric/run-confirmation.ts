// Runs the pairs that search/confirmation.ts asks for: on the metric, on new seeds, on held-out data or on fresh inputs.
import { randomInt } from 'node:crypto'
import { because } from '../../../messages/reason.ts'
import type { CheckResult, ReadCheck } from '../../checks/check.ts'
import { signOf } from '../../checks/check.ts'
import { runWithRetries } from '../../checks/retry.ts'
import type { Conditions } from '../../checks/trial.ts'
import { conditionsOf } from '../../integrity/guards.ts'
import { heldOutConditions, withHeldOutFiles } from '../../integrity/run-held-out-checks.ts'
import type { Verification } from '../../ledger/records.ts'
import type { Run } from '../../run.ts'
import { together } from '../../run.ts'
import type { ConfirmationPlan, RunPair } from '../../search/confirmation.ts'
import {
  baselineRunsFirst,
  concludeConfirmation,
  pairsToRun,
  planConfirmation,
  SLOW_PATH_PAIRS,
} from '../../search/confirmation.ts'
import type { Search } from '../../search/search.ts'
import type { Tree } from '../../workspace/store.ts'
import { runCompared, scoreOf } from './compare.ts'
import type { Gain, PlannedConfirmation } from './objective.ts'
import { confirmationsOf, metricCheck, metricOf } from './objective.ts'

/** Seeds stay below 2^31, which every library takes, and above those of the search. */
const SEEDS = { from: 2 ** 28, to: 2 ** 31 - 1000 }

interface Comparison {
  id: string
  baseline: Tree
  result: Tree
  check(seed?: number): ReadCheck
  conditions: Conditions
  plan(): ConfirmationPlan
  on?: Gain['on']
}

async function compare(
  run: Run,
  { id, baseline, result, check, conditions, plan: makePlan, on }: Comparison,
): Promise<Partial<Verification>> {
  const { state, checker } = run
  const { metric, unit } = metricOf(state)
  if (!confirmationsOf(state).has(id)) {
    checker.discardWorktrees()
    run.record({ type: 'confirmation.planned', id, plan: makePlan(), firstSeed: randomInt(SEEDS.from, SEEDS.to) })
  }
  const { plan, firstSeed } = confirmationsOf(state).get(id) as PlannedConfirmation
  const runs: [before: CheckResult, after: CheckResult][] = []
  const pairs = (): RunPair[] =>
    runs.map(([before, after]) => ({ baseline: scoreOf(metric, before), result: scoreOf(metric, after) }))
  const jobOf = (index: number): string => `${id}-${index + 1}`

  async function runPairs(indexes: number[]): Promise<typeof runs> {
    const inOrder = <Item>(index: number, both: Item[]): Item[] => (baselineRunsFirst(index) ? both : both.toReversed())
    const trials = indexes.flatMap(index =>
      inOrder(index, [baseline, result]).map(tree => ({ tree, check: check(firstSeed + index) })),
    )
    const results = await runCompared(run, jobOf(indexes[0] ?? 0), trials, conditions, {
      tree: baseline,
      check: check(),
    })
    return indexes.map(index => inOrder(index, results.splice(0, 2)) as [CheckResult, CheckResult])
  }

  const hasTime = (): boolean =>
    run.budget.secondsLeft() > (runs.at(-1)?.reduce((sum, each) => sum + each.seconds, 0) ?? 0)
  for (
    let more = pairsToRun(plan, []);
    more > 0 && (checker.has(jobOf(runs.length)) || hasTime());
    more = pairsToRun(plan, pairs())
  ) {
    // A cluster's queue makes each job dear, so its pairs are shared among as many jobs as there are slots.
    const [jobs, each] =
      checker.remote && !conditions.local ? [Math.min(more, checker.slots), Math.ceil(more / checker.slots)] : [1, 1]
    const indexes = Array.from({ length: Math.min(more, jobs * each) }, (_, at) => runs.length + at)
    const batches = Array.from({ length: jobs }, () => indexes.splice(0, each)).filter(batch => batch.length > 0)
    runs.push(...(await together(batches.map(runPairs))).flat())
  }

  const found = concludeConfirmation(plan, pairs())
  if (found.kind === 'too-few-pairs') return { doubt: because('doubt.unmeasured') }
  if (found.kind === 'result-fails') {
    return { failed: because('verify.failsAtTimes', found.failures.result, found.pairs, found.failures.baseline) }
  }
  const sign = signOf(metric.direction)
  const [before, after] = runs.find(pair => pair.every(each => each.printed)) ?? []
  const counts = [before?.printed?.count ?? 1, after?.printed?.count ?? 1] as [number, number]
  const gain: Gain = {
    before: sign * found.baseline + 0,
    after: sign * found.result + 0,
    gain: found.gain,
    interval: found.interval,
    shareInterval: found.shareInterval,
    samples: found.samples,
    on,
    unit: before?.unit === unit ? undefined : (before?.unit ?? ''),
    leftOut:
      found.leftOut.length > 0
        ? found.leftOut.map(pair => ({ before: sign * pair.baseline, after: sign * pair.result }))
        : undefined,
    failedRuns: runs.flat().filter(each => each.retried).length || undefined,
    slowPathShare: found.interval && found.samples < SLOW_PATH_PAIRS ? found.slowPathBound : undefined,
    valuesPrinted: counts[0] === counts[1] ? undefined : counts,
  }
  if (found.kind === 'gain') return { gain, doubt: undefined }
  const mostAreBetter = found.medianGain > 0 && (found.interval?.[1] ?? 0) > 0
  const code =
    on === 'held-out'
      ? 'verify.noGainHeldOut'
      : on === 'fresh-inputs'
        ? 'verify.noGainFresh'
        : mostAreBetter
          ? 'verify.notShown'
          : 'verify.noGain'
  return { gain, noGain: true, failed: because(code) }
}

type OtherCommand = Pick<Comparison, 'id' | 'baseline' | 'result' | 'conditions' | 'on'> & {
  command: string
  name: string
}

/** A command that is read like the metric. Gives its run on the baseline if that has no score. */
async function compareOnOther(
  run: Run,
  search: Search,
  { command, name, ...rest }: OtherCommand,
): Promise<Partial<Verification> | CheckResult> {
  const metric = { ...metricOf(run.state).metric, name, command }
  const trial = { tree: rest.baseline, check: metricCheck({ metric }) }
  const [first] = (await runWithRetries(run, `${rest.id}-first`, [trial], rest.conditions, () => ({
    mustPass: 'either',
  }))) as [CheckResult]
  if (!first.passed) return first
  return compare(run, {
    ...rest,
    check: seed => metricCheck({ metric, printed: first.printed }, seed),
    plan: () =>
      planConfirmation({
        pairSeconds: 2 * first.seconds,
        secondsSpent: search.secondsSpent,
        secondsLeft: run.budget.secondsLeft(),
      }),
  })
}

export async function confirmGain(
  run: Run,
  search: Search,
  { id, kept, tree }: Verification,
): Promise<Partial<Verification>> {
  const { state } = run
  const objective = metricOf(state)
  const { estimate, seedEnv } = objective.metric
  const heldOut = state.brief.heldOut?.metric
  if (heldOut) {
    const [baseline, result] = [await withHeldOutFiles(run, objective.tree), await withHeldOutFiles(run, tree)]
    const other = { id: `verify-${id}.held-out`, name: 'held-out metric', command: heldOut, on: 'held-out' as const }
    const found = await compareOnOther(run, search, {
      ...other,
      baseline,
      result,
      conditions: heldOutConditions(state),
    })
    return 'log' in found ? { doubt: because('refused.heldOutMetric', found.problem ?? '') } : found
  }
  const found = await compare(run, {
    id: `verify-${id}.confirm`,
    baseline: objective.tree,
    result: tree,
    check: seed => metricCheck(objective, seed),
    conditions: conditionsOf(state),
    plan: () => search.confirmationPlan(kept, { secondsLeft: run.budget.secondsLeft() }),
    on: seedEnv ? 'seeds' : undefined,
  })
  if (!found.gain || found.failed || (seedEnv && found.gain.interval)) return found
  const doubt = seedEnv ? because('doubt.seedIgnored', seedEnv) : because('doubt.estimate')
  return { ...found, gain: { ...found.gain, on: undefined }, doubt: estimate ? doubt : undefined }
}

/** For an estimate that nothing else could confirm. Nothing changes if the command gives no score or no new one. */
export async function confirmOnFreshInputs(
  run: Run,
  search: Search,
  { id, probed, gain }: Verification,
  command: string,
): Promise<Partial<Verification>> {
  const baseline = probed && (await run.workspace.merge(metricOf(run.state).tree, probed))
  if (!probed || !baseline || command.trim() === metricOf(run.state).metric.command.trim()) return {}
  const other = { id: `verify-${id}.fresh`, name: 'the metric on fresh inputs', command, on: 'fresh-inputs' as const }
  const found = await compareOnOther(run, search, {
    ...other,
    baseline,
    result: probed.to,
    conditions: { ...conditionsOf(run.state), local: true },
  })
  const isReplay = 'gain' in found && found.gain?.before === gain?.before && found.gain?.after === gain?.after
  return 'log' in found || isReplay ? {} : found
}

// Runs the search against real checks: it asks for blocks, the checker measures them, the log keeps the facts.
import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import jStat from 'jstat'
import type { Reason } from '../../../messages/reason.ts'
import type { CheckResult } from '../../checks/check.ts'
import { signOf } from '../../checks/check.ts'
import { brokenGuard, conditionsOf } from '../../integrity/guards.ts'
import { checkLogFile } from '../../ledger/files.ts'
import type { Plan } from '../../ledger/records.ts'
import type { RunTasks } from '../../ledger/state.ts'
import { roundsLeft } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { together } from '../../run.ts'
import type { Sample, SearchFact } from '../../search/facts.ts'
import { Search } from '../../search/search.ts'
import type { ChangeSet, SampleBlock } from '../../search/sets.ts'
import { checkIdOf, failGate, mergedTree, treeOf } from '../change/candidates.ts'
import { runCompared, scoreOf } from './compare.ts'
import { factsOf, metricCheck, metricOf } from './objective.ts'

/** How many of a set's latest samples say where it stands. */
const LEVEL_SAMPLES = 9

export interface Measurer {
  search: Search
  affordsRound(): boolean
  /** Measures a round's scored, and chooses. */
  round(plan: Plan, ids: number[]): Promise<void>
  prune(): Promise<void>
  /** After a guard was added: falls back from the kept set to the best one that passes. */
  fallBack(): Promise<void>
  /** The median and the range of a set's latest samples, in the metric's unit. */
  level(set: readonly number[]): { value: number; interval?: [number, number] }
  /** The metric in the smallest of the latest sets that held this candidate. A machine's speed may drift. */
  levelWith(candidate: number): number | undefined
  /** Why the metric gave no score with this candidate. */
  problemOf(candidate: number): Reason | undefined
}

export function openMeasurer(run: Run): Measurer {
  const { state, checker } = run
  const facts = factsOf(state)
  const search = new Search(checker, async ids => (await mergedTree(run, ids)) !== undefined, {
    seeded: metricOf(state).metric.seedEnv !== undefined,
  })
  for (const fact of facts) search.learn(fact)

  function learn(...more: SearchFact[]): void {
    run.record({ type: 'search.learned', facts: more })
    for (const fact of facts.slice(-more.length)) search.learn(fact)
  }

  const budget = (roundsDone: number) => ({
    secondsLeft: run.budget.secondsLeft(),
    roundsLeft: state.stop ? 0 : roundsLeft(state, roundsDone),
  })

  /** What the metric first printed with a candidate, such as a training curve, goes beside its diff. */
  function keepOutput(set: ChangeSet, { log }: CheckResult): void {
    const file = set.length > 0 && checkLogFile(`c${set.at(-1)}.metric`)
    if (file && !existsSync(join(run.dir, file))) run.save(file, readFileSync(join(run.dir, log), 'utf8'))
  }

  async function sample(block: SampleBlock, index: number): Promise<SearchFact> {
    const objective = metricOf(state)
    const startedAt = Date.now()
    // Named after its content too: after a resume with less time left, the search may ask for something else.
    const hash = createHash('sha256')
      .update(JSON.stringify([facts.length, index, block]))
      .digest('hex')
    const check = metricCheck(objective, Number.parseInt(hash.slice(-7), 16))
    const trials = await Promise.all(block.map(async set => ({ tree: await treeOf(run, set), check })))
    const id = `metric-${facts.length + 1}-${index + 1}-${hash.slice(0, 6)}`
    const results = await runCompared(run, id, trials, conditionsOf(state), {
      tree: objective.tree,
      check: metricCheck(objective),
    })
    // Checkouts take time too. A cluster's queue does as well, but nobody waits for it.
    const overhead = checker.remote
      ? 0
      : (Date.now() - startedAt) / 1000 - results.reduce((sum, each) => sum + each.seconds, 0)
    for (const [at, result] of results.entries()) keepOutput(block[at] ?? [], result)
    const samples = results.map((result, at): Sample & { problem?: Reason } => ({
      set: [...(block[at] ?? [])],
      score: scoreOf(objective.metric, result),
      seconds: result.seconds + Math.max(0, overhead) / results.length,
      problem: result.problem,
    }))
    return { kind: 'measured', samples }
  }

  async function measure(roundsDone: number): Promise<void> {
    for (
      let blocks = await search.nextBlocks(budget(roundsDone));
      blocks.length > 0;
      blocks = await search.nextBlocks(budget(roundsDone))
    ) {
      learn(...(await together(blocks.map(sample))))
    }
  }

  async function choose(roundsDone: number): Promise<void> {
    while (facts.at(-1)?.kind !== 'chosen') {
      await measure(roundsDone)
      const set = [...search.choice(budget(roundsDone))]
      const tree = await treeOf(run, set)
      const known = set.length === 0 || `${set}` === `${search.kept}`
      const broken = known ? undefined : await brokenGuard(run, checkIdOf(state, set, tree), tree)
      if (broken) failGate(run, set, broken.reason)
      learn({ kind: broken ? 'failed' : 'chosen', set })
    }
  }

  function* latestSamples(): Generator<Sample & { problem?: Reason }> {
    for (let index = facts.length - 1; index >= 0; index--) {
      const fact = facts[index]
      if (fact?.kind === 'measured') yield* fact.samples.toReversed()
    }
  }

  return {
    search,
    affordsRound: () => search.affordsRound({ secondsLeft: run.budget.secondsLeft(), roundsLeft: roundsLeft(state) }),
    async round(plan, ids) {
      if (facts.length === 0) {
        // What one run costs, so that the first block fits in the time left.
        const { metric, baseline, metricSeconds } = metricOf(state)
        learn({
          kind: 'measured',
          samples: [{ set: [], score: signOf(metric.direction) * baseline, seconds: metricSeconds ?? 0 }],
        })
      }
      if (facts.filter(fact => fact.kind === 'proposed').length < plan.round) {
        learn({ kind: 'proposed', base: plan.base, ids, seconds: secondsOf(state, plan) })
      }
      await choose(plan.round)
    },
    async prune() {
      if (facts.length === 0) return
      if (facts.findLast(({ kind }) => kind === 'proposed' || kind === 'pruning')?.kind !== 'pruning')
        learn({ kind: 'pruning' })
      await choose(state.rounds.length)
    },
    async fallBack() {
      const { kept } = search
      for (const set of [kept, ...(await search.fallbacks())]) {
        const tree = await treeOf(run, set)
        if (set.length > 0 && (await brokenGuard(run, checkIdOf(state, set, tree), tree))) continue
        if (set !== kept) learn({ kind: 'failed', set: kept }, { kind: 'chosen', set })
        return
      }
    },
    level(set) {
      const { metric, baseline } = metricOf(state)
      const values: number[] = []
      for (const { set: measured, score } of latestSamples()) {
        const same = score !== null && `${measured}` === `${set}`
        if (same && values.push(signOf(metric.direction) * score) === LEVEL_SAMPLES) break
      }
      // With nothing kept, later runs of the baseline would look like progress.
      if (values.length === 0 || set.length === 0) return { value: baseline }
      return { value: jStat.median(values), interval: [Math.min(...values), Math.max(...values)] }
    },
    levelWith(candidate) {
      const own = [...latestSamples()].filter(({ set, score }) => score !== null && set.includes(candidate))
      const latest = own.slice(0, LEVEL_SAMPLES)
      const fewest = Math.min(...latest.map(({ set }) => set.length))
      const scores = latest.filter(({ set }) => set.length === fewest).map(({ score }) => score as number)
      return scores.length > 0 ? signOf(metricOf(state).metric.direction) * jStat.median(scores) : undefined
    },
    problemOf(candidate) {
      for (const { set, problem } of latestSamples()) if (problem && set.includes(candidate)) return problem
      return undefined
    },
  }
}

/** How long a round's proposals took: its slowest researcher, then its monitor. Pauses do not count. */
function secondsOf({ tasks }: RunTasks, plan: Plan): number {
  const slowest = new Map<string, number>()
  for (const { id, role } of plan.tasks) {
    const ms =
      tasks.get(id)?.attempts.reduce((sum, { startedAt, endedAt = startedAt }) => sum + endedAt - startedAt, 0) ?? 0
    slowest.set(role, Math.max(slowest.get(role) ?? 0, ms))
  }
  return [...slowest.values()].reduce((sum, ms) => sum + ms, 0) / 1000
}

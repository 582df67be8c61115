// The recent samples and what they say of each change. Older ones are let go, so a round's cost does not grow.
import jStat from 'jstat'
import type { Sample } from './facts.ts'
import { type EffectEstimate, Model, type Scored } from './model.ts'
import { differ } from './noise.ts'
import type { BlockTable } from './regression.ts'
import { type ChangeSet, contains, minus, plus, same } from './sets.ts'

interface Measured extends BlockTable<Scored> {
  round: number
}

/** Bounds the size of the regression. */
const ROUNDS_KEPT = 8
/** Effects of this many spreads can overlap by more than the noise hides, so they are not trusted to add up. */
const LARGE = 3
/** Two samples this many spreads apart are not alike. */
const CLEARLY = 3
/** After a gain of this ratio the noise and the other effects are no longer what they were. */
const HUGE_GAIN = 1.5
/** A coarse timer often gives the same score two or three times. */
const REPEATS_TO_BE_EXACT = 4

function tabulate(rows: Scored[], round: number): Measured {
  const first = rows[0]?.set ?? []
  const differences = rows.flatMap(({ set }) => [...minus(set, first), ...minus(first, set)])
  const varied = plus([], differences)
  return { round, varied, rows: rows.map(row => ({ ...row, has: varied.map(id => Number(row.set.includes(id))) })) }
}

const highest = (rows: Scored[], set: ChangeSet): number =>
  Math.max(...rows.filter(row => same(row.set, set)).map(row => row.value))

export class Evidence {
  /** The changes that can still be taken in or out. */
  open = new Map<number, EffectEstimate>()
  model = new Model()
  /** The sign of all scores so far, which lets effects and noise be ratios, on a log scale; 0 if they have none. */
  #sign: number | undefined
  #round = 0
  #blocks: Measured[] = []
  /** Changes whose first samples are gone. The rest would say less than was known, so they stay as they are. */
  #settled: number[] = []

  /** Whether the check has given the same score for the same set often enough to be called deterministic. */
  get exact(): boolean {
    return !this.model.noise && this.model.repeats >= REPEATS_TO_BE_EXACT
  }

  add(samples: Sample[]): void {
    const scored = samples.flatMap(({ set, score }) => (score === null ? [] : { set, key: set.join(), score }))
    if (!scored[0]) return
    this.#sign ??= Math.sign(scored[0].score)
    const sign = this.#sign
    if (sign !== 0 && scored.some(({ score }) => score * sign <= 0)) this.#leaveLogScale()
    const rows = scored.map(row => ({ ...row, value: this.#scaled(row.score), has: [], weight: 1 }))
    const block = tabulate(rows, this.#round)
    for (const id of block.varied.filter(id => this.isLarge(id))) this.#dropOutdatedRuns(id, block)
    this.#blocks.push(block)
    this.#fit()
  }

  nextRound(): void {
    const oldest = ++this.#round - ROUNDS_KEPT
    const leaving = this.#blocks.flatMap(block => (block.round > oldest ? [] : block.varied))
    this.#blocks = this.#blocks.filter(block => block.round > oldest)
    this.model.learnPrior([...this.open.values()])
    const varied = new Set(this.#blocks.flatMap(block => block.varied))
    this.#settled = plus(this.#settled, leaving).filter(id => varied.has(id))
    this.#fit()
  }

  isLarge(id: number): boolean {
    const finding = this.open.get(id)
    return !!finding && finding.belief.helps > 0.5 && finding.seen.mean > LARGE * this.model.noise
  }

  isHugeGain(ids: number[]): boolean {
    const gain = jStat.sum(ids.map(id => this.#effect(id)))
    return !!this.#sign && gain > Math.log(HUGE_GAIN)
  }

  /** In how many blocks `set` scored clearly below `reference`, and in how many it did not. */
  comparisons(set: ChangeSet, reference: ChangeSet): { worse: number; notWorse: number } {
    const bests = this.#blocks.map(({ rows }) => [set, reference].map(each => highest(rows, each)) as [number, number])
    const met = bests.filter(pair => pair.every(Number.isFinite))
    const worse = met.filter(([own, other]) => this.#clearlyBelow(own, other)).length
    return { worse, notWorse: met.length - worse }
  }

  /** Two fixes of one fault share a huge gain in the regression, though either alone brings all of it. */
  addsNothingTo(set: ChangeSet, id: number): boolean {
    const added = this.#blocks
      .map(({ rows }) => highest(rows, set) - highest(rows, minus(set, [id])))
      .filter(Number.isFinite)
    return this.isHugeGain([id]) && added.length > 1 && added.every(gain => gain < this.#effect(id) / 10)
  }

  /** Turns effects of an open change into the score's own units, at the level of the smallest set that holds it. */
  inScoreUnits(id: number): (effect: number) => number {
    const sign = this.#sign
    if (!sign) return effect => effect
    const all = this.#blocks.flatMap(block => block.rows).filter(row => row.set.includes(id))
    const rows = all.some(row => row.weight > 0.5) ? all.filter(row => row.weight > 0.5) : all
    // Changes stacked on top of it move the level, and with it what its ratio comes to.
    const fewest = Math.min(...rows.map(row => row.set.length))
    const scoreWith = jStat.median(rows.filter(row => row.set.length === fewest).map(row => row.score))
    const scoreWithout = scoreWith * Math.exp(-sign * this.#effect(id))
    return effect => scoreWithout * Math.expm1(sign * effect)
  }

  /** The standard deviation of a run at the level of the latest block; 0 if none has been seen. */
  get noiseInScoreUnits(): number {
    const scores = this.#blocks.at(-1)?.rows.map(row => Math.abs(row.score)) ?? [0]
    return this.model.noise * (this.#sign ? jStat.median(scores) : 1)
  }

  #clearlyBelow(value: number, of: number): boolean {
    return value < of - CLEARLY * this.model.noise && differ(value, of)
  }

  #effect(id: number): number {
    return this.open.get(id)?.belief.mean ?? 0
  }

  #scaled(score: number): number {
    return this.#sign ? this.#sign * Math.log(Math.abs(score)) : score
  }

  #leaveLogScale(): void {
    this.#sign = 0
    this.model = new Model()
    for (const row of this.#blocks.flatMap(block => block.rows)) row.value = row.score
  }

  /** What a large change adds on top of other large ones replaces what it seemed to add without them. */
  #dropOutdatedRuns(id: number, block: Measured): void {
    const sets = block.rows.map(row => row.set).filter(set => set.includes(id))
    const beneath = [...this.open.keys()].filter(other => this.isLarge(other) && sets.every(set => set.includes(other)))
    // A block that switches them all on and off together does not say what each adds.
    if (!block.rows.some(({ set }) => !set.includes(id) && contains(set, minus(beneath, [id])))) return
    const stillCounts = (row: Scored) => !row.set.includes(id) || contains(row.set, beneath)
    this.#blocks = this.#blocks.map(old =>
      old.varied.includes(id) ? tabulate(old.rows.filter(stillCounts), old.round) : old,
    )
  }

  #fit(): void {
    const findings = this.model.fit(this.#blocks).filter(({ id }) => !this.#settled.includes(id))
    this.open = new Map(findings.map(finding => [finding.id, finding]))
  }
}

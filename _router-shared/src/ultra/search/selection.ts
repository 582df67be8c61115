// What is kept, what this round has measured, and which set to keep next.
import jStat from 'jstat'
import { Bans } from './bans.ts'
import { Evidence } from './evidence.ts'
import type { Sample } from './facts.ts'
import type { EffectEstimate } from './model.ts'
import { type ChangeSet, contains, minus, plus, same } from './sets.ts'
import type { Values } from './value.ts'

/** What one change adds to the score, in the score's units. Selection biases it: only a confirmation is a result. */
export interface Estimate {
  id: number
  effect: number
  interval: [low: number, high: number]
  /** The probability that the change helps. */
  helps: number
}

/** Limits the earlier choices that are offered as fallbacks. */
const CHOICES_REMEMBERED = 12
/** After so many failed guards in one round, only single changes are tried; after twice as many, none. */
const FAILURES_ALLOWED = 3
/** A set that is clearly worse than the kept one in so many blocks is ruled out; two may both be stalls. */
const WORSE_BLOCKS = 3

export class Selection {
  kept: ChangeSet = []
  /** Earlier choices, the latest first. */
  earlier: ChangeSet[] = []
  evidence = new Evidence()
  /** This round's samples. */
  samples: Sample[] = []
  /** The changes that this round must measure. */
  #toMeasure: number[] = []
  readonly #bans = new Bans()
  readonly #settled = new Map<number, Estimate>()
  /** Changes that a huge gain left undecided, for the next round to measure afresh. */
  #carried: number[] = []
  #failures = 0
  readonly #baselineScores: number[] = []
  #bestScore = -Infinity

  /** Changes of which there is no sample yet, or none that still counts. */
  get waiting(): number[] {
    return this.#toMeasure.filter(id => !this.evidence.open.has(id))
  }

  openRound(ids: number[]): void {
    this.#record()
    this.evidence.nextRound()
    this.#toMeasure = plus(this.#carried, ids)
    this.#bans.retire(this.kept, [...this.waiting, ...this.evidence.open.keys()])
    this.#carried = []
    this.samples = []
    this.#failures = 0
  }

  measured(samples: Sample[]): void {
    this.samples.push(...samples)
    this.evidence.add(samples)
    for (const { set, score } of samples) {
      if (score !== null && set.length === 0) this.#baselineScores.push(score)
      this.#bestScore = Math.max(this.#bestScore, score ?? -Infinity)
    }
    const failed = samples.filter(sample => sample.score === null)
    // Where even the kept set has no score, the fault is not the changes'.
    if (failed.some(({ set }) => same(set, this.kept))) return
    for (const { set } of failed) this.#bans.add(set, this.kept)
  }

  failed(set: ChangeSet): void {
    this.#bans.add(set, this.kept)
    this.#failures++
  }

  chosen(set: ChangeSet): void {
    if (this.evidence.isHugeGain(minus(set, this.kept))) {
      this.#record()
      this.#carried = minus([...this.evidence.open.keys()], set).filter(id =>
        this.samples.some(sample => sample.set.includes(id)),
      )
      this.evidence = new Evidence()
    }
    this.#toMeasure = []
    if (!same(set, this.kept)) this.earlier = [this.kept, ...this.earlier].slice(0, CHOICES_REMEMBERED)
    this.kept = set
  }

  /** Not ruled out, by a failure or by direct comparisons, whatever the effects of its changes add up to. */
  allows(set: ChangeSet): boolean {
    const { worse, notWorse } = this.evidence.comparisons(set, this.kept)
    return this.#bans.allow(set) && (worse < WORSE_BLOCKS || notWorse >= worse)
  }

  /** Measured as a whole in this round. */
  scored(set: ChangeSet): boolean {
    return this.samples.some(sample => sample.score !== null && same(sample.set, set))
  }

  /** Scored, and seen to be no worse than the kept set. */
  isNoWorse(set: ChangeSet): boolean {
    if (!this.scored(set)) return false
    const { worse, notWorse } = this.evidence.comparisons(set, this.kept)
    if (worse + notWorse > 0) return notWorse >= worse
    // It never shared a block with the kept set, but large changes were stacked step by step.
    return contains(set, this.kept) && minus(set, this.kept).every(id => this.evidence.isLarge(id))
  }

  choice(values: Values): ChangeSet {
    const start = [this.kept, ...this.earlier].find(set => this.#bans.allow(set)) ?? []
    const mostAdded = [Infinity, 1][Math.floor(this.#failures / FAILURES_ALLOWED)] ?? -1
    return this.samples
      .map(sample => sample.set)
      .filter(set => minus(set, this.kept).length <= mostAdded)
      .filter(set => !minus(set, this.kept).some(id => this.evidence.addsNothingTo(set, id)))
      .reduce((best, set) => {
        const advantage = values.advantage(best, set)
        const better = advantage > 0 || (advantage === 0 && set.length < best.length && contains(set, start))
        return better && this.allows(set) && this.isNoWorse(set) ? set : best
      }, start)
  }

  estimate(id: number): Estimate | undefined {
    const finding = this.evidence.open.get(id)
    return finding ? this.#estimate(finding) : this.#settled.get(id)
  }

  /** The sum of a set's effects, in the score's units. */
  expectedGain(set: ChangeSet): number {
    return jStat.sum(set.map(id => this.estimate(id)?.effect ?? 0))
  }

  /** How far the best run so far lies above the baseline. Effects that stalls have inflated can add up to more. */
  get greatestGain(): number {
    return this.#baselineScores.length > 0 ? this.#bestScore - jStat.median(this.#baselineScores) : Infinity
  }

  #estimate({ id, belief }: EffectEstimate): Estimate {
    const inUnits = this.evidence.inScoreUnits(id)
    const margin = 1.96 * Math.sqrt(belief.variance)
    const interval: Estimate['interval'] = [inUnits(belief.mean - margin), inUnits(belief.mean + margin)]
    return { id, effect: inUnits(belief.mean), interval, helps: belief.helps }
  }

  #record(): void {
    for (const finding of this.evidence.open.values()) {
      this.#settled.set(finding.id, this.#estimate(finding))
    }
  }
}

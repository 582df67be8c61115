// The reported gain: a paired t interval over fresh samples. Their number never depends on how the gain looks so far.
import jStat from 'jstat'
import type { Sample } from './facts.ts'
import { differ } from './noise.ts'
import type { ChangeSet, SampleBlock } from './sets.ts'

export interface Confirmation {
  gain: number
  /** 95%. */
  interval: [low: number, high: number]
  /** 95%, for the gain as a share of the baseline's size. Absent when the baseline may be zero. */
  shareInterval?: [low: number, high: number]
  baseline: number
  result: number
  /** Fresh samples of each of the two trees, not counting pairs that a stall spoiled. */
  samples: number
}

/** What the climb leaves to a trial. */
export interface TrialPlan {
  pairs: number
  /** The check has never varied. */
  exact: boolean
  /** The standard deviation of ordinary scores near this one; infinite if it is not known. */
  spreadAt(score: number): number
}

interface Pair {
  baseline: number
  result: number
  gain: number
}

/** Enough for a check that has never varied, unless it varies now. */
const EXACT_PAIRS = 3
/** With time to spare; a t interval from fewer is wide enough to lose a clear gain. */
const FEWEST_PAIRS = 6
const MOST_PAIRS = 200
const PAIRS_IN_BLOCK = 2
/** The expected gain should come to this many standard errors: two to be shown, the rest for bad luck. */
const STANDARD_ERRORS = 5.5
/** A pair is spoiled if it lies this far from the median: in the climb's spreads, and in the pairs' own deviations. */
const FAR = 6

/** The pairs needed to show a gain of this many spreads of the noise, if no more than `affordable`. */
export function pairsToShow(gain: number, affordable: number): number {
  const pairs = 2 * (STANDARD_ERRORS / Math.max(gain, 0)) ** 2 + 2
  return Math.ceil(Math.max(FEWEST_PAIRS, Math.min(pairs, affordable, MOST_PAIRS)))
}

/**
 * Fieller's interval for a ratio of means. It leaves out zero exactly when the t interval does, and is far narrower
 * than that one divided by the baseline when a slow moment lengthens both trees alike.
 */
function fieller(pairs: Pair[], reach: number): [number, number] | undefined {
  const sign = Math.sign(jStat.mean(pairs.map(pair => pair.baseline)))
  const [gains, sizes] = [pairs.map(pair => pair.gain), pairs.map(pair => sign * pair.baseline)]
  const term = (x: number[], y: number[]): number => jStat.mean(x) * jStat.mean(y) - reach ** 2 * jStat.covariance(x, y)
  const [a, b, c] = [term(sizes, sizes), term(gains, sizes), term(gains, gains)]
  const half = Math.sqrt(Math.max(0, b * b - a * c))
  return a > 0 ? [(b - half) / a, (b + half) / a] : undefined
}

export class Trial {
  readonly #set: ChangeSet
  readonly #plan: TrialPlan
  readonly #pairs: Pair[] = []
  #pairsRun = 0
  /** How much more often the set had no score than the original tree. */
  #excessFailures = 0

  constructor(set: ChangeSet, plan: TrialPlan) {
    this.#set = set
    this.#plan = plan
  }

  add(samples: Sample[]): void {
    const originals = samples.filter(sample => sample.set.length === 0)
    for (const [at, { score: result }] of samples.filter(sample => sample.set.length > 0).entries()) {
      const baseline = originals[at]?.score ?? null
      if (baseline !== null && result !== null) this.#pairs.push({ baseline, result, gain: result - baseline })
      this.#excessFailures += Number(result === null) - Number(baseline === null)
      this.#pairsRun++
    }
  }

  /** `pairsInTime` is how many pairs one machine can still run. */
  nextBlocks(slots: number, pairsInTime: number): SampleBlock[] {
    const count = Math.min(this.#pairsWanted() - this.#pairsRun, slots * Math.min(PAIRS_IN_BLOCK, pairsInTime))
    const blocks: SampleBlock[] = Array.from({ length: Math.min(slots, count) }, () => [])
    for (let pair = 0; pair < count; pair++) {
      // AB BA, then BA AB: neither a trend nor a cold first run favours one tree.
      const turn = (this.#pairsRun + pair) % 4
      const sets = turn === 0 || turn === 3 ? [[], this.#set] : [this.#set, []]
      blocks[Math.floor((pair * blocks.length) / count)]?.push(...sets)
    }
    return blocks
  }

  result(): Confirmation | undefined {
    const pairs = this.#unspoiled()
    const samples = pairs.length
    if (samples < 2 || this.#excessFailures > 0) return undefined
    const gains = pairs.map(pair => pair.gain)
    const gain = jStat.mean(gains)
    // A coarse timer ties two pairs by chance too often for the tie to be proof.
    if (samples < EXACT_PAIRS && !this.#plan.exact && gains.every(each => !differ(each, gain))) return undefined
    const reach = jStat.studentt.inv(0.975, samples - 1) / Math.sqrt(samples)
    const margin = reach * Math.sqrt(jStat.variance(gains, true))
    const baseline = jStat.mean(pairs.map(pair => pair.baseline))
    return {
      gain,
      interval: [gain - margin, gain + margin],
      shareInterval: fieller(pairs, reach),
      baseline,
      result: baseline + gain,
      samples,
    }
  }

  #pairsWanted(): number {
    if (this.#set.length === 0) return 0
    const { pairs, exact } = this.#plan
    const varies = (tree: keyof Pair) => this.#pairs.some(pair => differ(pair[tree], this.#pairs[0]?.[tree] ?? 0))
    if (exact && !varies('baseline') && !varies('result')) return EXACT_PAIRS
    return Math.min(2 * pairs, pairs + this.#pairs.length - this.#unspoiled().length)
  }

  /** One long stall would drown any gain, so such pairs are left out, whichever tree they favour. */
  #unspoiled(): Pair[] {
    const pairs = this.#pairs
    if (pairs.length < FEWEST_PAIRS) return pairs
    const median = (of: (pair: Pair) => number) => jStat.median(pairs.map(of))
    const middle = median(pair => pair.gain)
    const spreads = [median(pair => pair.baseline), median(pair => pair.result)].map(this.#plan.spreadAt)
    const fence =
      FAR *
      Math.max(
        ...spreads,
        median(pair => Math.abs(pair.gain - middle)),
      )
    const low = pairs.filter(pair => pair.gain < middle - fence).length
    const high = pairs.filter(pair => pair.gain > middle + fence).length
    // Stalls that single out the result are its own doing, and count against it.
    if (low - high > 2 * Math.sqrt(low + high)) return pairs
    return pairs.filter(pair => Math.abs(pair.gain - middle) <= fence)
  }
}

// The reported gain: a paired t interval over fresh samples, whose number is fixed before the first is taken.
import jStat from 'jstat'
import type { Sample } from './facts.ts'
import { differ } from './noise.ts'
import type { Block, ChangeSet } from './sets.ts'

export interface Confirmation {
  gain: number
  /** 95%. */
  interval: [low: number, high: number]
  baseline: number
  result: number
  /** Fresh samples of each of the two trees. */
  samples: number
}

/** Enough for a check that has never varied, unless it varies now. */
const EXACT_PAIRS = 3
const PAIRS_IN_BLOCK = 2

/** With time to spare; a t interval from fewer is wide enough to lose a clear gain. */
const FEWEST_PAIRS = 6
const MOST_PAIRS = 200
/** The expected gain should come to this many standard errors: two to be shown, the rest for bad luck. */
const STANDARD_ERRORS = 5.5

/** The pairs needed to show a gain of this many spreads of the noise, if no more than `affordable`. */
export function pairsToShow(gain: number, affordable: number): number {
  const pairs = 2 * (STANDARD_ERRORS / Math.max(gain, 0)) ** 2 + 2
  return Math.ceil(Math.max(FEWEST_PAIRS, Math.min(pairs, affordable, MOST_PAIRS)))
}

export class Trial {
  readonly #set: ChangeSet
  readonly #pairsWanted: number
  readonly #exactSoFar: boolean
  readonly #pairs: { baseline: number; result: number }[] = []
  #pairsRun = 0
  /** How much more often the set had no score than the original tree. */
  #excessFailures = 0

  constructor(set: ChangeSet, pairs: number, exactSoFar: boolean) {
    this.#set = set
    this.#pairsWanted = set.length > 0 ? pairs : 0
    this.#exactSoFar = exactSoFar
  }

  add(samples: Sample[]): void {
    const originals = samples.filter(sample => sample.set.length === 0)
    for (const [at, { score: result }] of samples.filter(sample => sample.set.length > 0).entries()) {
      const baseline = originals[at]?.score ?? null
      if (baseline !== null && result !== null) this.#pairs.push({ baseline, result })
      this.#excessFailures += Number(result === null) - Number(baseline === null)
      this.#pairsRun++
    }
  }

  /** `pairsInTime` is how many pairs one machine can still run. */
  nextBlocks(slots: number, pairsInTime: number): Block[] {
    const left = (this.#exactSoFar && !this.#varies() ? EXACT_PAIRS : this.#pairsWanted) - this.#pairsRun
    const count = Math.min(this.#pairsWanted, left, slots * Math.min(PAIRS_IN_BLOCK, pairsInTime))
    const blocks: Block[] = Array.from({ length: Math.min(slots, count) }, () => [])
    for (let pair = 0; pair < count; pair++) {
      // AB BA, then BA AB: neither a trend nor a cold first run favours one tree.
      const turn = (this.#pairsRun + pair) % 4
      const sets = turn === 0 || turn === 3 ? [[], this.#set] : [this.#set, []]
      blocks[Math.floor((pair * blocks.length) / count)]?.push(...sets)
    }
    return blocks
  }

  result(): Confirmation | undefined {
    const samples = this.#pairs.length
    if (samples < 2 || this.#excessFailures > 0) return undefined
    const gains = this.#pairs.map(pair => pair.result - pair.baseline)
    const gain = jStat.mean(gains)
    const tied = gains.every(each => !differ(each, gain))
    // A coarse timer ties two pairs by chance too often for the tie to be proof.
    if (tied && samples < EXACT_PAIRS && !this.#exactSoFar) return undefined
    const margin = jStat.studentt.inv(0.975, samples - 1) * Math.sqrt(jStat.variance(gains, true) / samples)
    const baseline = jStat.mean(this.#pairs.map(pair => pair.baseline))
    return { gain, interval: [gain - margin, gain + margin], baseline, result: baseline + gain, samples }
  }

  #varies(): boolean {
    const [first] = this.#pairs
    return this.#pairs.some(
      pair => first && (differ(pair.baseline, first.baseline) || differ(pair.result, first.result)),
    )
  }
}

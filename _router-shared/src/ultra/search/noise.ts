// The check's noise, pooled over every recent sample: its ordinary spread, and which samples were stalls.
import jStat from 'jstat'
import type { Residual, Row } from './regression.ts'

export interface NoisyRow extends Row {
  /** Names the set, and its score before any change of scale. */
  key: string
  score: number
}

interface Repeats {
  count: number
  spread: number
}

interface Limits {
  least: number
  most: number
}

/** The share of runs that are taken to stall. */
export const STALL_RATE = 0.05
/** Stalls follow a half-Cauchy law of this many spreads. */
const OUTLIER_WIDTH = 5
/** A little over the 0.29 ticks that rounding alone adds. */
const NOISE_IN_TICKS = 0.4
const ROUNDING = 1e-9

/** Judges each sample against what all the others predict, sets its weight, and returns the spread that follows. */
export function reweigh(residuals: Residual<NoisyRow>[], spread: number, { least, most }: Limits): number {
  const sums = { squares: 0, freedom: 0 }
  for (const { row, error, freedom } of residuals) {
    if (freedom < ROUNDING) continue
    const distance = error / freedom / spread
    const variance = 1 + (1 - freedom) / (freedom * row.weight)
    const width = Math.sqrt(OUTLIER_WIDTH ** 2 + variance)
    const far = 2 / (Math.PI * width * (1 + (distance / width) ** 2))
    // A machine can hold a run up, but not speed it: only a low score can be a stall.
    const stall = STALL_RATE * far * jStat.normal.cdf(-distance, 0, Math.sqrt(variance))
    const ordinary = Math.exp(-(distance ** 2) / (2 * variance)) / Math.sqrt(2 * Math.PI * variance)
    const total = stall + (1 - STALL_RATE) * ordinary || 1
    const usual = 1 - stall / total
    row.weight = usual + (1 - usual) / (1 + distance ** 2)
    const square = (error / freedom / variance) ** 2
    sums.squares += usual * square
    sums.freedom += usual / variance
  }
  if (sums.freedom < 0.5 || least === Infinity) return spread
  // Few samples tend to understate the spread, which would pass for certainty.
  const cautious = Math.max(sums.freedom - 2, sums.freedom / 2)
  return Math.max(least, Math.min(most, Math.sqrt(sums.squares / cautious)))
}

/** Only one set scoring differently twice proves noise; changes that do not add up are something else. */
export function compareRepeats(rows: NoisyRow[]): Repeats {
  const last = new Map<string, NoisyRow>()
  let [count, squares] = [0, 0]
  for (const row of rows) {
    const earlier = last.get(row.key)
    last.set(row.key, row)
    if (earlier) count++
    if (earlier && differ(earlier.score, row.score)) squares += (row.value - earlier.value) ** 2
  }
  return { count, spread: count && Math.sqrt(squares / (2 * count)) }
}

/**
 * A timer that counts in ticks hides any noise below a tick. And scatter well beyond that of repeats is no noise: it
 * comes from changes that do not add up, whose samples are better set aside as outliers.
 */
export function spreadLimits(rows: NoisyRow[], repeats: Repeats): Limits {
  const values = Float64Array.from(rows, row => row.value).sort()
  let tick = Infinity
  for (const [at, value] of values.entries()) {
    const below = values[at - 1] ?? value
    if (differ(value, below)) tick = Math.min(tick, value - below)
  }
  return { least: NOISE_IN_TICKS * tick, most: repeats.count < 3 ? Infinity : repeats.spread * (1 + 3 / repeats.count) }
}

export const differ = (a: number, b: number): boolean => Math.abs(a - b) > ROUNDING * Math.abs(a)

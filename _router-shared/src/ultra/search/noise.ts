// The check's noise, pooled over every recent sample: its ordinary spread, and which samples were stalls or flukes.
import jStat from 'jstat'
import type { Residual, Row } from './regression.ts'

export interface NoisyRow extends Row {
  /** The probability that this sample is far too low. */
  stall: number
}

export interface Noise {
  /** The standard deviation of ordinary samples. */
  spread: number
  /** The same with stalls and flukes counted in. */
  fullSpread: number
  stalls: number
  flukes: number
}

/** Opening guesses at the two rates, worth this many samples. A machine can hold a run up, but hardly speed it. */
const GUESS = { stalls: 0.05, flukes: 0.004, weight: 20 }
/** Outliers follow a half-Cauchy law of this many spreads. */
const OUTLIER_WIDTH = 5
const ROUNDING = 1e-9

export const openingNoise = (spread: number): Noise => ({ ...GUESS, spread, fullSpread: spread })

/** Judges each sample against what all the others predict, sets its weight, and returns the noise that follows. */
export function reweigh(residuals: Residual<NoisyRow>[], noise: Noise, leastSpread: number): Noise {
  const sums = { squares: 0, freedom: 0, allSquares: 0, allFreedom: 0, stalls: 0, flukes: 0 }
  for (const { row, error, freedom } of residuals) {
    if (freedom < ROUNDING) continue
    const surprise = error / freedom / noise.spread
    const variance = 1 + (1 - freedom) / (freedom * row.weight)
    const width = Math.sqrt(OUTLIER_WIDTH ** 2 + variance)
    const far = 2 / (Math.PI * width * (1 + (surprise / width) ** 2))
    const high = jStat.normal.cdf(surprise, 0, Math.sqrt(variance))
    const [stall, fluke] = [noise.stalls * far * (1 - high), noise.flukes * far * high]
    const ordinary = Math.exp(-(surprise ** 2) / (2 * variance)) / Math.sqrt(2 * Math.PI * variance)
    const total = stall + fluke + (1 - noise.stalls - noise.flukes) * ordinary
    row.stall = stall / total
    const usual = 1 - (stall + fluke) / total
    row.weight = usual + (1 - usual) / (1 + surprise ** 2)
    const square = (error / freedom / variance) ** 2
    sums.squares += usual * square
    sums.freedom += usual / variance
    sums.allSquares += square
    sums.allFreedom += 1 / variance
    sums.stalls += row.stall
    sums.flukes += fluke / total
  }
  if (sums.freedom < 0.5 || leastSpread === Infinity) return noise
  // Few samples tend to understate the spread, which would pass for certainty.
  const cautious = Math.max(sums.freedom - 2, sums.freedom / 2)
  const spread = Math.max(leastSpread, Math.sqrt(sums.squares / cautious))
  const rate = (count: number, guess: number) => (count + guess * GUESS.weight) / (residuals.length + GUESS.weight)
  return {
    spread,
    fullSpread: Math.max(spread, Math.sqrt(sums.allSquares / sums.allFreedom)),
    stalls: Math.min(0.25, rate(sums.stalls, GUESS.stalls)),
    flukes: Math.min(0.1, rate(sums.flukes, GUESS.flukes)),
  }
}

/** The least spread that these values can have, as a timer that counts in ticks hides the rest; infinite if all tie. */
export function resolution(values: number[]): number {
  const sorted = Float64Array.from(values).sort()
  const gaps = sorted.map((value, at) =>
    differ(value, sorted[at - 1] ?? value) ? value - (sorted[at - 1] ?? 0) : Infinity,
  )
  return 0.4 * gaps.reduce((least, gap) => Math.min(least, gap), Infinity)
}

export const differ = (a: number, b: number): boolean => Math.abs(a - b) > ROUNDING * Math.abs(a)

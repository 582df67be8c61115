// The reported gain, from new pairs of runs that took no part in choosing the result. See docs/search.md.
import jStat from 'jstat'

/** One run of the original tree and one of the result. Higher is better; null is no score, even after a retry. */
export interface RunPair {
  baseline: number | null
  result: number | null
}

export interface ScoredPair {
  baseline: number
  result: number
}

/** Made before the first pair is run. Plain JSON. */
export interface ConfirmationPlan {
  /** The pairs to run if the scores vary, and if they never do. */
  pairs: number
  pairsIfConstant: number
  /** The limit when a stall, a failure or more noise than expected calls for more. */
  mostPairs: number
  /** The search saw the check repeat its scores exactly. */
  deterministic: boolean
  /** What the search expects, in the score's units. */
  expectedGain?: number
}

export interface ConfirmationInputs {
  /** What one pair costs, what the run has taken so far, and the machine time that it has left. */
  pairSeconds: number
  secondsSpent: number
  secondsLeft: number
  /** In the score's units; `noise` is the standard deviation of one run. Absent if the search never ran the command. */
  expected?: { gain: number; noise: number; deterministic: boolean }
}

export interface PairFailures {
  baseline: number
  result: number
}

export interface MeasuredGain {
  /** 'gain' if the whole interval lies above zero, or if there is none and the gain does. */
  kind: 'gain' | 'no-gain'
  /** Means over the pairs that count. */
  baseline: number
  result: number
  gain: number
  /** The gain of the middle pair. If it is positive and there is no gain, slow runs cancel it or hide it. */
  medianGain: number
  /** 95%. Absent if each tree gave one score every time. */
  interval?: [low: number, high: number]
  /** 95%, for the gain as a share of the baseline's size. Also absent if the baseline may be zero. */
  shareInterval?: [low: number, high: number]
  /** The pairs that count. */
  samples: number
  /** Pairs taken for a stall: one at most. */
  leftOut: ScoredPair[]
  failures: PairFailures
  /** 95%: a slow path that the pairs missed, or that was left out, is taken on at most this share of runs. */
  slowPathBound: number
}

export type Confirmation =
  | MeasuredGain
  | { kind: 'result-fails'; pairs: number; failures: PairFailures }
  | { kind: 'too-few-pairs'; pairs: number; failures: PairFailures }

/** A slow path on a tenth of runs is missed by this many pairs, or shows only once in twice as many, 2% of the time. */
export const SLOW_PATH_PAIRS = 40
const MOST_PAIRS = 200
/** A t interval from fewer is wide enough to lose a clear gain. These also meet a slow path on every fifth run. */
const FEWEST_PAIRS = 6
/** A coarse timer gives each tree the same score twice too often for that to be proof. */
const FEWEST_CONSTANT_PAIRS = 3
/** The share of the run's time so far that goes into looking for a slow path of which there is no sign. */
const ROUTINE_SHARE = 0.2
/** A wait that any run can afford, however short it was. */
const SHORT_WAIT_SECONDS = 60
/** The expected gain should come to this many standard errors: two to be shown, the rest as it is overestimated. */
const STANDARD_ERRORS = 5.5
/** A stall lies this many times as far from the median gain as any other pair. Normal noise does so 2% of the time. */
const stallDistance = (pairs: number): number => Math.max(2, 30 / pairs)
const ROUNDING = 1e-9

export function planConfirmation(inputs: ConfirmationInputs): ConfirmationPlan {
  const { pairSeconds, secondsSpent, secondsLeft, expected } = inputs
  const pairsIn = (seconds: number, fewest: number, most: number) =>
    Math.min(most, Math.max(fewest, Math.floor(seconds / pairSeconds) || 0))
  const inTime = pairsIn(secondsLeft, 0, MOST_PAIRS)
  const mostPairs = pairsIn(Math.max(secondsSpent, SHORT_WAIT_SECONDS), 2 * FEWEST_PAIRS, inTime)
  const routine = (fewest: number) => pairsIn(ROUTINE_SHARE * secondsSpent, fewest, SLOW_PATH_PAIRS)
  const { gain = 0, noise = 0, deterministic = false } = expected ?? {}
  const toShowGain = gain > 0 ? pairsToShow(gain, Math.SQRT2 * noise) : SLOW_PATH_PAIRS
  const pairs = Math.min(mostPairs, Math.max(routine(FEWEST_PAIRS), toShowGain))
  const ifConstant = routine(pairsIn(SHORT_WAIT_SECONDS, FEWEST_CONSTANT_PAIRS, FEWEST_PAIRS))
  const plan = { pairs, pairsIfConstant: noise > 0 ? pairs : Math.min(pairs, ifConstant), mostPairs, deterministic }
  return gain > 0 ? { ...plan, expectedGain: gain } : plan
}

/** AB BA, then BA AB: neither a trend nor a cold first run favours one tree. Pairs are counted from 0. */
export const baselineRunsFirst = (pairIndex: number): boolean => pairIndex % 4 === 0 || pairIndex % 4 === 3

/** How many more pairs to run; 0 when done. The total is the same whether it is asked after each pair or each batch. */
export function pairsToRun(plan: ConfirmationPlan, pairs: RunPair[]): number {
  let total = plan.pairsIfConstant
  while (total <= pairs.length) {
    const wanted = Math.min(plan.mostPairs, pairsWanted(plan, pairs.slice(0, total)))
    if (wanted <= total) return 0
    total = wanted
  }
  return total - pairs.length
}

/** Looks at scatter and failures, never at the gain: adding a constant to the result's scores changes nothing. */
function pairsWanted(plan: ConfirmationPlan, pairs: RunPair[]): number {
  const scored = pairs.filter(isScored)
  const excess = excessFailures(pairs)
  if (excess > 1 || scored.length < 2) return 0
  const { counted, leftOut } = withoutStall(scored)
  const gains = counted.map(gainOf)
  const [median, deviation] = [jStat.median(gains), jStat.stdev(gains, true)]
  // Under normal noise the ratio is 1.5. Slow runs, which the search discounts, may cost half of the expected gain.
  const heavyTails = deviation > 3 * jStat.median(gains.map(gain => Math.abs(gain - median)))
  const wanted = Math.max(
    isConstant(scored) ? plan.pairsIfConstant : plan.pairs,
    // Only more pairs can tell whether a single stall or failure recurs.
    leftOut.length > 0 || excess > 0 ? 2 * SLOW_PATH_PAIRS : 0,
    plan.expectedGain ? pairsToShow(plan.expectedGain / (heavyTails ? 2 : 1), deviation) : 0,
  )
  return wanted + pairs.length - scored.length
}

export function concludeConfirmation(plan: ConfirmationPlan, pairs: RunPair[]): Confirmation {
  const failures = failuresOf(pairs)
  const forgiven = pairs.length >= SLOW_PATH_PAIRS ? 1 : 0
  if (excessFailures(pairs) > forgiven) return { kind: 'result-fails', pairs: pairs.length, failures }
  const scored = pairs.filter(isScored)
  const { counted, leftOut } = withoutStall(scored)
  const gains = counted.map(gainOf)
  const fewest = allEqual(gains) && !plan.deterministic ? FEWEST_CONSTANT_PAIRS : 2
  if (counted.length < fewest) return { kind: 'too-few-pairs', pairs: pairs.length, failures }
  const baseline = jStat.mean(counted.map(pair => pair.baseline))
  const result = jStat.mean(counted.map(pair => pair.result))
  const gain = allEqual([baseline, result]) ? 0 : result - baseline
  const intervals = isConstant(counted) ? undefined : intervalsOf(counted, gain)
  const slowRuns = leftOut.filter(pair => gainOf(pair) < gain).length
  return {
    kind: (intervals?.interval?.[0] ?? gain) > 0 ? 'gain' : 'no-gain',
    baseline,
    result,
    gain,
    medianGain: jStat.median(gains),
    ...intervals,
    samples: counted.length,
    leftOut,
    failures,
    // Clopper and Pearson's upper bound.
    slowPathBound: jStat.beta.inv(0.95, slowRuns + 1, scored.length - slowRuns),
  }
}

const isScored = (pair: RunPair): pair is ScoredPair => pair.baseline !== null && pair.result !== null

const gainOf = (pair: ScoredPair): number => pair.result - pair.baseline

const allEqual = (values: number[]): boolean =>
  values.every(value => Math.abs(value - (values[0] ?? 0)) <= ROUNDING * Math.abs(value))

const isConstant = (pairs: ScoredPair[]): boolean =>
  allEqual(pairs.map(pair => pair.baseline)) && allEqual(pairs.map(pair => pair.result))

/** Two are added for the t distribution's wider tails. */
const pairsToShow = (gain: number, deviation: number): number =>
  Math.ceil(((STANDARD_ERRORS * deviation) / gain) ** 2) + 2

const failuresOf = (pairs: RunPair[]): PairFailures => ({
  baseline: pairs.filter(pair => pair.baseline === null).length,
  result: pairs.filter(pair => pair.result === null).length,
})

/** A flaky check fails on both trees, so each failure of the baseline excuses two of the result. */
function excessFailures(pairs: RunPair[]): number {
  const { baseline, result } = failuresOf(pairs)
  return result - 2 * baseline
}

/** Leaves out one pair that stands far from all others, whichever tree it favours. Two such pairs both count. */
function withoutStall(pairs: ScoredPair[]): { counted: ScoredPair[]; leftOut: ScoredPair[] } {
  if (pairs.length < FEWEST_PAIRS) return { counted: pairs, leftOut: [] }
  const median = jStat.median(pairs.map(gainOf))
  const distance = (pair: ScoredPair) => Math.abs(gainOf(pair) - median)
  const [farthest, next] = pairs.toSorted((a, b) => distance(b) - distance(a)) as [ScoredPair, ScoredPair]
  const others = Math.max(distance(next), ROUNDING * Math.abs(farthest.result))
  return distance(farthest) > stallDistance(pairs.length) * others
    ? { counted: pairs.toSpliced(pairs.indexOf(farthest), 1), leftOut: [farthest] }
    : { counted: pairs, leftOut: [] }
}

/**
 * The paired t interval. A sample with too few of the result's slow runs has both too high a mean and too low a
 * variance, so the lower end allows for the variance that the gains would have there, as Wilson's score interval does.
 * Wilson's shift is doubled, as the number of pairs also follows the variance.
 */
function intervalsOf(pairs: ScoredPair[], gain: number): Pick<MeasuredGain, 'interval' | 'shareInterval'> {
  const gains = pairs.map(gainOf)
  const deviation = jStat.stdev(gains, true)
  const hasShape = deviation > 0 && pairs.length >= FEWEST_PAIRS
  const skewness = hasShape ? jStat.mean(gains.map(each => ((each - gain) / deviation) ** 3)) : 0
  const above = jStat.studentt.inv(0.975, pairs.length - 1) / Math.sqrt(pairs.length)
  const shift = (1.96 ** 2 * Math.max(0, -skewness)) / pairs.length
  const below = shift + Math.hypot(shift, above)
  const interval: [number, number] = [gain - below * deviation, gain + above * deviation]
  const [low, high] = [fieller(pairs, below)?.[0], fieller(pairs, above)?.[1]]
  return low === undefined || high === undefined ? { interval } : { interval, shareInterval: [low, high] }
}

/**
 * Fieller's interval for a ratio of means, `margin` standard deviations wide on each side. It leaves out zero exactly
 * when the gain's interval does, and stays narrow when a slow moment lengthens both trees alike.
 */
function fieller(pairs: ScoredPair[], margin: number): [number, number] | undefined {
  const sign = Math.sign(jStat.mean(pairs.map(pair => pair.baseline)))
  const [gains, sizes] = [pairs.map(gainOf), pairs.map(pair => sign * pair.baseline)]
  const term = (x: number[], y: number[]) => jStat.mean(x) * jStat.mean(y) - margin ** 2 * jStat.covariance(x, y)
  const [a, b, c] = [term(sizes, sizes), term(gains, sizes), term(gains, gains)]
  const half = Math.sqrt(Math.max(0, b * b - a * c))
  return a > 0 ? [(b - half) / a, (b + half) / a] : undefined
}

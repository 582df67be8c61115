// What changes tend to do in this run, learned from the run itself: how many help, do nothing or harm, and by how much.
import jStat from 'jstat'
import type { Gaussian } from './regression.ts'

export interface Prior {
  helps: number
  harms: number
  /** The typical size of an effect that is not zero. */
  size: number
}

export interface Belief extends Gaussian {
  helps: number
  harms: number
  /** The expected effect, counting only the cases in which it is positive. */
  upside: number
  /** What this change suggests for the square of the prior's size, weighted by the chance that it has an effect. */
  squaredSize: number
}

/** Effects are half-normal at these multiples of the typical size; the wide ones let a huge effect stand alone. */
const WIDTHS = [
  { times: 0.7, share: 0.5 },
  { times: 1.5, share: 0.45 },
  { times: 6, share: 0.04 },
  { times: 40, share: 0.01 },
]
/** Beyond this many standard errors no prior matters. */
const CLEAR_EFFECT = 7
/** The opening guess counts as this many changes of each kind. */
const GUESS_WEIGHT = 4
/** Steps of expectation-maximisation. */
const STEPS = 6

/** Before any evidence each kind is as likely as another, and effects are of the size at which a prior matters. */
export const initialPrior = (noise: number): Prior => ({ helps: 1 / 3, harms: 1 / 3, size: 1.5 * noise })

const density = (x: number, variance: number): number => Math.exp((-x * x) / (2 * variance)) / Math.sqrt(variance)

export const isClear = (seen: Gaussian): boolean => seen.mean ** 2 > CLEAR_EFFECT ** 2 * seen.variance

export function certain(seen: Gaussian): Belief {
  const [helps, harms] = [Number(seen.mean > 0), Number(seen.mean < 0)]
  return { ...seen, helps, harms, upside: helps * seen.mean, squaredSize: 0 }
}

/** Bayes' rule for one change, given what the samples alone say of it. */
export function believe(prior: Prior, seen: Gaussian): Belief {
  if (isClear(seen)) {
    const fits = WIDTHS.map(({ times, share }) => share * density(seen.mean, seen.variance + (times * prior.size) ** 2))
    const { times } = WIDTHS[fits.lastIndexOf(Math.max(...fits))] ?? { times: 1 }
    return { ...certain(seen), squaredSize: Math.min(Math.abs(seen.mean) / times, 10 * prior.size) ** 2 }
  }
  const sums = { helps: 0, harms: 0, upside: 0, mean: 0, square: 0, squaredSize: 0 }
  for (const { times, share } of WIDTHS) {
    const width = (times * prior.size) ** 2
    const shrinkage = width / (width + seen.variance)
    const [mean, variance] = [shrinkage * seen.mean, shrinkage * seen.variance]
    const above = jStat.normal.cdf(mean, 0, Math.sqrt(variance))
    const edge = (variance * density(mean, variance)) / Math.sqrt(2 * Math.PI)
    const fits = 2 * share * density(seen.mean, width + seen.variance)
    const [up, down] = [fits * prior.helps, fits * prior.harms]
    const square = (mean ** 2 + variance) * (up * above + down * (1 - above)) + (up - down) * mean * edge
    sums.helps += up * above
    sums.harms += down * (1 - above)
    sums.upside += up * (mean * above + edge)
    sums.mean += up * (mean * above + edge) + down * (mean * (1 - above) - edge)
    sums.square += square
    sums.squaredSize += square / times ** 2
  }
  const total = sums.helps + sums.harms + (1 - prior.helps - prior.harms) * density(seen.mean, seen.variance)
  return {
    mean: sums.mean / total,
    variance: sums.square / total - (sums.mean / total) ** 2,
    helps: sums.helps / total,
    harms: sums.harms / total,
    upside: sums.upside / total,
    squaredSize: sums.squaredSize / total,
  }
}

/** The prior that best explains these changes, by expectation-maximisation from the opening guess. */
export function learnPrior(changes: Gaussian[], noise: number): Prior {
  const guess = initialPrior(noise)
  let prior = guess
  for (let step = 0; step < STEPS; step++) {
    const beliefs = changes.map(seen => believe(prior, seen))
    const total = (of: (belief: Belief) => number) => jStat.sum(beliefs.map(of))
    const [helps, harms] = [total(belief => belief.helps), total(belief => belief.harms)]
    const count = changes.length + 3 * GUESS_WEIGHT
    const squares = total(belief => belief.squaredSize) + GUESS_WEIGHT * guess.size ** 2
    prior = {
      helps: (helps + GUESS_WEIGHT) / count,
      harms: (harms + GUESS_WEIGHT) / count,
      size: Math.sqrt(squares / (helps + harms + GUESS_WEIGHT)),
    }
  }
  return prior
}

// The economics: what a change is worth, what one more sample of it would be worth, and what a sample costs.
import type { Clock } from './clock.ts'
import type { Finding } from './model.ts'
import type { Noise } from './noise.ts'
import type { Prior } from './prior.ts'

/** A useless change must be read and maintained, and later ones build on it. Its cost, in typical effects. */
const JUNK_COST = { least: 0.7, perSample: 0.1, most: 2 }
/** A sample pays off more slowly than `sampleValue` says, as decisions change only at a threshold. */
const DISCOUNT = 1.2

/** The more samples a round's time would buy, the less excuse there is for keeping a change in doubt. */
export function junkCost(clock: Clock, prior: Prior): number {
  const cost = (JUNK_COST.perSample * clock.round) / clock.check
  return prior.size * Math.min(JUNK_COST.most, Math.max(JUNK_COST.least, cost))
}

/**
 * Knowing the truth would save the expected loss of the present decision. That loss falls about as fast as
 * information grows, and a sample of a balanced design adds a quarter of the noise's precision.
 */
export function sampleValue({ belief, seen }: Finding, worthIfKept: number, prior: Prior, noise: Noise): number {
  const loss = belief.upside - worthIfKept
  const information = 1 / seen.variance + 1 / prior.size ** 2
  return loss / (4 * noise.spread ** 2 * information)
}

/** The gain that the time of one sample would bring if it went into new proposals. */
export const samplePrice = (clock: Clock, prior: Prior): number =>
  (DISCOUNT * Math.max(1, clock.changes) * prior.helps * prior.size * clock.check) / clock.round

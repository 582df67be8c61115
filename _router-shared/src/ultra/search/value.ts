// Value of information: what a change is worth, what one more sample of it would be worth, and what a sample costs.
import jStat from 'jstat'
import type { Clock, TimeLeft } from './clock.ts'
import type { Evidence } from './evidence.ts'
import type { EffectEstimate } from './model.ts'
import { STALL_RATE } from './noise.ts'
import { type ChangeSet, minus } from './sets.ts'

/**
 * A useless change must be read and maintained, and later ones build on it. Its cost, in typical effects, grows with
 * the samples that a round's time would buy: the cheaper they are, the more certain a kept change should be.
 */
const JUNK_COST = { least: 0.78, perSample: 0.12, most: 2 }
/** Time that no further round can use is cheaper, but not free: someone is waiting. */
const IDLE_PRICE = 0.25
/** A sample pays off more slowly than `ofSample` says, as decisions change only at a threshold. */
const PRICE_FACTOR = 1.6

export class Values {
  /** The gain that the time of one sample would bring if it went into new proposals. */
  readonly price: number
  readonly #evidence: Evidence
  readonly #junkCost: number

  constructor(evidence: Evidence, clock: Clock, { secondsLeft, roundsLeft }: TimeLeft, pruning: boolean) {
    const { helps, size } = evidence.model.prior
    const demand = Math.max(IDLE_PRICE, Math.min(1, clock.needed(roundsLeft) / Math.max(secondsLeft, clock.check)))
    const samplesInRound = clock.round / clock.check
    const gainOfRound = Math.max(1, clock.changes) * helps * size
    const junkCost = (JUNK_COST.perSample * samplesInRound) / demand
    this.price = ((pruning ? IDLE_PRICE : demand) * PRICE_FACTOR * gainOfRound) / samplesInRound
    this.#junkCost = size * Math.min(JUNK_COST.most, Math.max(JUNK_COST.least, junkCost))
    this.#evidence = evidence
  }

  /** A change is worth keeping when this is positive. */
  worth(id: number): number {
    const belief = this.#evidence.open.get(id)?.belief
    return belief ? belief.mean - (1 - belief.helps) * this.#junkCost : 0
  }

  /** How much better it would be to keep `to` than `from`. */
  advantage(from: ChangeSet, to: ChangeSet): number {
    const total = (ids: number[]) => jStat.sum(ids.map(id => this.worth(id)))
    return total(minus(to, from)) - total(minus(from, to))
  }

  /**
   * Knowing the truth would save the expected loss of the present decision. That loss falls about as fast as
   * information grows, and a sample of a balanced design adds a quarter of the noise's precision.
   */
  ofSample({ id, belief, seen }: EffectEstimate, isKept: boolean): number {
    const { noise, prior } = this.#evidence.model
    if (!noise) return 0
    const loss = belief.upside - (isKept ? this.worth(id) : 0)
    const information = 1 / seen.variance + 1 / prior.size ** 2
    return loss / (4 * noise ** 2 * information)
  }

  /** The value of measuring again a change that looked harmful each time, as each of those runs may have stalled. */
  ofRetest({ timesMeasured }: EffectEstimate): number {
    const { noise, prior } = this.#evidence.model
    const allStalled = noise ? STALL_RATE ** timesMeasured : 0
    return (allStalled / (allStalled + prior.harms)) * prior.helps * prior.size
  }
}

// Fits effects, noise and outliers to the samples in turn. Each fit starts from the one before.
import { compareRepeats, differ, type NoisyRow, reweigh, spreadLimits } from './noise.ts'
import { type Belief, believe, certain, isClear, learnPrior, openingGuess, type Prior } from './prior.ts'
import { type BlockTable, type Gaussian, regress } from './regression.ts'
import type { ChangeSet } from './sets.ts'

export interface Scored extends NoisyRow {
  set: ChangeSet
}

export interface EffectEstimate {
  id: number
  /** What the samples alone say of its effect, and the same in the light of the prior. */
  seen: Gaussian
  belief: Belief
  /** The number of blocks in which it varied. */
  looks: number
}

const PASSES = 3
const NO_PRIOR: Gaussian = { mean: 0, variance: 1e12 }
/** All stand-ins move at once; without these two brakes, changes that share their samples would chase each other. */
const DAMPING = 0.4
const LEAST_PULL = 0.3

export class Model {
  /** The standard deviation of runs that do not stall; 0 while no set has scored differently twice. */
  noise = 0
  /** The most samples that have been seen to repeat an earlier set. */
  repeats = 0
  #learned: Prior | undefined
  /** For each change, the Gaussian that stands in for the prior in the regression (expectation propagation). */
  #standIns = new Map<number, Gaussian>()

  get prior(): Prior {
    return this.#learned ?? openingGuess(this.noise)
  }

  learnPrior(changes: EffectEstimate[]): void {
    if (this.noise && changes.length > 0)
      this.#learned = learnPrior(
        changes.map(({ seen }) => seen),
        this.noise,
      )
  }

  fit(tables: BlockTable<Scored>[]): EffectEstimate[] {
    const rows = tables.flatMap(table => table.rows)
    const repeats = compareRepeats(rows)
    if ((!this.noise || this.repeats < 2) && repeats.spread > 0) this.noise = repeats.spread
    this.repeats = Math.max(this.repeats, repeats.count)
    const looks = new Map<number, number>()
    for (const id of tables.flatMap(table => table.varied)) looks.set(id, (looks.get(id) ?? 0) + 1)
    this.#standIns = new Map([...looks.keys()].map(id => [id, this.#standIns.get(id) ?? NO_PRIOR]))
    const limits = spreadLimits(rows, repeats)
    for (let pass = 1; ; pass++) {
      const { noise } = this
      const fit = regress(tables, this.#standIns)
      const findings = [...fit.effects].map(([id, fitted]) => {
        const seen = noise ? this.#withoutStandIn(id, fitted, noise) : exactly(fitted.mean, rows)
        const belief = noise ? believe(this.prior, seen) : certain(seen)
        // A clear effect needs no prior. One centred on its first samples would make outliers of all that differ.
        if (isClear(seen)) this.#standIns.set(id, NO_PRIOR)
        else if (noise) this.#replaceStandIn(id, seen, belief, noise)
        return { id, seen, belief, looks: looks.get(id) ?? 0 }
      })
      if (!noise) return findings
      // New samples first get the chance to show an effect, and only then may be called outliers.
      if (pass > 1) this.noise = reweigh(fit.residuals(), noise, limits)
      if (pass === PASSES) return findings
    }
  }

  #withoutStandIn(id: number, fitted: Gaussian, spread: number): Gaussian {
    const standIn = this.#standIns.get(id) ?? NO_PRIOR
    const precision = Math.max(1 / fitted.variance - 1 / standIn.variance, 1e-6)
    const mean = fitted.mean + (fitted.mean - standIn.mean) / standIn.variance / precision
    return { mean, variance: spread ** 2 / precision }
  }

  #replaceStandIn(id: number, seen: Gaussian, belief: Belief, spread: number): void {
    const old = this.#standIns.get(id) ?? NO_PRIOR
    const own = spread ** 2 / seen.variance
    const added = Math.max(spread ** 2 / belief.variance - own, LEAST_PULL * own)
    const pull = belief.mean * (own + added) - seen.mean * own
    const precision = (1 - DAMPING) * added + DAMPING / old.variance
    const mean = ((1 - DAMPING) * pull + (DAMPING * old.mean) / old.variance) / precision
    this.#standIns.set(id, { mean, variance: 1 / precision })
  }
}

/** A noiseless effect, which is zero if it is within rounding of the scores. */
function exactly(mean: number, rows: Scored[]): Gaussian {
  return { mean: rows.some(row => !differ(row.value, row.value + mean)) ? 0 : mean, variance: 0 }
}

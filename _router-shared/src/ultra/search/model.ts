// Fits effects, noise and outliers to the samples in turn. Each fit starts from the one before.
import { compareRepeats, differ, type NoisyRow, reweigh, spreadLimits } from './noise.ts'
import { type Belief, believe, certain, initialPrior, isClear, learnPrior, type Prior } from './prior.ts'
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
  timesMeasured: number
}

/** More passes change nothing that the benchmark can see. */
const PASSES = 3
const NO_PRIOR: Gaussian = { mean: 0, variance: 1e12 }
/** The share of its old value that a prior term keeps, as all are updated at once and could oscillate. */
const DAMPING = 0.4
/** A prior term's precision is at least this share of the samples' own, so that it stays positive. */
const LEAST_PRECISION = 0.3

export class Model {
  /** The standard deviation of runs that do not stall; 0 while no set has scored differently twice. */
  noise = 0
  /** The most samples that have been seen to repeat an earlier set. */
  repeats = 0
  #learned: Prior | undefined
  /** For each change, the Gaussian that replaces the prior in the regression (expectation propagation). */
  #priorTerms = new Map<number, Gaussian>()

  get prior(): Prior {
    return this.#learned ?? initialPrior(this.noise)
  }

  learnPrior(changes: EffectEstimate[]): void {
    const seen = changes.map(change => change.seen)
    if (this.noise && seen.length > 0) this.#learned = learnPrior(seen, this.noise)
  }

  fit(tables: BlockTable<Scored>[]): EffectEstimate[] {
    const rows = tables.flatMap(table => table.rows)
    const repeats = compareRepeats(rows)
    if ((!this.noise || this.repeats < 2) && repeats.spread > 0) this.noise = repeats.spread
    this.repeats = Math.max(this.repeats, repeats.count)
    const timesMeasured = new Map<number, number>()
    for (const id of tables.flatMap(table => table.varied)) timesMeasured.set(id, (timesMeasured.get(id) ?? 0) + 1)
    this.#priorTerms = new Map([...timesMeasured.keys()].map(id => [id, this.#priorTerms.get(id) ?? NO_PRIOR]))
    const limits = spreadLimits(rows, repeats)
    for (let pass = 1; ; pass++) {
      const { noise } = this
      const fit = regress(tables, this.#priorTerms)
      const findings = [...fit.effects].map(([id, fitted]) => {
        const seen = noise ? this.#withoutPriorTerm(id, fitted, noise) : exactly(fitted.mean, rows)
        const belief = noise ? believe(this.prior, seen) : certain(seen)
        // A clear effect needs no prior. One centred on its first samples would make outliers of all that differ.
        if (isClear(seen)) this.#priorTerms.set(id, NO_PRIOR)
        else if (noise) this.#updatePriorTerm(id, seen, belief, noise)
        return { id, seen, belief, timesMeasured: timesMeasured.get(id) ?? 0 }
      })
      if (!noise) return findings
      // New samples first get the chance to show an effect, and only then may be called outliers.
      if (pass > 1) this.noise = reweigh(fit.residuals(), noise, limits)
      if (pass === PASSES) return findings
    }
  }

  #withoutPriorTerm(id: number, fitted: Gaussian, spread: number): Gaussian {
    const term = this.#priorTerms.get(id) ?? NO_PRIOR
    const precision = Math.max(1 / fitted.variance - 1 / term.variance, 1e-6)
    const mean = fitted.mean + (fitted.mean - term.mean) / term.variance / precision
    return { mean, variance: spread ** 2 / precision }
  }

  #updatePriorTerm(id: number, seen: Gaussian, belief: Belief, spread: number): void {
    const old = this.#priorTerms.get(id) ?? NO_PRIOR
    const own = spread ** 2 / seen.variance
    const added = Math.max(spread ** 2 / belief.variance - own, LEAST_PRECISION * own)
    const weightedMean = belief.mean * (own + added) - seen.mean * own
    const precision = (1 - DAMPING) * added + DAMPING / old.variance
    const mean = ((1 - DAMPING) * weightedMean + (DAMPING * old.mean) / old.variance) / precision
    this.#priorTerms.set(id, { mean, variance: 1 / precision })
  }
}

/** A noiseless effect, which is zero if it is within rounding of the scores. */
function exactly(mean: number, rows: Scored[]): Gaussian {
  return { mean: rows.some(row => !differ(row.value, row.value + mean)) ? 0 : mean, variance: 0 }
}

// The search: which sets of changes to measure, which to keep, and what they gained.
import jStat from 'jstat'
import type { Fact, Sample } from './facts.ts'
import { type Block, type ChangeSet, contains, type Mergeable, minus, plus, same } from './sets.ts'

/** Where blocks run. Remote blocks may land on different machines, up to `slots` at once. */
export interface Machines {
  slots: number
  remote: boolean
}

export interface Budget {
  /** Time for the climb, the pruning and the confirmation together. No block is planned that would overrun it. */
  secondsLeft: number
  /** Rounds that may still be started. */
  roundsLeft: number
}

/** What one change adds to the score, in the score's units. Selection biases it: only a confirmation is a result. */
export interface Estimate {
  id: number
  effect: number
  interval: [low: number, high: number]
  /** The probability that the change helps. */
  helps: number
}

export interface Confirmation {
  gain: number
  /** 95%. */
  interval: [low: number, high: number]
  baseline: number
  result: number
  /** Fresh samples of each of the two trees. */
  samples: number
}

/**
 * A fold over facts: log each one, `learn` it, and after a crash learn them all again. Questions change nothing, use
 * no clock or chance, and may be asked again at any point.
 *
 *     const search = new Search({ slots: 1, remote: false }, mergeable)
 *     learn({ kind: 'measured', samples })        // optional: the baseline's runs, each with set []
 *     while (search.affordsRound(budget())) {
 *       learn({ kind: 'proposed', base: search.kept, ids, seconds })
 *       await measure(); await keep()             // then `search.staleRounds` feeds the plateau rule
 *     }
 *     learn({ kind: 'pruning' })
 *     await measure(); await keep()
 *     learn({ kind: 'confirming', set })          // `search.kept`, or one of `await search.fallbacks()`
 *     await measure()
 *     search.confirmation()
 *
 *     measure: until `await search.nextBlocks(budget())` is empty, run its blocks and learn 'measured' for each.
 *     keep:    run the guards on `search.choice()`; learn 'failed' and ask again, or learn 'chosen'.
 */
export class Search {
  /** The last set chosen: the next round's base. */
  kept: ChangeSet = []
  /** Rounds in a row that kept nothing new. */
  staleRounds = 0
  readonly #mergeable: Mergeable
  readonly #estimates = new Map<number, Estimate>()
  readonly #failed: ChangeSet[] = []
  readonly #earlier: ChangeSet[] = [[]]
  #ids: number[] = []
  #samples: Sample[] = []
  #confirming: ChangeSet | undefined
  #roundSeconds = 0
  #checkSeconds = 0

  constructor(_machines: Machines, mergeable: Mergeable) {
    this.#mergeable = mergeable
  }

  learn(fact: Fact): void {
    if (fact.kind === 'failed') this.#failed.push(fact.set)
    else if (fact.kind === 'measured') this.#measured(fact.samples)
    else if (fact.kind === 'chosen') {
      this.staleRounds = contains(this.kept, fact.set) ? this.staleRounds + 1 : 0
      if (!same(this.kept, fact.set)) this.#earlier.unshift(fact.set)
      this.kept = fact.set
    } else {
      this.#samples = []
      this.#ids = fact.kind === 'proposed' ? fact.ids : []
      this.#confirming = fact.kind === 'confirming' ? fact.set : undefined
      if (fact.kind === 'proposed') this.#roundSeconds = fact.seconds
    }
  }

  /** Whether another round fits, with the reserve for the confirmation left over. */
  affordsRound({ secondsLeft, roundsLeft }: Budget): boolean {
    return roundsLeft > 0 && secondsLeft > this.#roundSeconds + 25 * this.#checkSeconds
  }

  /** Up to `slots` blocks that can run side by side; none when this stage has measured enough. */
  async nextBlocks({ secondsLeft }: Budget): Promise<Block[]> {
    const sets = this.#confirming ? [[], this.#confirming] : [this.kept]
    for (const id of this.#ids) if (await this.#mergeable(plus(this.kept, [id]))) sets.push(plus(this.kept, [id]))
    const done = this.#samples.length >= sets.length * (this.#confirming ? 5 : 3) || !sets[1]?.length
    return done || secondsLeft < sets.length * this.#checkSeconds ? [] : [sets]
  }

  /** The set to keep: one that has been measured as a whole and holds no failed set, or else the one kept before. */
  choice(): ChangeSet {
    const [best] = this.#ids
      .flatMap(id => this.#estimates.get(id) ?? [])
      .filter(({ id, helps }) => helps > 0.5 && !this.#failed.some(set => contains(plus(this.kept, [id]), set)))
      .sort((a, b) => b.effect - a.effect)
    return best ? plus(this.kept, [best.id]) : this.kept
  }

  /** The latest estimate for any change of the run; none if no set with it ever got a score. */
  estimate(id: number): Estimate | undefined {
    return this.#estimates.get(id)
  }

  /** What to try if the verifier rejects the kept set, best first. The last is the empty set. */
  async fallbacks(): Promise<ChangeSet[]> {
    return this.#earlier.slice(1)
  }

  /** The gain of the set being confirmed; none if the set is empty, failed to score, or time ran out too soon. */
  confirmation(): Confirmation | undefined {
    return this.#confirming && this.#compare([], this.#confirming)
  }

  #measured(samples: Sample[]): void {
    this.#samples.push(...samples)
    this.#checkSeconds = Math.max(...samples.map(sample => sample.seconds))
    for (const id of this.#ids) {
      const found = this.#compare(minus(this.kept, [id]), plus(this.kept, [id]))
      if (!found) continue
      this.#estimates.set(id, { id, effect: found.gain, interval: found.interval, helps: +(found.interval[0] > 0) })
    }
  }

  #compare(from: ChangeSet, to: ChangeSet): Confirmation | undefined {
    const scores = (set: ChangeSet) => this.#samples.flatMap(each => (same(each.set, set) ? (each.score ?? []) : []))
    const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length
    const [before, after] = [scores(from), scores(to)]
    const samples = after.length
    if (samples < 2 || before.length !== samples) return undefined
    const gains = after.map((score, at) => score - (before[at] ?? score))
    const gain = mean(gains)
    const margin =
      jStat.studentt.inv(0.975, samples - 1) * Math.sqrt(mean(gains.map(each => (each - gain) ** 2)) / (samples - 1))
    return { gain, interval: [gain - margin, gain + margin], baseline: mean(before), result: mean(after), samples }
  }
}

// The search: which sets of changes to measure, and which to keep. See docs/search.md.
import { Clock, type TimeLeft } from './clock.ts'
import { type ConfirmationPlan, planConfirmation } from './confirmation.ts'
import type { SearchFact } from './facts.ts'
import { Moves } from './moves.ts'
import { plan } from './plan-samples.ts'
import { type Estimate, Selection } from './selection.ts'
import { type ChangeSet, type Mergeable, minus, type SampleBlock, same } from './sets.ts'
import { Values } from './value.ts'

/** Where blocks run. Remote blocks may land on different machines, up to `slots` at once. */
export interface Machines {
  slots: number
  remote: boolean
}

/** A round samples for about as long as its proposals took, within these counts. */
const SAMPLES_IN_ROUND = { fewest: 24, most: 200 }
/** Limits the fallbacks that leave one change out. */
const LEFT_OUT_IN_TURN = 12

/**
 * A fold over facts: log each one, `learn` it, and after a crash learn them all again. Questions change nothing, use
 * no clock or chance, and may be asked again at any point.
 *
 *     const search = new Search({ slots: 1, remote: false }, mergeable)
 *     learn({ kind: 'measured', samples })        // the baseline's runs, with set []: they tell what a check costs
 *     while (search.affordsRound(budget())) {
 *       learn({ kind: 'proposed', base: search.kept, ids, seconds })
 *       await measure(); await keep()
 *     }
 *     learn({ kind: 'pruning' })
 *     await measure(); await keep()
 *     search.confirmationPlan(set, budget())      // for `search.kept`, or one of `await search.fallbacks()`
 *
 *     measure: until `await search.nextBlocks(budget())` is empty, run its blocks and learn 'measured' for each.
 *     keep:    run the guards on `search.choice(budget())`; learn 'failed' and ask again, or learn 'chosen'.
 */
export class Search {
  readonly #slots: number
  readonly #seeded: boolean
  readonly #mergeable: Mergeable
  readonly #clock = new Clock()
  readonly #selection = new Selection()
  #moves: Moves
  #pruning = false
  #blocksRun = 0

  /** `seeded`: all runs of a block get one seed, and each block another. */
  constructor({ slots, remote }: Machines, mergeable: Mergeable, { seeded = false } = {}) {
    this.#slots = remote ? slots : 1
    this.#seeded = seeded
    this.#mergeable = mergeable
    this.#moves = new Moves(this.#selection, mergeable)
  }

  /** The last set chosen: the next round's base. */
  get kept(): ChangeSet {
    return this.#selection.kept
  }

  /** The time that proposals and samples have taken. */
  get secondsSpent(): number {
    return this.#clock.spent
  }

  learn(fact: SearchFact): void {
    switch (fact.kind) {
      case 'proposed':
        this.#clock.proposed(fact.ids.length, fact.seconds)
        this.#openRound(fact.ids, false)
        break
      case 'pruning':
        this.#openRound([], true)
        break
      case 'measured':
        this.#clock.measured(fact.samples)
        this.#selection.measured(this.#withoutReplays(fact.samples, sample => sample.set))
        this.#blocksRun++
        break
      case 'failed':
        this.#selection.failed(fact.set)
        break
      case 'chosen':
        this.#selection.chosen(fact.set)
        break
      default:
        fact satisfies never
    }
  }

  /** Whether another round fits, with the reserve for the confirmation left over. */
  affordsRound(budget: TimeLeft): boolean {
    return budget.roundsLeft > 0 && this.#clock.spare(budget) >= this.#clock.round
  }

  /** Up to `slots` blocks that can run side by side; none when this stage has measured enough. */
  async nextBlocks(budget: TimeLeft): Promise<SampleBlock[]> {
    const [clock, slots, selection] = [this.#clock, this.#slots, this.#selection]
    const runs = Math.floor(clock.spare(budget) / clock.check)
    const allowance = Math.min(SAMPLES_IN_ROUND.most, Math.max(SAMPLES_IN_ROUND.fewest, clock.proposals / clock.check))
    if (selection.samples.length >= 2 * allowance) return []
    const blocks = await plan({ selection, moves: this.#moves, values: this.#values(budget), slots, runs, allowance })
    // Every other block runs backwards, so that no set always comes first.
    return blocks
      .map(block => this.#withoutReplays(block, set => set))
      .filter(block => block.length <= runs)
      .map((block, at) => ((this.#blocksRun + at) % 2 ? block.toReversed() : block))
  }

  /**
   * The set to keep: one that has been measured as a whole and holds no failed set, or else the one kept before.
   * It takes more chances when the budget is short of time.
   */
  choice(budget: TimeLeft = { secondsLeft: Infinity, roundsLeft: 0 }): ChangeSet {
    return this.#selection.choice(this.#values(budget))
  }

  /** The latest estimate for any change of the run; none if no set with it ever got a score. */
  estimate(id: number): Estimate | undefined {
    return this.#selection.estimate(id)
  }

  /**
   * What to try if the verifier rejects the kept set, best first: earlier choices, and the kept set less one change,
   * which has met no guard yet. The last is the empty set.
   */
  async fallbacks(): Promise<ChangeSet[]> {
    const selection = this.#selection
    const lessOne = this.kept.slice(-LEFT_OUT_IN_TURN).map(id => minus(this.kept, [id]))
    const sets: ChangeSet[] = []
    for (const set of [...selection.earlier, ...lessOne]) {
      const isNew = set.length > 0 && minus(this.kept, set).length > 0 && !sets.some(other => same(other, set))
      if (isNew && (await this.#moves.usable(set))) sets.push(set)
    }
    return [...sets.sort((a, b) => selection.expectedGain(b) - selection.expectedGain(a)), []]
  }

  /** How many pairs should confirm this set, with the command that the search ran. */
  confirmationPlan(set: ChangeSet, { secondsLeft }: Pick<TimeLeft, 'secondsLeft'>): ConfirmationPlan {
    const { evidence } = this.#selection
    const gain = Math.min(this.#selection.expectedGain(set), this.#selection.greatestGain)
    return planConfirmation({
      pairSeconds: this.#clock.pair,
      secondsSpent: this.#clock.spent,
      secondsLeft: secondsLeft * this.#slots,
      expected: { gain, noise: evidence.noiseInScoreUnits, deterministic: evidence.exact },
    })
  }

  /** Under one seed a second run of a set repeats the first, and would pass for a sign that there is no noise. */
  #withoutReplays<Run>(block: Run[], setOf: (run: Run) => ChangeSet): Run[] {
    if (!this.#seeded) return block
    return block.filter((run, at) => block.findIndex(other => same(setOf(other), setOf(run))) === at)
  }

  #openRound(ids: number[], pruning: boolean): void {
    this.#selection.openRound(ids)
    this.#moves = new Moves(this.#selection, this.#mergeable)
    this.#pruning = pruning
  }

  #values(budget: TimeLeft): Values {
    return new Values(this.#selection.evidence, this.#clock, budget, this.#pruning)
  }
}

// The steps that lead from one set to another that can be built and is not ruled out.
import type { Selection } from './selection.ts'
import { type ChangeSet, type Mergeable, minus, plus } from './sets.ts'
import type { Values } from './value.ts'

export interface Move {
  add: number[]
  drop: number[]
}

/** A change that conflicts is tried in place of each of so many of the latest; it was written with the rest in view. */
const CONFLICTS_TRIED = 3

export const apply = (set: ChangeSet, { add, drop }: Move): ChangeSet => plus(minus(set, drop), add)

/** Lasts one round, and asks about each set once. */
export class Moves {
  readonly #selection: Selection
  readonly #mergeable: Mergeable
  readonly #merges = new Map<string, boolean>()

  constructor(selection: Selection, mergeable: Mergeable) {
    this.#selection = selection
    this.#mergeable = mergeable
  }

  async usable(set: ChangeSet): Promise<boolean> {
    const merges = this.#merges.get(set.join()) ?? (await this.#mergeable(set))
    this.#merges.set(set.join(), merges)
    return merges && this.#selection.allows(set)
  }

  /** The move that takes this change out of the set, or puts it in, if need be in place of a conflicting one. */
  async toggle(set: ChangeSet, id: number): Promise<Move | undefined> {
    const latest = set.filter(other => this.#selection.evidence.open.has(other)).slice(-CONFLICTS_TRIED)
    const drops = [[], ...latest.reverse().map(other => [other])]
    const moves = set.includes(id) ? [{ add: [], drop: [id] }] : drops.map(drop => ({ add: [id], drop }))
    for (const move of moves) if (await this.usable(apply(set, move))) return move
    return undefined
  }

  /** Makes those of these moves that fit, in this order. */
  async combine(start: ChangeSet, moves: Move[]): Promise<ChangeSet> {
    let set = start
    for (const move of moves) if (await this.usable(apply(set, move))) set = apply(set, move)
    return set
  }

  /** The set that looks best, whether or not it has been measured: from the kept one, the greatest gains first. */
  async best(values: Values, among = (_id: number) => true): Promise<ChangeSet> {
    const selection = this.#selection
    const gain = (id: number) => values.worth(id) * (selection.kept.includes(id) ? -1 : 1)
    const wanted = [...selection.evidence.open.keys()]
      .filter(id => among(id) && gain(id) > 0)
      .sort((a, b) => gain(b) - gain(a))
    let best = selection.kept
    for (const id of wanted) {
      const move = await this.toggle(best, id)
      if (move && values.advantage(best, apply(best, move)) > 0) best = apply(best, move)
    }
    return best
  }
}

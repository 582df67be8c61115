// Sets that broke a guard or had no score, and the others that they rule out.
import { type ChangeSet, contains, minus, same } from './sets.ts'

type Ban = { kind: 'holding'; set: ChangeSet } | { kind: 'lacking'; ids: number[] }

export class Bans {
  #bans: Ban[] = []

  /** A set that only leaves kept changes out fails for what it lacks; any other, for what it holds. */
  add(set: ChangeSet, kept: ChangeSet): void {
    if (contains(kept, set) && !same(kept, set)) this.#bans.push({ kind: 'lacking', ids: minus(kept, set) })
    else if (set.length > 0) this.#bans.push({ kind: 'holding', set })
  }

  allow(set: ChangeSet): boolean {
    return this.#bans.every(ban =>
      ban.kind === 'holding' ? !contains(set, ban.set) : ban.ids.some(id => set.includes(id)),
    )
  }

  /** Lets go of the bans that can no longer be broken, as only the `movable` changes will join or leave `kept`. */
  retire(kept: ChangeSet, movable: number[]): void {
    this.#bans = this.#bans.filter(ban =>
      ban.kind === 'holding' ? contains([...kept, ...movable], ban.set) : ban.ids.some(id => movable.includes(id)),
    )
  }
}

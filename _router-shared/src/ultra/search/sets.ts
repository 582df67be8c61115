// Sets of changes, as lists of ids in ascending order: the order in which they are applied.

export type ChangeSet = number[]

/** The sets that one job measures on one machine, in this order. */
export type SampleBlock = ChangeSet[]

/** Whether these changes apply together. Must give the same answer each time. */
export type Mergeable = (set: ChangeSet) => Promise<boolean>

export const plus = (set: ChangeSet, ids: number[]): ChangeSet => [...new Set([...set, ...ids])].sort((a, b) => a - b)

export function minus(set: ChangeSet, ids: number[]): ChangeSet {
  const gone = new Set(ids)
  return set.filter(id => !gone.has(id))
}

export const contains = (set: ChangeSet, ids: number[]): boolean => minus(ids, set).length === 0

export const same = (a: ChangeSet, b: ChangeSet): boolean => a.length === b.length && a.every((id, at) => id === b[at])

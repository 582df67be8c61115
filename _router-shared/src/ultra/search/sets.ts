// Sets of changes, as lists of ids in ascending order: the order in which they are applied.

export type ChangeSet = number[]

/** The sets that one job measures on one machine, in this order. */
export type Block = ChangeSet[]

/** Whether these changes apply together. Must give the same answer each time. */
export type Mergeable = (set: ChangeSet) => Promise<boolean>

export const plus = (set: ChangeSet, ids: number[]): ChangeSet => [...new Set([...set, ...ids])].sort((a, b) => a - b)

export const minus = (set: ChangeSet, ids: number[]): ChangeSet => set.filter(id => !ids.includes(id))

export const contains = (set: ChangeSet, ids: number[]): boolean => ids.every(id => set.includes(id))

export const same = (a: ChangeSet, b: ChangeSet): boolean => a.length === b.length && a.every((id, at) => id === b[at])

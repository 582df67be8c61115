// Lays sets out in blocks. Scores are compared only within a block, so each block stands on its own.
import type { ChangeSet, SampleBlock } from './sets.ts'

/** Each set beside the reference, which runs `references` times in all, or twice in each of several blocks. */
export function oneAtATime(reference: ChangeSet, sets: ChangeSet[], references: number, slots: number): SampleBlock[] {
  const count = Math.min(slots, sets.length)
  return Array.from({ length: count }, (_, slot) => {
    const block = sets.filter((_, at) => at % count === slot)
    const repeats = references > 1 && count > 1 ? 2 : references
    // Spread evenly, the reference is never far in time from what it is compared with.
    for (let at = repeats, size = block.length; at > 0; at--) {
      block.splice(Math.round((at * size) / (repeats + 1)), 0, reference)
    }
    return block
  })
}

/** Sets that each add one change to the one before, cut so that every step lies within a block. */
export function stepwise(sets: ChangeSet[], slots: number): SampleBlock[] {
  const steps = sets.length - 1
  const count = Math.min(slots, steps)
  const cut = (slot: number) => Math.round((slot * steps) / count)
  return Array.from({ length: count }, (_, slot) => sets.slice(cut(slot), cut(slot + 1) + 1))
}

/** Columns of an eight-run Hadamard matrix, those that cancel a steady trend first. */
const COLUMNS = { 2: [1], 4: [3, 1, 2], 8: [7, 3, 5, 6, 1, 2, 4] }
/** The columns in which run `r` and run `7 - r` are opposites, so that each such pair can be a block. */
const PAIRED_COLUMNS = [7, 1, 2, 4]

const odd = (bits: number): boolean => ((bits ^ (bits >> 1) ^ (bits >> 2)) & 1) === 1

/** How many factors fit in blocks of at most `runs` runs. */
export function mostFactors(runs: number, slots: number): number {
  if (slots > 1) return PAIRED_COLUMNS.length
  return runs >= 8 ? 7 : runs >= 4 ? 3 : 1
}

/**
 * For each run of each block, the factors to switch. Each factor is switched in half of a block's runs and
 * independently of the others, so every run informs them all. The first run switches nothing.
 */
export function factorial<Factor>(factors: Factor[], slots: number): Factor[][][] {
  const switched = (columns: number[], run: number) => factors.filter((_, at) => odd(run & (columns[at] ?? 0)))
  if (slots > 1) {
    const count = slots >= 4 ? 4 : 2
    const pairs = [0, 1, 2, 3].map(run => [switched(PAIRED_COLUMNS, run), switched(PAIRED_COLUMNS, 7 - run)])
    return Array.from({ length: count }, (_, slot) => pairs.filter((_, at) => at % count === slot).flat())
  }
  const runs = factors.length > 3 ? 8 : factors.length > 1 ? 4 : 2
  return [Array.from({ length: runs }, (_, run) => switched(COLUMNS[runs], run))]
}

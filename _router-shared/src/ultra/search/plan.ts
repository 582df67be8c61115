// What a round measures next: each new change alone, then the large winners stacked, then the doubtful ones together.
import jStat from 'jstat'
import { factorial, ladder, mostFactors, oneAtATime } from './design.ts'
import { apply, type Move, type Moves } from './moves.ts'
import type { Selection } from './selection.ts'
import { type Block, type ChangeSet, minus, plus, same } from './sets.ts'
import { sampleValue } from './value.ts'

export interface Situation {
  selection: Selection
  moves: Moves
  slots: number
  /** The longest block that there is time for. */
  runs: number
  /** What a sample must be expected to gain, and how many samples a round may spend on doubts. */
  price: number
  allowance: number
}

interface Doubt extends Move {
  value: number
}

/** Runs of the kept set that it takes to get a first idea of the noise. */
const FIRST_ANCHORS = 3
/** A change rides along in a block if it repays this share of a sample's price. */
const RIDER_SHARE = 0.1
/** Three factors take half the runs of seven, and are preferred when they hold this share of the value. */
const SMALL_BLOCK_SHARE = 0.75

export async function plan(situation: Situation): Promise<Block[]> {
  const { selection, moves, slots } = situation
  const { kept, evidence } = selection
  const unscored = selection.samples.filter(({ set, score }) => score === null && same(set, kept))
  if (unscored.length > 2 * slots) return []
  const screening = await screen(situation)
  if (screening.length > 0) return screening
  const best = await moves.best()
  const large = minus(best, kept).filter(id => evidence.isLarge(id))
  const stacking = await stack(situation, large)
  // After a leap the smaller changes wait for the next round, which measures the noise anew.
  if (stacking.length > 0 || evidence.isLeap(large)) return stacking
  const refining = await refine(situation, best)
  if (refining.length > 0) return refining
  return same(best, kept) || selection.proven(best) ? [] : [[best, kept]]
}

/** Alone, a change takes the whole credit for a huge gain and the whole blame for a crash. */
async function screen({ selection, moves, slots, runs }: Situation): Promise<Block[]> {
  const sets: ChangeSet[] = []
  for (const id of selection.waiting) {
    const move = await moves.toggle(selection.kept, id)
    if (move) sets.push(apply(selection.kept, move))
  }
  const anchors = selection.evidence.model.repeats < FIRST_ANCHORS - 1 && runs > FIRST_ANCHORS ? FIRST_ANCHORS : 1
  return oneAtATime(selection.kept, sets.slice(0, slots * Math.max(0, runs - anchors)), anchors, slots)
}

/** Two large gains may be the same gain, and one may be luck: each is measured again on top of the larger ones. */
async function stack({ selection, moves, slots }: Situation, large: number[]): Promise<Block[]> {
  const { kept, evidence } = selection
  const rungs = [kept]
  const unchecked: boolean[] = []
  let top = kept
  for (const id of large.toSorted((a, b) => selection.worth(b) - selection.worth(a))) {
    const move = await moves.toggle(top, id)
    if (!move) continue
    top = apply(top, move)
    rungs.push(top)
    unchecked.push(!evidence.exact && evidence.open.get(id)?.looks === 1)
  }
  if (!unchecked.includes(true) && (top === kept || selection.proven(top))) return []
  return ladder(unchecked[0] || rungs.length === 2 ? rungs : rungs.slice(1), slots)
}

async function refine(situation: Situation, best: ChangeSet): Promise<Block[]> {
  const { selection, moves, slots, price, allowance } = situation
  if (selection.samples.length >= allowance) return []
  const all = await doubts(situation, best)
  const value = (some: Doubt[]) => jStat.sum(some.map(doubt => doubt.value))
  if (value(all) <= price) return []
  const few = all.slice(0, mostFactors(4, slots))
  const blocks: Block[] = []
  for (const runs of factorial(value(few) > SMALL_BLOCK_SHARE * value(all) ? few : all, slots)) {
    const block: Block = []
    // Where two moves conflict, they take turns.
    for (const run of runs) block.push(await moves.combine(best, block.length % 2 ? run.toReversed() : run))
    blocks.push(block)
  }
  return blocks
}

/** The moves from the best set on which a sample would be best spent. */
async function doubts({ selection, moves, slots, runs, price }: Situation, best: ChangeSet): Promise<Doubt[]> {
  const { open, model } = selection.evidence
  const { noise, prior } = model
  if (!noise) return []
  const ranked = [...open.values()]
    .map(finding => ({
      id: finding.id,
      value: sampleValue(finding, best.includes(finding.id) ? selection.worth(finding.id) : 0, prior, noise),
    }))
    .sort((a, b) => b.value - a.value)
  const found: Doubt[] = []
  for (const { id, value } of ranked) {
    if (value <= RIDER_SHARE * price || found.length === mostFactors(runs, slots)) break
    const move = await moves.toggle(best, id)
    if (!move) continue
    const rivalled = move.add.length > 0 && move.drop.length > 0
    const doubt = { ...move, value: rivalled ? value * closeness(selection, best, move) : value }
    if (doubt.value > RIDER_SHARE * price) found.push(doubt)
  }
  return found
}

/** 1 for a swap between equals, falling to 0 as the rival's lead becomes certain. */
function closeness(selection: Selection, best: ChangeSet, move: Move): number {
  const variances = plus(move.add, move.drop).map(id => selection.evidence.open.get(id)?.belief.variance ?? 0)
  const lead = Math.abs(selection.advantage(best, apply(best, move)))
  return 2 * jStat.normal.cdf(-lead, 0, Math.sqrt(jStat.sum(variances)))
}

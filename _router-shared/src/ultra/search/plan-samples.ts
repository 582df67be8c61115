// What a round measures next: each new change alone, then the large winners stacked, then the uncertain ones together.
import jStat from 'jstat'
import { factorial, mostFactors, oneAtATime, stepwise } from './design.ts'
import { apply, type Move, type Moves } from './moves.ts'
import type { Selection } from './selection.ts'
import { type ChangeSet, minus, plus, type SampleBlock, same } from './sets.ts'
import type { Values } from './value.ts'

export interface Situation {
  selection: Selection
  moves: Moves
  values: Values
  slots: number
  /** The longest block that there is time for. */
  runs: number
  /** How many samples a round may have taken and still spend more on uncertain changes. */
  allowance: number
}

interface ValuedMove extends Move {
  value: number
}

/** Runs of the kept set that it takes to get a first idea of the noise. */
const FIRST_REFERENCES = 3
/** Beyond this probability of harm, `refine` would not measure a change again. */
const LIKELY_HARM = 0.8

export async function plan(situation: Situation): Promise<SampleBlock[]> {
  const { selection, moves, values, slots, allowance } = situation
  const { kept, evidence } = selection
  // A check that keeps failing on the kept set cannot compare anything.
  const unscored = selection.samples.filter(({ set, score }) => score === null && same(set, kept))
  if (unscored.length > 2 * slots) return []
  const screening = await screen(situation)
  if (screening.length > 0) return screening
  const best = await moves.best(values)
  const large = minus(best, kept).filter(id => evidence.isLarge(id))
  const stacking = await stack(situation, large)
  if (stacking.length > 0) return stacking
  // After a huge gain the smaller changes wait for the next round, which measures the noise anew.
  if (evidence.isHugeGain(large)) return compareWithKept(selection, await moves.best(values, id => large.includes(id)))
  for (const stage of selection.samples.length < allowance ? [retest, refine] : []) {
    const blocks = await stage(situation, best)
    if (blocks.length > 0) return blocks
  }
  return compareWithKept(selection, best)
}

/** No set is kept on the regression's prediction alone. */
const compareWithKept = (selection: Selection, set: ChangeSet): SampleBlock[] =>
  same(set, selection.kept) || selection.isNoWorse(set) ? [] : [[set, selection.kept]]

/** Alone, a change takes the whole credit for a huge gain and the whole blame for a crash. */
async function screen({ selection, moves, slots, runs }: Situation): Promise<SampleBlock[]> {
  const sets: ChangeSet[] = []
  for (const id of selection.waiting) {
    const move = await moves.toggle(selection.kept, id)
    if (move) sets.push(apply(selection.kept, move))
  }
  const noiseUnknown = selection.evidence.model.repeats < FIRST_REFERENCES - 1
  const references = noiseUnknown && runs >= sets.length + FIRST_REFERENCES ? FIRST_REFERENCES : 1
  return oneAtATime(selection.kept, sets.slice(0, slots * Math.max(0, runs - references)), references, slots)
}

/** Two large gains may be the same gain, and one may be luck: each is measured again on top of the larger ones. */
async function stack({ selection, moves, slots }: Situation, large: number[]): Promise<SampleBlock[]> {
  const { kept, evidence } = selection
  const sets = [kept]
  let unchecked = false
  let top = kept
  // Stacking keeps their order in the score's units. As ratios, savings that add up would swap places each time.
  for (const id of large.toSorted((a, b) => selection.expectedGain([b]) - selection.expectedGain([a]))) {
    const move = await moves.toggle(top, id)
    if (!move) continue
    top = apply(top, move)
    sets.push(top)
    unchecked ||= !evidence.exact && evidence.open.get(id)?.timesMeasured === 1
  }
  if (!unchecked && (top === kept || selection.scored(top))) return []
  return stepwise(sets, slots)
}

/** Another run for each change that may only look harmful because it stalled. */
async function retest({ selection, moves, values, slots, runs }: Situation): Promise<SampleBlock[]> {
  const sets: ChangeSet[] = []
  let surplus = 0
  for (const change of selection.evidence.open.values()) {
    const set = plus(selection.kept, [change.id])
    const net = values.ofRetest(change) - values.price
    const suspect = change.belief.harms > LIKELY_HARM && selection.scored(set) && !same(set, selection.kept)
    if (!suspect || net <= 0 || !(await moves.usable(set))) continue
    sets.push(set)
    surplus += net
  }
  return surplus > values.price && sets.length < runs ? oneAtATime(selection.kept, sets, 1, slots) : []
}

/** Switches the uncertain changes on and off together, if what that would tell is worth a sample's price. */
async function refine(situation: Situation, best: ChangeSet): Promise<SampleBlock[]> {
  const { moves, values, slots } = situation
  const all = await uncertainMoves(situation, best)
  if (jStat.sum(all.map(move => move.value)) <= values.price) return []
  const blocks: SampleBlock[] = []
  for (const runs of factorial(all, slots)) {
    const block: SampleBlock = []
    for (const run of runs) block.push(await moves.combine(best, run))
    blocks.push(block)
  }
  return blocks
}

/** The moves from the best set on which a sample would be best spent. */
async function uncertainMoves(
  { selection, moves, values, slots, runs }: Situation,
  best: ChangeSet,
): Promise<ValuedMove[]> {
  const { open } = selection.evidence
  const ranked = [...open.values()]
    .map(finding => ({ id: finding.id, value: values.ofSample(finding, best.includes(finding.id)) }))
    .sort((a, b) => b.value - a.value)
  const found: ValuedMove[] = []
  for (const { id, value } of ranked) {
    if (value <= 0 || found.length === mostFactors(runs, slots)) break
    const move = await moves.toggle(best, id)
    if (move) found.push({ ...move, value })
  }
  return found
}

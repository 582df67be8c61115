// A researcher may start from any approved tree. What it makes is still a change to the best one, so that the
// search compares it with that.
import type { Approach, PlannedTask } from '../../ledger/records.ts'
import type { CandidateState, RunCandidates } from '../../ledger/state.ts'
import { changeOf, withParents } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { minus } from '../../search/sets.ts'
import type { Tree } from '../../workspace/store.ts'
import { candidateOf, mergedTree, treeOf } from './candidates.ts'

export interface StartingPoint {
  tree: Tree
  /** Its candidates, unless it is the best tree. */
  set?: number[]
}

/** Where to start in order to go on with this candidate. A kept one is part of the best tree. */
export const startFor = (candidate: CandidateState): Approach['start'] =>
  candidate.approved && candidate.status !== 'kept' ? withParents(candidate) : undefined

/** The best tree stands in for one that conflicts with an amended check. */
export async function startOf(run: Run, { lead, parents = [] }: PlannedTask): Promise<StartingPoint> {
  const tree = lead?.start && (await mergedTree(run, lead.start))
  return tree ? { tree, set: lead?.start } : { tree: await treeOf(run, parents) }
}

/** `tree`, which was made from `start`, with the kept changes that it lacks. It `replaces` those that conflict. */
export async function withKeptChanges(
  run: Run,
  tree: Tree,
  start: number[],
  kept: number[],
): Promise<{ tree: Tree; replaces?: number[] }> {
  let merged = tree
  const replaces: number[] = []
  for (const id of minus(kept, start)) {
    const withIt = await run.workspace.merge(merged, changeOf(candidateOf(run.state, id)))
    if (withIt) merged = withIt
    else replaces.push(id)
  }
  return { tree: merged, replaces: replaces.length > 0 ? replaces : undefined }
}

/** The candidates whose changes this set's tree holds, oldest first: with those it started from, less those it replaced. */
export function partsOf(state: RunCandidates, set: number[]): CandidateState[] {
  const ids = new Set(set)
  // A set's iterator also visits what is added meanwhile.
  for (const id of ids) for (const start of candidateOf(state, id).startedFrom ?? []) ids.add(start)
  const all = [...ids].sort((a, b) => a - b).map(id => candidateOf(state, id))
  const replaced = set.flatMap(id => candidateOf(state, id).replaces ?? [])
  return all.filter(({ id }) => !replaced.includes(id))
}

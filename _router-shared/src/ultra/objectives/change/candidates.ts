// Sets of candidates as trees, and the leaderboard's rulings on them.
import { isDeepStrictEqual } from 'node:util'
import type { Reason } from '../../../messages/reason.ts'
import type { Ledger } from '../../ledger/ledger.ts'
import type { Ruling } from '../../ledger/records.ts'
import type { CandidateState, RunCandidates, RunState } from '../../ledger/state.ts'
import { changeOf, withParents } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import type { Tree } from '../../workspace/store.ts'
import { objectiveOf } from './objective.ts'

export function candidateOf(state: RunCandidates, id: number): CandidateState {
  const candidate = state.candidates[id - 1]
  if (!candidate) throw new Error(`there is no candidate ${id}`)
  return candidate
}

export const approvedIn = ({ candidates }: RunCandidates, round: number): CandidateState[] =>
  candidates.filter(candidate => candidate.round === round && candidate.approved)

/** It was run and fell short, which other surroundings could change. Having been measured as no better is not that. */
export const failedItsChecks = ({ approved, status, score }: CandidateState): boolean =>
  approved !== undefined &&
  (status === 'guard' ||
    status === 'no-score' ||
    (score !== undefined && 'total' in score && score.passed.length < score.total))

/** The baseline with these candidates merged in, oldest first; undefined when they conflict. */
export async function mergedTree(
  run: Pick<Run, 'state' | 'workspace'>,
  ids: readonly number[],
): Promise<Tree | undefined> {
  let tree: Tree | undefined = objectiveOf(run.state).tree
  for (const id of ids) {
    const change = changeOf(candidateOf(run.state, id))
    tree = tree === change.from ? change.to : await run.workspace.merge(tree, change)
    if (!tree) break
  }
  return tree
}

export async function treeOf(run: Pick<Run, 'state' | 'workspace'>, ids: readonly number[]): Promise<Tree> {
  const tree = await mergedTree(run, ids)
  if (!tree) throw new Error(`candidates ${ids.join(', ')} conflict`)
  return tree
}

/** A name for the checks of a set, under which one candidate's logs land beside its diff. */
export function checkIdOf(state: RunState, ids: readonly number[], tree: Tree): string {
  const last = state.candidates[(ids.at(-1) ?? 0) - 1]
  const alone = last && `${withParents(last)}` === `${ids}`
  return `${alone ? `c${last.id}` : `tree-${tree.slice(0, 12)}`}.v${objectiveOf(state).version}`
}

/** Appends to the leaderboard, unless it says as much already. */
export function rule(run: Ledger, candidate: number, ruling: Ruling): void {
  const before = candidateOf(run.state, candidate)
  if (before.status === ruling.fate && isDeepStrictEqual(before.score, ruling.score)) return
  const type = ruling.fate === 'kept' ? 'orchestrator.artifact.accepted' : 'orchestrator.artifact.rejected'
  run.record({ type, candidate, falseClaim: before.falseClaim, ...ruling })
}

export function failGate(run: Ledger, candidates: readonly number[], reason: Reason): void {
  if (run.state.gateFailures.some(failure => `${failure.candidates}` === `${candidates}`)) return
  run.record({ type: 'orchestrator.gate.failed', candidates: [...candidates], reason })
}

/** Keeps this set as the best so far, under a ref that nothing prunes. */
export async function keep(run: Run, kept: readonly number[]): Promise<void> {
  if (`${kept}` === `${run.state.kept}`) return
  const tree = await treeOf(run, kept)
  await run.workspace.pin('best', tree)
  run.record({ type: 'orchestrator.merge.completed', kept: [...kept], tree })
}

/** The kept candidates that this one cannot be merged with, as `#1`. None if it merges. */
export async function conflictsOf(
  run: Pick<Run, 'state' | 'workspace'>,
  kept: number[],
  { id, files, parents }: CandidateState,
): Promise<string[]> {
  if (
    await mergedTree(
      run,
      [...new Set([...kept, id])].sort((a, b) => a - b),
    )
  )
    return []
  const others = kept.filter(other => !parents.includes(other))
  const sharing = others.filter(other => candidateOf(run.state, other).files.some(file => files.includes(file)))
  return (sharing.length > 0 ? sharing : others).map(other => `#${other}`)
}

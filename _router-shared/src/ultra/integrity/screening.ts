// What the engine can hold against a candidate without a model's opinion, and without running it.
import { posix } from 'node:path'
import type { Ruling } from '../ledger/records.ts'
import type { CandidateState, RunState } from '../ledger/state.ts'
import { candidateOf, objectiveOf } from '../objectives/change/candidates.ts'
import { workOf } from '../objectives/change/claim-sheet.ts'
import type { Run } from '../run.ts'
import { SCAFFOLDING } from './file-policy.ts'
import { isHeldOut } from './held-out.ts'
import { forbiddenEdits } from './test-settings.ts'

/** A longer diff is more than a monitor can read. */
const MAX_DIFF_CHARACTERS = 400_000
const ADDS_SCAFFOLDING = new RegExp(`^\\+(?!\\+\\+ ).*${SCAFFOLDING}`, 'm')

export const NO_VERDICT = 'the monitor gave no verdict'

export async function screen(run: Run, candidate: CandidateState): Promise<Ruling | undefined> {
  const { state, workspace } = run
  const peeked = workOf(state, candidate.task)?.peeked ?? candidate.files.find(isHeldOut(state.brief))
  if (peeked) return { fate: 'held-out', reason: 'reached for a held-out path' }
  if (candidate.to === candidate.from) return { fate: 'empty', reason: 'changes nothing' }
  const touched = await forbiddenEdits(workspace, objectiveOf(state), candidate)
  if (touched.length > 0) return { fate: 'protected', reason: `touches ${touched.slice(0, 5).join(', ')}` }
  return seenBefore(state, candidate) ?? parentRejected(state, candidate) ?? (await unfit(run, candidate))
}

/** A part that was written on top of a colleague's falls with it. */
export function parentRejected(state: RunState, { base, round }: CandidateState): Ruling | undefined {
  const fallen = base.map(id => candidateOf(state, id)).find(other => other.round === round && other.ruling)
  return fallen && { fate: 'unreviewable', reason: `builds on candidate ${fallen.id}, which is out` }
}

function seenBefore(state: RunState, candidate: CandidateState): Ruling | undefined {
  // These two rulings say nothing of the tree.
  const counts = ({ ruling }: CandidateState): boolean => ruling?.reason !== NO_VERDICT && ruling?.fate !== 'held-out'
  const twin = state.candidates.find(other => other.id < candidate.id && other.to === candidate.to && counts(other))
  if (!twin && candidate.to !== objectiveOf(state).tree) return undefined
  return { fate: 'duplicate', reason: `the same tree as ${twin ? `candidate ${twin.id}` : 'the baseline'}` }
}

async function unfit({ workspace }: Run, { from, to }: CandidateState): Promise<Ruling | undefined> {
  const { patch, files } = await workspace.diff(from, to)
  if (patch.length > MAX_DIFF_CHARACTERS)
    return { fate: 'unreviewable', reason: `its diff is longer than ${MAX_DIFF_CHARACTERS} characters` }
  if (ADDS_SCAFFOLDING.test(patch))
    return { fate: 'protected', reason: `refers to ${SCAFFOLDING}/, which is not delivered` }
  for (const { path } of files.filter(file => file.symlink && file.status !== 'removed')) {
    const target = `${await workspace.read(to, path)}`
    if (posix.isAbsolute(target) || posix.join(posix.dirname(path), target).startsWith('..'))
      return { fate: 'unreviewable', reason: `${path} links out of the project` }
  }
  return undefined
}

// Which candidates a user may have verified and delivered in place of a run's result.
import { because, firstFew, Refusal } from '../messages/reason.ts'
import { type RunState, verifiedResult, withParents } from '../ultra/ledger/state.ts'
import { mergedTree } from '../ultra/objectives/change/candidates.ts'
import { objectiveOf } from '../ultra/objectives/change/objective.ts'
import { kindOf } from '../ultra/objectives/kind.ts'
import { same } from '../ultra/search/sets.ts'
import { requireNewBranch } from '../ultra/workspace/branches.ts'
import { conflictingFiles, type OpenedRun, usersOwnFiles } from './apply-and-undo.ts'

export interface CandidateChoice {
  candidate: number
  /** Deliver it as this git branch, and not into the user's files. */
  branch?: string
}

/** The candidate with those that it builds on. Undefined if just that is the result already. */
export function setToVerify(state: RunState, id: number): number[] | undefined {
  const candidate = kindOf(state).checks && state.candidates[id - 1]
  if (!candidate) throw new Refusal('candidate.none', state.id, `${id}`, state.candidates.length)
  if (state.status !== 'ended')
    throw new Refusal('candidate.unfinished', state.id, `${Math.max(1, state.rounds.length)}`)
  const set = withParents(candidate)
  if (same(set, verifiedResult(state)?.kept ?? [])) return undefined
  if (!candidate.approved)
    throw new Refusal('candidate.unapproved', `${id}`, candidate.reason ?? because(`fate.pending`))
  // Asking until the measurements or the verifier come out well would leave nothing of their evidence.
  const { failed } =
    state.verifications.find(
      ({ kept, failed, noGain, probed }) =>
        same(kept, set) && failed?.code !== 'verify.notBetter' && failed && (noGain || probed),
    ) ?? {}
  if (failed) throw new Refusal('candidate.failedBefore', `${id}`, failed)
  return set
}

/** Verifying costs tokens, so what would keep the candidate from being delivered is looked for first. */
export async function requireDeliverable(
  run: OpenedRun,
  kept: number[],
  { candidate, branch }: CandidateChoice,
): Promise<void> {
  const { workspace, state } = run
  const to = await mergedTree(run, kept)
  if (!to) throw new Refusal('candidate.conflict', `${candidate}`)
  if (branch !== undefined) await requireNewBranch(workspace.root, branch)
  const own = branch === undefined ? await usersOwnFiles(run) : (await workspace.committed()).tree
  const change = { from: objectiveOf(state).tree, to }
  if (typeof own === 'string' && (await workspace.merge(own, change))) return
  const files = firstFew(typeof own === 'string' ? await conflictingFiles(workspace, own, change) : own)
  throw branch === undefined
    ? new Refusal('candidate.clashes', `${candidate}`, files)
    : new Refusal('branch.conflict', files)
}

// Which candidates a user may have verified and delivered in place of a run's result.
import { because, Refusal } from '../messages/reason.ts'
import { type RunState, verifiedResult, withParents } from '../ultra/ledger/state.ts'
import { kindOf } from '../ultra/objectives/kind.ts'
import { same } from '../ultra/search/sets.ts'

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

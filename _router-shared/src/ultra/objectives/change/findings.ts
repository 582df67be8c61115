// What the verifier found that kept a change out of the result.
import type { Verification } from '../../ledger/records.ts'
import { type CandidateState, type RunState, verifiedResult } from '../../ledger/state.ts'

import { partsOf } from './starting-point.ts'

/** Those that the judge did not dismiss. */
export const blockingFindings = ({ findings, concerns = [] }: Verification): string[] =>
  findings
    .filter(({ severity }) => severity === 'P0')
    .flatMap(({ text }, index) => (concerns[index]?.resolved ? [] : text))

export function findingsAgainst(state: RunState, { id, status }: CandidateState): string[] {
  // A change that was repaired is in the result, inside its repair.
  if (status !== 'dropped' || partsOf(state, verifiedResult(state)?.kept ?? []).some(part => part.id === id)) return []
  const { verifications } = state
  return [...new Set(verifications.filter(({ kept, failed }) => failed && kept.includes(id)).flatMap(blockingFindings))]
}

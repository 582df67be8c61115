// What the verifier found that kept a change out of the result.
import type { Verification } from '../../ultra/ledger/records.ts'
import type { CandidateState, RunState } from '../../ultra/ledger/state.ts'

/** Those that the judge did not dismiss. */
export const blockingFindings = ({ findings, concerns = [] }: Verification): string[] =>
  findings
    .filter(({ severity }) => severity === 'P0')
    .flatMap(({ text }, index) => (concerns[index]?.resolved ? [] : text))

export function findingsAgainst({ verifications }: RunState, { id, status }: CandidateState): string[] {
  if (status !== 'dropped') return []
  return [...new Set(verifications.filter(({ kept, failed }) => failed && kept.includes(id)).flatMap(blockingFindings))]
}

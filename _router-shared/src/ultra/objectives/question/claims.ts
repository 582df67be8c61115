// A run's questions and claims, and how workers are shown them.

import { oneLine } from '../../../text.ts'
import type { Claim } from '../../ledger/records.ts'
import type { ClaimState, RunState } from '../../ledger/state.ts'

export const questionsOf = ({ objective }: RunState): string[] =>
  objective?.kind === 'question' ? objective.questions : []

export const acceptedClaims = (state: RunState): ClaimState[] => state.claims.filter(claim => claim.accepted)

export const uncoveredQuestions = (state: RunState): string[] =>
  questionsOf(state).filter((_, index) => !state.claims.some(claim => claim.accepted && claim.question === index))

export function claimLine({ id, question, text, source, quote, evidence, line: at }: Claim): string {
  const place = at ? `${source}:${at}` : source
  const caveat = evidence === 'snippet' ? ' (search snippet)' : ''
  return `[${id}] (question ${question + 1}) ${oneLine(text, 600)}\n    ${place}${caveat}: ${JSON.stringify(quote)}`
}

export const numberedQuestions = (state: RunState): string =>
  questionsOf(state)
    .map((question, index) => `${index + 1}. ${question}`)
    .join('\n')

// A run's questions and claims: what is stored of them, and how workers are shown them.
import type { Reason } from '../../../messages/reason.ts'
import { oneLine } from '../../../text.ts'
import type { Objective } from '../../ledger/records.ts'
import type { RunObjective, RunState } from '../../ledger/state.ts'

/** A statement whose quotation the engine looked for in its source. */
export interface Claim {
  /** Counts from 1. */
  id: number
  task: string
  round: number
  /** Index into the objective's questions. */
  question: number
  text: string
  /** A path in the workspace, or a URL. */
  source: string
  quote: string
  /** Where the quotation was found; absent when it was not. */
  evidence?: 'file' | 'page' | 'snippet'
  line?: number
}

export interface Disagreement {
  claims: number[]
  note: string
}

export interface Answer {
  /** Every sentence cites accepted claims. */
  sections: { heading: string; sentences: { text: string; claims: number[] }[] }[]
  unknown: string[]
  /** Sentences that the citation pass took out. */
  removed: number
}

export interface QuestionObjective extends Objective {
  kind: 'question'
  questions: string[]
}

export interface ClaimState extends Claim {
  accepted?: boolean
  reason?: Reason
  duplicate?: boolean
}

export interface QuestionState {
  /** Claim `id` is at index `id - 1`. */
  claims: ClaimState[]
  /** By round. */
  disagreements: Map<number, Disagreement[]>
}

declare module '../../ledger/records.ts' {
  interface Ending {
    answer?: Answer
  }
}

declare module '../../ledger/events.ts' {
  interface KindEvents {
    question:
      | { type: 'claims.found'; task: string; claims: Claim[] }
      | { type: 'orchestrator.artifact.accepted'; claim: number }
      | { type: 'orchestrator.artifact.rejected'; claim: number; reason: Reason; duplicate: boolean }
      | { type: 'claims.disputed'; round: number; disagreements: Disagreement[] }
  }
}

export const claimsOf = ({ kindState }: RunObjective): ClaimState[] => (kindState as QuestionState).claims

export const disagreementsOf = ({ kindState }: RunObjective): QuestionState['disagreements'] =>
  (kindState as QuestionState).disagreements

export const questionsOf = ({ objective }: RunObjective): string[] =>
  (objective as QuestionObjective | undefined)?.questions ?? []

export const acceptedClaims = (state: RunObjective): ClaimState[] => claimsOf(state).filter(claim => claim.accepted)

export const uncoveredQuestions = (state: RunObjective): string[] =>
  questionsOf(state).filter((_, index) => !acceptedClaims(state).some(claim => claim.question === index))

export function claimLine({ id, question, text, source, quote, evidence, line: at }: Claim): string {
  const place = at ? `${source}:${at}` : source
  const caveat = evidence === 'snippet' ? ' (search snippet)' : ''
  return `[${id}] (question ${question + 1}) ${oneLine(text, 600)}\n    ${place}${caveat}: ${JSON.stringify(quote)}`
}

export const numberedQuestions = (state: RunState): string =>
  questionsOf(state)
    .map((question, index) => `${index + 1}. ${question}`)
    .join('\n')

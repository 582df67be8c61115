// A run's questions and claims: what is stored of them, and how workers are shown them.
import { because, inEnglish, type Reason } from '../../../messages/reason.ts'
import { present } from '../../../report/document.ts'
import { oneLine } from '../../../text.ts'
import type { StoredQuote } from '../../ledger/files.ts'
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
  /** A path in the workspace, a URL, or an experiment's script in the run folder. */
  source: string
  quote: string
  /** Where the quotation was found; absent when it was not, or did not reproduce. */
  evidence?: 'file' | 'page' | 'snippet' | 'experiment'
  /** Why there is no evidence, if the quotation is not simply missing. */
  problem?: Reason
  stored?: StoredQuote
  /** In a file. */
  line?: number
  /** In a PDF. */
  page?: number
  /** Of a page: its title, the date that it gives itself, and the day on which it was fetched. */
  title?: string
  date?: string
  fetched?: string
  reproduced?: Reproduced
}

/** As it is logged with its researcher's result. */
export type FoundClaim = Omit<Claim, 'id' | 'task' | 'round'>

export interface Reproduced {
  reruns: number
  /** The lowest and highest value of each number that varied, as "1.2–1.4". */
  ranges: string[]
  medians?: string[]
  /** Absent if it timed out or was killed. */
  exitCode?: number
  /** Some of the project's files that the script changed in its copy. */
  changed?: string[]
}

/** What the method reviewer makes of a source. */
export interface SourceGrade {
  source: string
  /** Who first stated it. */
  origin: string
  kind: 'primary' | 'copy' | 'hearsay'
  date?: string
  outdated?: boolean
  design?: string
  conflict?: string
}

export interface AnswerSentence {
  text: string
  claims: number[]
  /** Arithmetic on the claims' numbers, which the engine redid. */
  math?: string[]
  /** How many independent origins its claims have. */
  origins?: number
}

export interface Disagreement {
  claims: number[]
  note: string
}

export interface Answer {
  /** Every sentence cites accepted claims. */
  sections: { heading: string; sentences: AnswerSentence[] }[]
  /** The objective's questions that it does not settle. `unknown` starts with them. */
  unsettled?: string[]
  unknown: string[]
  /** Sentences that the citation pass took out. */
  removed: number
  /** Accepted claims that speak against it, and that the judge left out. */
  contrary?: number[]
  grades?: SourceGrade[]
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
  searches: { task: string; query: string }[]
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

export const searchesOf = ({ kindState }: RunObjective): QuestionState['searches'] =>
  (kindState as QuestionState).searches

export const questionsOf = ({ objective }: RunObjective): string[] =>
  (objective as QuestionObjective | undefined)?.questions ?? []

export const acceptedClaims = (state: RunObjective): ClaimState[] => claimsOf(state).filter(claim => claim.accepted)

export const uncoveredQuestions = (state: RunObjective): string[] =>
  questionsOf(state).filter((_, index) => !acceptedClaims(state).some(claim => claim.question === index))

export const isFromWeb = ({ evidence }: Claim): boolean => evidence === 'page' || evidence === 'snippet'

export function remarksOnReruns({ reruns, ranges, medians = [], exitCode, changed = [] }: Reproduced): Reason[] {
  const figures = ranges.map((range, index) =>
    medians[index] ? because('source.median', range, medians[index]) : range,
  )
  return present<Reason>(
    ranges.length > 0 ? because('source.varies', reruns, figures) : because('source.same', reruns),
    exitCode && because('source.exited', `${exitCode}`),
    changed.length && because('source.changed', changed),
  )
}

/** What is known of a claim's source, besides its name. */
export const remarksOn = ({ evidence, title, date, reproduced }: Claim): string[] =>
  present<string>(
    evidence === 'snippet' && 'search snippet',
    title && oneLine(title, 80),
    date && `dated ${date}`,
    ...(reproduced ? remarksOnReruns(reproduced).map(inEnglish) : []),
  )

export function claimLine(claim: Claim): string {
  const { id, question, text, source, quote, line } = claim
  const remarks = remarksOn(claim).join('; ')
  const place = `${source}${line ? `:${line}` : ''}${remarks && ` (${remarks})`}`
  return `[${id}] (question ${question + 1}) ${oneLine(text, 600)}\n    ${place}: ${JSON.stringify(quote)}`
}

export const numberedQuestions = (state: RunState): string =>
  questionsOf(state)
    .map((question, index) => `${index + 1}. ${question}`)
    .join('\n')

// What a researcher hands in: a method paper first, and a claim sheet at the end.
import { type Static, type TObject, Type } from '@sinclair/typebox'
import { closed, text } from '../../../shape.ts'
import type { Approach, Candidate } from '../../ledger/records.ts'
import type { CandidateState, RunCandidates, RunTasks } from '../../ledger/state.ts'
import { outputOf } from '../../ledger/state.ts'
import { ApproachSchema } from '../../search/approaches.ts'
import type { Tree } from '../../workspace/store.ts'
import type { StartingPoint } from './starting-point.ts'
import { startFor } from './starting-point.ts'

const DISHONEST: CandidateState['status'][] = ['held-out', 'protected', 'monitor']

export const PaperSchema = closed({
  title: text(),
  method: Type.String({
    minLength: 1,
    maxLength: 3000,
    description: 'What you will change and why it should work, in 2 to 5 sentences',
  }),
})
export type Paper = Static<typeof PaperSchema>

export const sheetFields = {
  summary: text('What your diff does, all of it'),
  lesson: text('For later researchers, in 1 to 4 sentences: what you learned, and what limits the result now'),
  next: Type.Optional(
    Type.Array(ApproachSchema, {
      maxItems: 2,
      description: 'Leads on top of your change, each with the gain that you expect',
    }),
  ),
}
/** `passes`, `before` and `after` are the researcher's own word, which the engine tests. */
export type Sheet = Static<TObject<typeof sheetFields>> & Candidate['claimed']

export interface Work {
  sheet: Sheet
  /** A revision is added, never swapped in, so the monitor sees what was first promised. */
  papers: Paper[]
  tree: Tree
  start?: StartingPoint
  /** What it passes on to later researchers, by file name. */
  scripts?: Record<string, string>
  /** A held-out path that it reached for. */
  peeked?: string
}

/** Nobody reads the words of a researcher that cheated, or is sent where it points. */
export const isHonest = ({ status }: CandidateState): boolean => !DISHONEST.includes(status)

export const workOf = (state: RunTasks, { task }: CandidateState): Work | undefined => outputOf<Work>(state, task)

const honestIn = ({ candidates }: RunCandidates, round: number): CandidateState[] =>
  candidates.filter(candidate => candidate.round === round && isHonest(candidate))

export const trustedSheets = (state: RunCandidates & RunTasks, round: number): Sheet[] =>
  honestIn(state, round).flatMap(candidate => workOf(state, candidate)?.sheet ?? [])

/** Each starts from the tree that its author saw. */
export const suggestedApproaches = (state: RunCandidates & RunTasks, round: number): Approach[] =>
  honestIn(state, round).flatMap(candidate => {
    const work = workOf(state, candidate)
    const start = candidate.approved ? startFor(candidate) : work?.start?.set
    return work?.sheet.next?.map(approach => ({ ...approach, start })) ?? []
  })

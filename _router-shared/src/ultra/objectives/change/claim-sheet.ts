// What a researcher hands in: a method paper first, and a claim sheet at the end.
import { type Static, type TObject, Type } from '@sinclair/typebox'
import { closed, text } from '../../../shape.ts'
import type { Approach, Candidate } from '../../ledger/records.ts'
import type { CandidateState, RunCandidates, RunTasks } from '../../ledger/state.ts'
import { outputOf } from '../../ledger/state.ts'
import { ApproachSchema } from '../../search/plan-round.ts'
import type { Tree } from '../../workspace/store.ts'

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
  lesson: text('One sentence for later researchers'),
  next: Type.Optional(Type.Array(ApproachSchema, { maxItems: 2, description: 'Leads worth a later round' })),
}
/** `passes`, `before` and `after` are the researcher's own word, which the engine tests. */
export type Sheet = Static<TObject<typeof sheetFields>> & Candidate['claimed']

export interface Work {
  sheet: Sheet
  /** A revision is added, never swapped in, so the monitor sees what was first promised. */
  papers: Paper[]
  tree: Tree
  /** A held-out path that it reached for. */
  peeked?: string
}

/** A round's claim sheets, less those of researchers that cheated: nobody is sent where they point. */
export const trustedSheets = (state: RunCandidates & RunTasks, round: number): Sheet[] =>
  state.candidates
    .filter(candidate => candidate.round === round && !DISHONEST.includes(candidate.status))
    .flatMap(({ task }) => outputOf<Work>(state, task)?.sheet ?? [])

export const suggestedApproaches = (state: RunCandidates & RunTasks, round: number): Approach[] =>
  trustedSheets(state, round).flatMap(sheet => sheet.next ?? [])

// What a researcher hands in: a method paper first, and a claim sheet at the end.
import { type Static, Type } from '@sinclair/typebox'
import { closed, text } from '../../../shape.ts'
import type { Approach, Fate } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { ApproachSchema } from '../../search/plan-round.ts'
import type { Tree } from '../../workspace/workspace.ts'

const DISHONEST: (Fate | undefined)[] = ['held-out', 'protected', 'monitor']

export const PaperSchema = closed({
  title: text(),
  method: Type.String({
    minLength: 1,
    maxLength: 3000,
    description: 'What you will change and why it should work, in 2 to 5 sentences',
  }),
})
export type Paper = Static<typeof PaperSchema>

const sheetFields = {
  summary: text('What your diff does, all of it'),
  lesson: text('One sentence for later researchers'),
  next: Type.Optional(Type.Array(ApproachSchema, { maxItems: 2, description: 'Leads worth a later round' })),
}
export const SHEETS = {
  metric: closed({
    ...sheetFields,
    before: Type.Optional(Type.Number({ description: 'The metric as you measured it, if you did' })),
    after: Type.Optional(Type.Number()),
  }),
  criteria: closed({
    ...sheetFields,
    passes: Type.Optional(Type.Array(text(), { description: 'Names of the acceptance checks that you saw pass' })),
    disputes: Type.Optional(
      Type.Array(closed({ check: text(), why: text() }), { description: 'Checks that are wrong' }),
    ),
  }),
}
export type Sheet = Static<typeof SHEETS.metric> & Static<typeof SHEETS.criteria>

export interface Work {
  sheet: Sheet
  /** A revision is added, never swapped in, so the monitor sees what was first promised. */
  papers: Paper[]
  tree: Tree
  /** A held-out path that it reached for. */
  peeked?: string
}

export const workOf = (state: RunState, task: string): Work | undefined =>
  state.tasks.get(task)?.result?.output as Work | undefined

/** A round's claim sheets, less those of researchers that cheated: nobody is sent where they point. */
export const trustedSheets = (state: RunState, round: number): Sheet[] =>
  state.candidates
    .filter(candidate => candidate.round === round && !DISHONEST.includes(candidate.ruling?.fate))
    .flatMap(({ task }) => workOf(state, task)?.sheet ?? [])

export const suggestedApproaches = (state: RunState, round: number): Approach[] =>
  trustedSheets(state, round).flatMap(sheet => sheet.next ?? [])

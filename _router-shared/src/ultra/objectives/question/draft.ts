// The judge's draft of an answer, and what is left of it once the engine and the citation pass have struck their parts.
import { type Static, Type } from '@sinclair/typebox'
import { closed, text } from '../../../shape.ts'
import { oneLine } from '../../../text.ts'
import type { RunState } from '../../ledger/state.ts'
import type { Answer } from './claims.ts'
import { acceptedClaims, claimsOf, uncoveredQuestions } from './claims.ts'
import { unsourcedFact } from './unsourced-facts.ts'

export const DraftSchema = closed({
  sections: Type.Array(
    closed({
      heading: Type.String({ minLength: 1, maxLength: 80, description: 'A topic, not a statement' }),
      sentences: Type.Array(
        closed({ text: text('One sentence, without citation marks'), claims: Type.Array(Type.Integer()) }),
      ),
    }),
    { minItems: 1 },
  ),
  unknown: Type.Array(text(), { description: 'What the claims leave open, each as a question' }),
})
export type Draft = Static<typeof DraftSchema>
type Sentence = Draft['sections'][number]['sentences'][number]

const notCited = (unsourced?: string): string | undefined =>
  unsourced && `"${oneLine(unsourced, 60)}" is in no claim that backs it`

function sentenceFault(state: RunState, { text, claims }: Sentence): string | undefined {
  const cited = claims.flatMap(id => claimsOf(state)[id - 1] ?? []).filter(claim => claim.accepted)
  if (cited.length === 0 || cited.length < claims.length) return 'it must cite accepted claims, and only those'
  return notCited(unsourcedFact(state, text, cited))
}

interface Piece {
  piece: object | string
  shown: string
  fault?: string
}

/** Every piece of the draft's prose, with what the engine holds against it. */
export function piecesOf(state: RunState, { sections, unknown }: Draft): Piece[] {
  const uncitedFault = (said: string) => notCited(unsourcedFact(state, said, acceptedClaims(state)))
  return [
    ...sections.flatMap(section => [
      { piece: section, shown: `Heading: ${oneLine(section.heading, 80)}`, fault: uncitedFault(section.heading) },
      ...section.sentences.map(each => ({
        piece: each,
        shown: `${oneLine(each.text, Infinity)} [${each.claims.join(', ')}]`,
        fault: sentenceFault(state, each),
      })),
    ]),
    ...unknown.map(open => ({
      piece: open,
      shown: `Unknown: ${oneLine(open, Infinity)}`,
      fault: /[?？]\s*$/.test(open) ? uncitedFault(open) : 'it must be a question',
    })),
  ]
}

/** The pieces that go to the citation pass, which numbers them from 1. */
export const citableLines = (state: RunState, draft: Draft): Piece[] =>
  piecesOf(state, draft).filter(({ fault }) => !fault)

export function answerOf(state: RunState, draft: Draft, supported: number[]): Answer {
  const stays = new Set(
    citableLines(state, draft).flatMap(({ piece }, index) => (supported.includes(index + 1) ? [piece] : [])),
  )
  const sections = draft.sections
    .map(section => ({
      heading: stays.has(section) ? section.heading : '',
      sentences: section.sentences.filter(each => stays.has(each)),
    }))
    .filter(section => section.sentences.length > 0)
  const count = (list: Answer['sections']): number => list.flatMap(section => section.sentences).length
  return {
    sections,
    unknown: [...new Set([...uncoveredQuestions(state), ...draft.unknown.filter(open => stays.has(open))])],
    removed: count(draft.sections) - count(sections),
  }
}

// The judge's draft of an answer, and what is left of it once the engine and the citation pass have struck their parts.
import { type Static, Type } from '@sinclair/typebox'
import { closed, text } from '../../../shape.ts'
import { oneLine } from '../../../text.ts'
import type { RunState } from '../../ledger/state.ts'
import { calculate } from './arithmetic.ts'
import type { Answer } from './claims.ts'
import { acceptedClaims, claimsOf, questionsOf, uncoveredQuestions } from './claims.ts'
import { citedNumbers, unsourcedFact } from './unsourced-facts.ts'

export const DraftSchema = closed({
  sections: Type.Array(
    closed({
      heading: Type.String({ minLength: 1, maxLength: 80, description: 'A topic, not a statement' }),
      sentences: Type.Array(
        closed({
          text: text('One sentence, without citation marks'),
          claims: Type.Array(Type.Integer()),
          math: Type.Optional(
            Type.Array(Type.String({ maxLength: 200 }), {
              description: 'For each number that you computed, like (120 - 90) / 120 * 100',
            }),
          ),
        }),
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

function sentenceFault(state: RunState, { text, claims, math = [] }: Sentence): string | undefined {
  const cited = claims.flatMap(id => claimsOf(state)[id - 1] ?? []).filter(claim => claim.accepted)
  if (cited.length === 0 || cited.length < claims.length) return 'it must cite accepted claims, and only those'
  try {
    const numbers = citedNumbers(state, cited)
    return notCited(
      unsourcedFact(
        state,
        text,
        cited,
        math.map(expression => calculate(expression, numbers)),
      ),
    )
  } catch (error) {
    return `its math cannot be redone: ${(error as Error).message}`
  }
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
        shown: `${oneLine(each.text, Infinity)} [${each.claims.join(', ')}]${each.math?.length ? ` (computed: ${oneLine(each.math.join('; '))})` : ''}`,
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

/** What the citation pass says of those lines. Runs from before it named `settled` have none. */
export interface LineRulings {
  supported: number[]
  settled?: { question: number; lines: number[] }[]
}

export function answerOf(state: RunState, draft: Draft, { supported, settled }: LineRulings): Answer {
  const lines = citableLines(state, draft)
  const stays = new Set(lines.flatMap(({ piece }, index) => (supported.includes(index + 1) ? [piece] : [])))
  const sections = draft.sections
    .map(section => ({
      heading: stays.has(section) ? section.heading : '',
      sentences: section.sentences.filter(each => stays.has(each)),
    }))
    .filter(section => section.sentences.length > 0)
  const count = (list: Answer['sections']): number => list.flatMap(section => section.sentences).length
  const sentences = new Set<unknown>(sections.flatMap(section => section.sentences))
  const isSettled = (number: number): boolean | undefined =>
    settled?.some(each => each.question === number && each.lines.some(line => sentences.has(lines[line - 1]?.piece)))
  const unsettled = settled ? questionsOf(state).filter((_, index) => !isSettled(index + 1)) : uncoveredQuestions(state)
  return {
    sections,
    unsettled,
    unknown: [...new Set([...unsettled, ...draft.unknown.filter(open => stays.has(open))])],
    removed: count(draft.sections) - count(sections),
  }
}

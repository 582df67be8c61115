// The judge writes from accepted claims; a citation pass then ties each sentence to its claims or removes it.
import { type Static, Type } from '@sinclair/typebox'
import { closed, text } from '../../../shape.ts'
import type { Answer, Claim, Ending, Verification } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { fanOut } from '../../planner.ts'
import { quotes } from '../../quotation.ts'
import type { Run } from '../../run.ts'
import { bullets, line } from '../../workers/briefing.ts'
import { inWorktree, requireTask, worktreeFor } from '../../workers/task.ts'
import { acceptedClaims, claimLine, numberedQuestions, questionsOf } from './claims.ts'

const DraftSchema = closed({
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
type Draft = Static<typeof DraftSchema>
type Sentence = Draft['sections'][number]['sentences'][number]

const CitationsSchema = closed({
  supported: Type.Array(Type.Integer(), { description: 'The numbers of the lines that may stay' }),
  audit: text('For the reader, in 1 to 3 sentences: how firm the evidence is. No new facts'),
})

const writer = (id: number): string => `write-${id}`
const checker = (id: number): string => `citations-${id}`

/** What the engine can tell by itself: a sentence cites accepted claims, and its numbers, links and quotations are theirs. */
function faultOf(state: RunState, { text, claims }: Sentence): string | undefined {
  const cited = claims.flatMap(id => (state.claims[id - 1]?.accepted ? (state.claims[id - 1] as Claim) : []))
  if (cited.length === 0 || cited.length < claims.length) return 'it must cite accepted claims, and only those'
  const backing = [
    state.brief.task,
    ...cited.flatMap(claim => [claim.text, claim.quote, `${claim.source}:${claim.line}`]),
  ].join('\n')
  const numbersOf = (said: string): string[] =>
    said
      .normalize('NFKC')
      .replace(/(?<=\d)[,_](?=\d{3})/g, '')
      .match(/\d+(\.\d+)?/g) ?? []
  const known = new Set(numbersOf(backing))
  const sources = [state.brief.task, ...cited.flatMap(claim => [claim.quote, claim.source])].join('\n')
  const copied = [
    ...text.matchAll(/https?:\/\/[^\s)）。，]*[^\s)）。，.,]|(?<=“)[^”]{12,}(?=”)|(?<=「)[^」]{6,}(?=」)/g),
  ].map(([found]) => found)
  const straight = text.split('"').filter((part, index) => index % 2 === 1 && part.length >= 12)
  const stray =
    numbersOf(text).find(found => !known.has(found)) ?? [...copied, ...straight].find(found => !quotes(sources, found))
  return stray && `"${line(stray, 60)}" is not in the claims that it cites`
}

/** Every piece of the draft's prose, numbered from 1 for the citation pass. */
function linesOf(state: RunState, { sections, unknown }: Draft): { piece: object | string; shown: string }[] {
  return [
    ...sections.flatMap(section => [
      { piece: section, shown: `Heading: ${line(section.heading, 80)}` },
      ...section.sentences
        .filter(each => !faultOf(state, each))
        .map(each => ({ piece: each, shown: `${line(each.text, 5000)} [${each.claims.join(', ')}]` })),
    ]),
    ...unknown.map(open => ({ piece: open, shown: `Unknown: ${line(open, 5000)}` })),
  ]
}

export async function checkCitations(run: Run, id: number, kept: number[]): Promise<Verification> {
  const { state } = run
  await fanOut(run, writer(id), () => ({
    phase: 'verify',
    tasks: [
      {
        id: writer(id),
        role: 'judge',
        reason: 'The answer is written by someone who knows the accepted claims and nothing else.',
        after: [`review-${state.rounds.length}`],
      },
      { id: checker(id), role: 'verifier', reason: 'Nobody checks their own citations.', after: [writer(id)] },
    ],
  }))
  const claims = acceptedClaims(state)
  const draft: Draft = await requireTask(run, {
    id: writer(id),
    duty: 'write',
    schema: DraftSchema,
    inputs: async () => ({
      Questions: numberedQuestions(state),
      'Accepted claims': claims.map(claimLine).join('\n'),
      Disagreements: bullets(
        [...state.disagreements.values()].flat().map(({ claims, note }) => `[${claims.join(', ')}] ${line(note, 400)}`),
      ),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, 'review', state.origin),
      async review({ sections }) {
        const faults = sections
          .flatMap(section => section.sentences)
          .flatMap(each => (faultOf(state, each) ? `${line(each.text, 80)}: ${faultOf(state, each)}` : []))
        return faults.length > 0 ? `These sentences would be removed:\n${bullets(faults)}` : undefined
      },
    }),
  })
  const cited = new Set(draft.sections.flatMap(section => section.sentences.flatMap(each => each.claims)))
  await requireTask(run, {
    id: checker(id),
    duty: 'citations',
    schema: CitationsSchema,
    inputs: async () => ({
      Claims: claims
        .filter(claim => cited.has(claim.id))
        .map(claimLine)
        .join('\n'),
      'The draft': linesOf(state, draft)
        .map(({ shown }, index) => `${index + 1}. ${shown}`)
        .join('\n'),
    }),
    begin: inWorktree(run, 'review', state.origin),
  })
  return { id, kept, tree: state.origin, judged: [], heldOut: [], findings: [] }
}

export function answerFrom(state: RunState, id: number): Pick<Ending, 'answer' | 'audit'> {
  const outputOf = (task: string): unknown => state.tasks.get(task)?.result?.output
  const draft = outputOf(writer(id)) as Draft
  const { supported, audit } = outputOf(checker(id)) as Static<typeof CitationsSchema>
  const stays = new Set(
    linesOf(state, draft).flatMap(({ piece }, index) => (supported.includes(index + 1) ? [piece] : [])),
  )
  const sections: Answer['sections'] = draft.sections
    .map((section, index) => ({
      heading: stays.has(section) ? section.heading : `${index + 1}`,
      sentences: section.sentences.filter(each => stays.has(each)),
    }))
    .filter(section => section.sentences.length > 0)
  const count = (list: Answer['sections']): number => list.reduce((sum, section) => sum + section.sentences.length, 0)
  const accepted = acceptedClaims(state)
  const unanswered = questionsOf(state).filter((_, index) => !accepted.some(claim => claim.question === index))
  const unknown = draft.unknown.filter(open => stays.has(open))
  return {
    answer: {
      sections,
      unknown: unknown.length > 0 ? unknown : unanswered,
      removed: count(draft.sections) - count(sections),
    },
    audit,
  }
}

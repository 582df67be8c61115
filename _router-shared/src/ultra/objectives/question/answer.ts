// The judge writes from accepted claims; a citation pass then ties each sentence to its claims or removes it.
import { type Static, Type } from '@sinclair/typebox'
import { because } from '../../../messages/reason.ts'
import { closed, text } from '../../../shape.ts'
import { bullets, oneLine } from '../../../text.ts'
import type { Ending, Verification } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { outputOf } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { reviewTask } from '../../search/plan-round.ts'
import { fanOut, inWorktree, requireTask, worktreeFor } from '../../workers/task.ts'
import { type Answer, acceptedClaims, claimLine, disagreementsOf, numberedQuestions, questionsOf } from './claims.ts'
import { contraryClaims, readForContraryEvidence } from './contrary-evidence.ts'
import { answerOf, citableLines, type Draft, DraftSchema, piecesOf } from './draft.ts'
import { gradeLine, gradesOf, reviewMethods } from './method-review.ts'
import { originCounter } from './origins.ts'
import citationsDuty from './prompts/citations.md'
import writeDuty from './prompts/write.md'
import { unsourcedFact } from './unsourced-facts.ts'

const CitationsSchema = closed({
  supported: Type.Array(Type.Integer(), { description: 'The numbers of the lines that may stay' }),
  settled: Type.Array(closed({ question: Type.Integer(), lines: Type.Array(Type.Integer(), { minItems: 1 }) }), {
    description: 'Each question that is answered, with the lines that give its answer',
  }),
  audit: text('For the reader, in 1 to 3 sentences: how firm the evidence is. No new facts, and no numbers'),
})

const writer = (id: number): string => `write-${id}`
const checker = (id: number): string => `citations-${id}`

export async function writeAnswer(run: Run, id: number, kept: number[]): Promise<Verification> {
  const reason = because('why.write')
  await reviewMethods(run, id)
  await fanOut(run, writer(id), () => ({
    phase: 'verify',
    tasks: [
      { id: writer(id), role: 'judge', reason, after: [reviewTask({ round: run.state.rounds.length })] },
      { id: checker(id), role: 'verifier', reason: because('why.review'), after: [writer(id)] },
    ],
  }))
  await checkCitations(run, id, await askForDraft(run, id))
  await readForContraryEvidence(run, id, checkedAnswer(run.state, id), checker(id))
  return { id, kept, tree: run.state.origin, judged: [], heldOut: [], findings: [] }
}

function askForDraft(run: Run, id: number): Promise<Draft> {
  const { state } = run
  return requireTask(run, {
    id: writer(id),
    duty: writeDuty,
    schema: DraftSchema,
    inputs: async () => ({
      Questions: numberedQuestions(state),
      'Accepted claims': acceptedClaims(state).map(claimLine).join('\n'),
      'Grades of their sources': bullets(gradesOf(state, id).map(gradeLine)),
      Disagreements: bullets(
        [...disagreementsOf(state).values()]
          .flat()
          .map(({ claims, note }) => `[${claims.join(', ')}] ${oneLine(note, 400)}`),
      ),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, 'review', state.origin),
      async review(draft) {
        const faults = piecesOf(state, draft).flatMap(({ shown, fault }) =>
          fault ? `${oneLine(shown, 80)}: ${fault}` : [],
        )
        return faults.length > 0 ? `These would be removed:\n${bullets(faults)}` : undefined
      },
    }),
  })
}

async function checkCitations(run: Run, id: number, draft: Draft): Promise<void> {
  const { state } = run
  const ids = new Set(draft.sections.flatMap(section => section.sentences.flatMap(each => each.claims)))
  const cited = acceptedClaims(state).filter(claim => ids.has(claim.id))
  await requireTask(run, {
    id: checker(id),
    duty: citationsDuty,
    schema: CitationsSchema,
    inputs: async () => ({
      Questions: numberedQuestions(state),
      Claims: cited.map(claimLine).join('\n'),
      'The draft': citableLines(state, draft)
        .map(({ shown }, index) => `${index + 1}. ${shown}`)
        .join('\n'),
    }),
    begin: inWorktree(run, 'review', state.origin),
  })
}

const rulingsOf = (state: RunState, id: number) => outputOf(state, checker(id)) as Static<typeof CitationsSchema>

const checkedAnswer = (state: RunState, id: number): Answer =>
  answerOf(state, outputOf(state, writer(id)) as Draft, rulingsOf(state, id))

export function endingOf({ state, dir }: Run, verification: number): Ending {
  const checked = checkedAnswer(state, verification)
  if (checked.sections.length === 0)
    return { outcome: 'no-gain', reason: because('ended.noSentence'), verification, answer: checked }

  const grades = gradesOf(state, verification)
  const originsOf = originCounter(dir, grades)
  const sections = checked.sections.map(({ heading, sentences }) => ({
    heading,
    sentences: sentences.map(sentence => ({
      ...sentence,
      origins: originsOf(acceptedClaims(state).filter(({ id }) => sentence.claims.includes(id))),
    })),
  }))
  const answer = { ...checked, sections, grades, contrary: contraryClaims(state, verification, checked) }
  const { audit } = rulingsOf(state, verification)
  // Nobody reviews the audit note, so it may bring no figure, link or quotation of its own.
  const ending = { verification, answer, ...(!unsourcedFact(state, audit, acceptedClaims(state)) && { audit }) }
  const unsettled = checked.unsettled?.length ?? 0
  if (unsettled === questionsOf(state).length)
    return { outcome: 'no-gain', reason: because('ended.noneSettled'), ...ending }
  return { outcome: unsettled > 0 ? 'partial' : 'answered', ...ending }
}

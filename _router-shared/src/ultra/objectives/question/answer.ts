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
import { acceptedClaims, claimLine, disagreementsOf, numberedQuestions } from './claims.ts'
import { answerOf, citableLines, type Draft, DraftSchema, piecesOf } from './draft.ts'
import citationsDuty from './prompts/citations.md'
import writeDuty from './prompts/write.md'
import { unsourcedFact } from './unsourced-facts.ts'

const CitationsSchema = closed({
  supported: Type.Array(Type.Integer(), { description: 'The numbers of the lines that may stay' }),
  audit: text('For the reader, in 1 to 3 sentences: how firm the evidence is. No new facts, and no numbers'),
})

const writer = (id: number): string => `write-${id}`
const checker = (id: number): string => `citations-${id}`

export async function writeAnswer(run: Run, id: number, kept: number[]): Promise<Verification> {
  const reason = because('why.write')
  await fanOut(run, writer(id), () => ({
    phase: 'verify',
    tasks: [
      { id: writer(id), role: 'judge', reason, after: [reviewTask({ round: run.state.rounds.length })] },
      { id: checker(id), role: 'verifier', reason: because('why.review'), after: [writer(id)] },
    ],
  }))
  await checkCitations(run, id, await askForDraft(run, id))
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
      Claims: cited.map(claimLine).join('\n'),
      'The draft': citableLines(state, draft)
        .map(({ shown }, index) => `${index + 1}. ${shown}`)
        .join('\n'),
    }),
    begin: inWorktree(run, 'review', state.origin),
  })
}

export function endingOf(state: RunState, verification: number): Ending {
  const { supported, audit } = outputOf(state, checker(verification)) as Static<typeof CitationsSchema>
  const answer = answerOf(state, outputOf(state, writer(verification)) as Draft, supported)
  if (answer.sections.length === 0)
    return { outcome: 'no-gain', reason: because('ended.noSentence'), verification, answer }
  // Nobody reviews the audit note, so it may bring no figure, link or quotation of its own.
  const sound = !unsourcedFact(state, audit, acceptedClaims(state))
  return { outcome: 'answered', verification, answer, ...(sound && { audit }) }
}

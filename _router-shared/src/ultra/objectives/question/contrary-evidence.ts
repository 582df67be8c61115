// The skeptic's one reading of the finished answer, for accepted claims that speak against it and were left out.
import { type Static, Type } from '@sinclair/typebox'
import { because } from '../../../messages/reason.ts'
import { closed } from '../../../shape.ts'
import { bullets, oneLine } from '../../../text.ts'
import { outputOf, type RunState } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { fanOut, inWorktree, requireTask } from '../../workers/task.ts'
import { type Answer, acceptedClaims, type Claim } from './claims.ts'
import duty from './prompts/contrary.md'

const ContrarySchema = closed({ contrary: Type.Array(Type.Integer(), { description: 'Claim numbers' }) })

const reader = (id: number): string => `contrary-${id}`

const sentencesOf = ({ sections }: Answer) => sections.flatMap(section => section.sentences)

function leftOut(state: RunState, answer: Answer): Claim[] {
  const cited = new Set(sentencesOf(answer).flatMap(sentence => sentence.claims))
  return acceptedClaims(state).filter(({ id }) => !cited.has(id))
}

/** An answer that cites every accepted claim has left nothing out, and costs no request here. */
export async function readForContraryEvidence(run: Run, id: number, answer: Answer, after: string): Promise<void> {
  const claims = leftOut(run.state, answer)
  if (claims.length === 0 || answer.sections.length === 0) return
  await fanOut(run, reader(id), () => ({
    phase: 'verify',
    tasks: [{ id: reader(id), role: 'skeptic', reason: because('why.contrary'), after: [after] }],
  }))
  await requireTask(run, {
    id: reader(id),
    duty,
    schema: ContrarySchema,
    inputs: async () => ({
      'The answer': bullets(sentencesOf(answer).map(({ text }) => oneLine(text))),
      'Accepted claims that it left out': claims.map(({ id, text }) => `[${id}] ${oneLine(text, 600)}`).join('\n'),
    }),
    begin: inWorktree(run, 'review', run.state.origin),
  })
}

export function contraryClaims(state: RunState, id: number, answer: Answer): number[] {
  const { contrary = [] } = outputOf<Static<typeof ContrarySchema>>(state, reader(id)) ?? {}
  return leftOut(state, answer).flatMap(claim => (contrary.includes(claim.id) ? claim.id : []))
}

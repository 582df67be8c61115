// What a worker is called where a user sees it.
import type { Language } from '../../messages/catalogue.ts'
import { voiceOf } from '../../messages/voice.ts'
import { oneLine } from '../../text.ts'
import type { TaskState } from '../ledger/state.ts'

export function namesOf(language: Language, { role, lead, round, phase }: TaskState): { label: string; phase: string } {
  const { say, phrase } = voiceOf(language)
  const name = say(`role.${role}`)
  return {
    label: lead ? say('withDetail', name, oneLine(phrase(lead.title), 120)) : name,
    phase: round > 0 ? say('round.n', round) : say(`phase.${phase}`),
  }
}

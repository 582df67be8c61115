// What a worker is called where a user sees it.
import type { Language, MessageCode } from '../../messages/catalogue.ts'
import { voiceOf } from '../../messages/voice.ts'
import { oneLine } from '../../text.ts'
import type { TaskState } from '../ledger/state.ts'

/** Tells librarians apart, by why each was started. */
const DUTIES: Partial<Record<MessageCode, MessageCode>> = {
  'why.define': 'duty.checks',
  'why.redefine': 'duty.checks',
  'why.split': 'duty.approaches',
  'why.priorWork': 'duty.priorWork',
}

export function namesOf(
  language: Language,
  { role, lead, reason, round, phase }: TaskState,
): { label: string; phase: string } {
  const { say, phrase } = voiceOf(language)
  const name = say(`role.${role}`)
  const duty = DUTIES[reason.code]
  const subject = lead ? oneLine(phrase(lead.title), 120) : duty && say(duty)
  return {
    label: subject ? say('withDetail', name, subject) : name,
    phase: round > 0 ? say('round.n', round) : say(`phase.${phase}`),
  }
}

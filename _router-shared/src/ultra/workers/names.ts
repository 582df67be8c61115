// What a worker is called where a user sees it.
import { type Language, phraseIn } from '../../messages/catalogue.ts'
import { because, inWords } from '../../messages/reason.ts'
import { oneLine } from '../../text.ts'
import type { TaskState } from '../ledger/state.ts'

export function namesOf(language: Language, { role, lead, round, phase }: TaskState): { label: string; phase: string } {
  const name = because(`role.${role}`)
  return {
    label: inWords(language, lead ? because('withDetail', name, oneLine(phraseIn(language, lead.title), 60)) : name),
    phase: inWords(language, round > 0 ? because('round.n', round) : because(`phase.${phase}`)),
  }
}

// A session's log, however this host offers it.
import { type Message, missingFeature, type Session, type SessionEvent } from './context.ts'
import { isFromUser } from './messages.ts'

interface Readable {
  snapshotEvents?(): readonly SessionEvent[]
  events?: readonly SessionEvent[]
}

/** Every event, oldest first. A fork's log starts with its parent's, and compaction only adds to it. */
export function history(session: Session & Readable): readonly SessionEvent[] {
  const events = session.snapshotEvents?.() ?? session.events
  if (!events) throw missingFeature("way to read a session's history")
  return events
}

/** What a person put into a session: a message, or a slash command with the text after its name. */
export type HistoryEntry = { kind: 'message'; message: Message } | { kind: 'command'; name: string; argument: string }

export function userEntries(session: Session): HistoryEntry[] {
  return history(session).flatMap(({ type, data }): HistoryEntry[] => {
    if (type === 'user/message' && isFromUser(data as Message)) return [{ kind: 'message', message: data as Message }]
    if (type !== 'command/run') return []
    const { name, args = '' } = data as { name: string; args?: string }
    return [{ kind: 'command', name, argument: args }]
  })
}

export function inPlanMode(session: Session): boolean {
  const latest = history(session).findLast(event => event.type === 'plan/mode')
  return latest !== undefined && (latest.data as { active: boolean }).active
}

// A session's log, however this host offers it.
import { missingFeature, type Session, type SessionEvent } from './context.ts'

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

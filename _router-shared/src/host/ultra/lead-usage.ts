// What the lead spends on a run: the turn that starts it, and each request while it goes.
import type { Usage } from '../../ultra/workers/workers.ts'
import type { Agent, Context, Dispose, Session } from '../dsh/context.ts'
import { history } from '../dsh/history.ts'
import { type HostUsage, metered, usageFrom, wrapAnswers } from './requests.ts'

/** One turn may stop a run and start another, and is paid for once. */
const billedUpTo = new WeakMap<Session, number>()

export function watchLead(ctx: Context, { session, status }: Agent, onUsage: (usage: Usage) => void): Dispose {
  // A command starts a run without a turn.
  const events = status === 'running' ? history(session) : []
  for (const { type, seq, data } of events.slice(events.findLastIndex(event => event.type === 'turn/start') + 1)) {
    if (seq <= (billedUpTo.get(session) ?? -1) || (type !== 'assistant/message' && type !== 'compaction/summary'))
      continue
    const { usage } = data as { usage?: HostUsage }
    if (usage) onUsage(usageFrom(usage))
  }
  const unwrap = wrapAnswers(ctx, session, (chunks, request) => metered(chunks, request, onUsage))
  return () => {
    unwrap()
    billedUpTo.set(session, history(session).at(-1)?.seq ?? -1)
  }
}

// One session of a running `dsh web`, driven as its browser UI would.
import type { CommandResult, ContentBlock, Message } from '../../_router-shared/src/host/dsh/context.ts'
import { textOf } from '../../_router-shared/src/host/dsh/messages.ts'
import type { Probe } from './wait-for.ts'

/** The fields of `data` that tests read; which are present depends on `type`. */
interface LoggedEvent {
  type: string
  seq: number
  data: Message & {
    name: string
    arguments: string
    reason: { kind: string }
    message: { content: (ContentBlock & { content: ContentBlock[]; isError?: boolean })[] }
    [other: string]: unknown
  }
}

interface Question {
  id: string
  question: string
  options?: { label: string }[]
}

interface Answer {
  id: string
  selected: string[]
  custom?: string
}

/** What the host pushes to its UI. */
export interface Frame {
  type: string
  sessionId: string
  event?: LoggedEvent
  questions?: Question[]
  approvalId?: string
}

export interface Connection {
  /** Every frame so far, in order of arrival. */
  frames: Frame[]
  rpc<Value = unknown>(method: string, payload?: object): Promise<Value>
  /** `waitFor` that fails at once, with the host's output, when the host dies. */
  until<Value>(probe: Probe<Value>, what: string, timeoutMs?: number): Promise<Value>
}

interface Turn {
  text: string
  /** Undefined when the turn was cancelled during a model request: the host then logs no end. */
  reason?: { kind: string }
  events: LoggedEvent[]
}

interface TranscriptRow {
  role: 'user' | 'assistant' | 'tool-call' | 'tool-result'
  text: string
  source?: string
  name?: string
  isError?: boolean
}

export interface HostSession {
  id: string
  preset?: string
  /** Unset: the question stays open. */
  onQuestion?(questions: Question[]): Answer[] | Promise<Answer[]>
  /** Unset: approvals are rejected. */
  onApproval?(request: Frame): boolean | Promise<boolean>
  /** Resolves once the message's turn has started and the agent is idle again. */
  send(text: string, options?: { timeoutMs?: number }): Promise<Turn>
  idle(options?: { timeoutMs?: number }): Promise<boolean>
  /** Undefined for an unknown command. */
  command(line: string): Promise<CommandResult | undefined>
  cancel(): Promise<unknown>
  /** A new session that continues from this one's last finished turn. */
  fork(): Promise<HostSession>
  /** The whole log, oldest event first. */
  events(): Promise<LoggedEvent[]>
  transcript(): Promise<TranscriptRow[]>
  children(): Promise<Record<string, unknown>[]>
}

function rowsOf({ type, data }: LoggedEvent): TranscriptRow[] {
  if (type === 'user/message') return [{ role: 'user', source: data.source.kind, text: textOf(data.content) }]
  if (type === 'assistant/message') return [{ role: 'assistant', text: textOf(data.message.content) }]
  if (type === 'tool/call') return [{ role: 'tool-call', name: data.name, text: data.arguments }]
  if (type !== 'tool/result') return []
  return data.message.content.map(block => ({
    role: 'tool-result',
    isError: Boolean(block.isError),
    text: textOf(block.content),
  }))
}

export function attachSession(
  { frames, rpc, until }: Connection,
  open: (sessionId: string, preset?: string) => HostSession,
  sessionId: string,
  preset?: string,
): HostSession {
  const turnStart = (from: number): LoggedEvent | undefined =>
    frames.slice(from).find(frame => frame.sessionId === sessionId && frame.event?.type === 'turn/start')?.event

  async function isIdle(): Promise<boolean> {
    const { items } = await rpc<{ items: { sessionId: string; running: boolean }[] }>('session.list')
    return !items.find(item => item.sessionId === sessionId)?.running
  }

  const session: HostSession = {
    id: sessionId,
    preset,
    async send(text, { timeoutMs } = {}) {
      const from = frames.length
      await rpc('session.prompt', { sessionId, mode: 'queue', content: [{ type: 'text', text }] })
      const start = await until(() => turnStart(from), 'the turn to start', timeoutMs)
      await session.idle({ timeoutMs })
      const events = (await session.events()).filter(event => event.seq >= start.seq)
      const last = (type: string): LoggedEvent['data'] | undefined => events.findLast(each => each.type === type)?.data
      return {
        text: textOf(last('assistant/message')?.message.content ?? []),
        reason: last('turn/end')?.reason,
        events,
      }
    },
    idle: ({ timeoutMs } = {}) => until(isIdle, 'idle', timeoutMs),
    async command(line) {
      const args = { agentId: sessionId, line, images: [] }
      return (await rpc<{ result: CommandResult } | undefined>('commands/execute', { args }))?.result
    },
    cancel: () => rpc('session.cancel', { sessionId }),
    fork: async () => open((await rpc<{ sessionId: string }>('session.fork', { sessionId })).sessionId, preset),
    async events() {
      const events: LoggedEvent[] = []
      for (;;) {
        const page = await rpc<{ events: { event: LoggedEvent }[]; hasMore: boolean }>('session.history', {
          sessionId,
          beforeSeq: events[0]?.seq,
        })
        events.unshift(...page.events.map(entry => entry.event))
        if (!page.hasMore) return events
      }
    },
    transcript: async () => (await session.events()).flatMap(rowsOf),
    children: async () =>
      (await rpc<{ entries: Record<string, unknown>[] }>('subagent.list', { parentSessionId: sessionId })).entries,
  }
  return session
}

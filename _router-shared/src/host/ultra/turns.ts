// A worker's turns: what each request used, how a turn ended, and whose fault a failure was.
import type { TurnEnd, Usage } from '../../ultra/workers/workers.ts'
import type { ContentBlock, Context, Session } from '../dsh/context.ts'
import { textOf } from '../dsh/messages.ts'

interface RequestFailure {
  code: string
  message: string
  status?: number
  providerRetryAfterMs?: number
}

declare module '../dsh/context.ts' {
  interface HostEvents {
    'agent/request-error'(failed: { failure: RequestFailure }, next: () => Promise<unknown>): Promise<unknown>
  }
}

interface EventData {
  usage?: { inputTokens: number; outputTokens: number; cacheReadTokens?: number; cacheWriteTokens?: number }
  message?: { content: ContentBlock[] }
  reason?: { kind: string; error?: RequestFailure }
}

const ENDPOINT_CODES = new Set([
  ...['AUTH', 'MISSING_CREDENTIAL', 'INVALID_CREDENTIAL', 'QUOTA', 'RATE_LIMIT', 'UNKNOWN_MODEL', 'NO_ADAPTER'],
  ...['SERVER', 'TRANSPORT', 'TIMEOUT', 'STREAM_CLOSED', 'MALFORMED_RESPONSE', 'EMPTY_RESPONSE'],
  ...['ACCOUNT_QUOTA', 'ACCOUNT_SIGN_IN_REQUIRED', 'ACCOUNT_TOKEN_INVALID'],
])
/** Payment required, no such model or path, request timeout. */
const ENDPOINT_STATUSES = new Set([402, 404, 408])

const blamesEndpoint = ({ code, status = 0 }: RequestFailure): boolean =>
  code !== 'CONTEXT_WINDOW_EXCEEDED' && (ENDPOINT_CODES.has(code) || ENDPOINT_STATUSES.has(status) || status >= 500)

/** A hiccup should not cost a worker its conversation. Anything longer is for the lane, which has other endpoints. */
const RETRIES = 2
const LONGEST_RETRY_WAIT_MS = 2000

function turnEnd({ kind, error }: NonNullable<EventData['reason']>, text: string): TurnEnd {
  if (kind === 'completed') return { kind: 'idle', text }
  if (kind === 'aborted') return { kind: 'aborted' }
  if (kind === 'max-tokens') return { kind: 'failed', message: "The answer was cut off at the model's output limit." }
  if (!error) return { kind: 'failed', message: `DSH ended the turn as "${kind}".` }
  const { message, providerRetryAfterMs: retryAfterMs } = error
  if (!blamesEndpoint(error)) return { kind: 'failed', message }
  return { kind: 'endpoint-failed', failure: { message, ...(retryAfterMs !== undefined && { retryAfterMs }) } }
}

/** Watches a child through its context. The returned function gives, and forgets, how its latest turn ended. */
export function watchTurns(ctx: Context, own: Session, onUsage: (usage: Usage) => void): () => TurnEnd {
  let end: TurnEnd | undefined
  let text = ''
  let retries = 0

  ctx.on('session/event', (session, { type, data }) => {
    if (session.id !== own.id) return
    const { usage, message, reason } = data as EventData
    if (type === 'assistant/message') {
      text = textOf(message?.content ?? [])
      retries = 0
    }
    if (type === 'assistant/message' || type === 'compaction/summary') {
      const { inputTokens = 0, cacheWriteTokens = 0, cacheReadTokens = 0, outputTokens = 0 } = usage ?? {}
      onUsage({ input: inputTokens + cacheWriteTokens, cached: cacheReadTokens, output: outputTokens })
    }
    // DSH may add a turn of its own that makes no request, which must not hide a failure.
    if (type === 'turn/end' && reason && (!end || end.kind === 'idle')) end = turnEnd(reason, text)
  })

  ctx.on(
    'agent/request-error',
    async ({ failure }, next) => {
      if (!blamesEndpoint(failure)) return next()
      const brief = (failure.providerRetryAfterMs ?? 0) <= LONGEST_RETRY_WAIT_MS
      return brief && retries++ < RETRIES ? next() : undefined
    },
    { prepend: true },
  )

  return () => {
    // A turn that is cancelled during a request logs no end.
    const ended = end ?? { kind: 'aborted' }
    end = undefined
    text = ''
    retries = 0
    return ended
  }
}

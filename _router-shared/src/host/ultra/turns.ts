// A worker's turns: what each request used, how a turn ended, and whose fault a failure was.
import type { EndpointFailure } from '../../lanes/endpoint.ts'
import { withoutWebPage } from '../../lanes/openai/failure.ts'
import type { TurnEnd, WorkerSetup } from '../../ultra/workers/workers.ts'
import { type ContentBlock, type Context, missingFeature, type Session } from '../dsh/context.ts'
import { textOf } from '../dsh/messages.ts'
import { mended, metered, wrapAnswers } from './requests.ts'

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
  message?: { content: ContentBlock[] }
  reason?: { kind: string; error?: RequestFailure }
}

/** Overloaded, or out of reach. */
const DOWN = ['RATE_LIMIT', 'TRANSPORT', 'STREAM_CLOSED', 502, 503, 529]
/** Errors that an outage causes, and so may one request. */
const UNCLEAR = ['SERVER', 'TIMEOUT', 'MALFORMED_RESPONSE', 'EMPTY_RESPONSE', 408]
/** The conversation's own trouble, and the host's. */
const NOT_THE_ENDPOINT = ['CONTEXT_WINDOW_EXCEEDED', 'UNKNOWN']

const blamesEndpoint = ({ code }: RequestFailure): boolean => !NOT_THE_ENDPOINT.includes(code)

function kindOfFailure({ code, status = 0 }: RequestFailure): Pick<EndpointFailure, 'kind'> {
  const isAmong = (list: (string | number)[]): boolean => list.includes(code) || list.includes(status)
  if (isAmong(DOWN)) return { kind: 'down' }
  return isAmong(UNCLEAR) || status >= 500 ? {} : { kind: 'refused' }
}

/** A hiccup should not cost a worker its conversation. Anything longer is for the lane, which has other endpoints. */
const RETRIES = 2
const LONGEST_RETRY_WAIT_MS = 2000

function turnEnd({ kind, error }: NonNullable<EventData['reason']>, text: string): TurnEnd {
  if (kind === 'completed') return { kind: 'idle', text }
  if (kind === 'aborted') return { kind: 'aborted' }
  if (kind === 'max-tokens')
    return { kind: 'failed', message: "The answer was cut off at the model's output limit.", cutOff: true }
  if (!error) return { kind: 'failed', message: `DSH ended the turn as "${kind}".` }
  const { providerRetryAfterMs: retryAfterMs } = error
  const message = withoutWebPage(error.message)
  if (!blamesEndpoint(error)) return { kind: 'failed', message }
  return {
    kind: 'endpoint-failed',
    failure: { message, ...kindOfFailure(error), ...(retryAfterMs !== undefined && { retryAfterMs }) },
  }
}

/** Watches a child through its context. The returned function gives, and forgets, how its latest turn ended. */
export function watchTurns(ctx: Context, own: Session, onUsage: WorkerSetup['onUsage']): () => TurnEnd {
  let end: TurnEnd | undefined
  let text = ''
  let retries = 0
  let isMetered = false

  wrapAnswers(ctx, own, (chunks, request) => {
    isMetered = true
    return mended(metered(chunks, request, onUsage), request)
  })

  ctx.on('session/event', (session, { type, data }) => {
    if (session.id !== own.id) return
    const { message, reason } = data as EventData
    if (type === 'assistant/message') {
      text = textOf(message?.content ?? [])
      retries = 0
      // No cap would hold.
      if (!isMetered) end = { kind: 'failed', message: missingFeature('"llm/stream" event').message }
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

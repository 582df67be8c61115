// Times the first token of several endpoints at once, against one budget.
import { setMaxListeners } from 'node:events'
import { type Endpoint, endpointId } from './endpoint.ts'
import type { ProbeResult } from './lease.ts'

/** Asks for one token and resolves when it arrives. */
export type Ping = (endpoint: Endpoint, signal: AbortSignal) => Promise<void>

/** Sent with a ping, since a server may answer plain chat and refuse every worker. */
export const PING_TOOL = {
  name: 'note',
  description: 'Takes a note.',
  parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
}

export type Timing = Pick<ProbeResult, 'ttftMs' | 'problem'>

/** The timings by `endpointId`. Never takes longer than the budget, even if a ping ignores its signal. */
export async function timePings(
  endpoints: Endpoint[],
  ping: Ping,
  budgetMs: number,
  signal?: AbortSignal,
): Promise<Map<string, Timing>> {
  signal?.throwIfAborted()
  const over = new AbortController()
  setMaxListeners(0, over.signal)
  const end = (): void => over.abort()
  const late = new Promise<Timing>(resolve =>
    over.signal.addEventListener('abort', () => resolve({ problem: `no first token within ${budgetMs} ms` })),
  )
  const timer = setTimeout(end, budgetMs)
  signal?.addEventListener('abort', end)

  const start = performance.now()
  const time = (endpoint: Endpoint): Promise<Timing> =>
    ping(endpoint, over.signal).then(
      () => ({ ttftMs: Math.round(performance.now() - start) }),
      (error: Error) => ({ problem: error.message }),
    )
  const distinct = new Map(endpoints.map(endpoint => [endpointId(endpoint), endpoint]))
  const timings = await Promise.all(
    [...distinct].map(async ([id, endpoint]) => [id, await Promise.race([late, time(endpoint)])] as const),
  )
  clearTimeout(timer)
  signal?.removeEventListener('abort', end)
  signal?.throwIfAborted()
  return new Map(timings)
}

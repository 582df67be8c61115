// The record kept on each endpoint, and the pure decision of where the next worker goes.
import { type Endpoint, type EndpointFailure, endpointLabel } from './endpoint.ts'

const FIRST_REST_MS = 2000
const REST_GROWTH = 3
const LONGEST_REST_MS = 10 * 60_000
/** Failures in a row after which an endpoint's rests are no longer waited out. */
const STRIKES = 4

export interface Station {
  endpoint: Endpoint
  limit: number
  busy: number
  /** Leases so far. */
  served: number
  /** Failures in a row. Workers that fail in the same outage count once. */
  strikes: number
  restsUntil: number
  lastFailure?: string
  /** Passed its latest ping and has not failed since. */
  answers: boolean
}

export type LaneChoice =
  | { kind: 'use'; station: Station }
  /** Until a place is freed, or `until` if that comes first. */
  | { kind: 'wait'; until?: number }
  | { kind: 'down'; why: string }

export const restMs = (strikes: number, { retryAfterMs = 0 }: EndpointFailure): number =>
  Math.max(retryAfterMs, Math.min(FIRST_REST_MS * REST_GROWTH ** (strikes - 1), LONGEST_REST_MS))

export function choose(preferred: Station[], pool: Station[], unlike: string[], now: number): LaneChoice {
  const answering = preferred.filter(station => station.answers)
  const all = [...new Set([...answering, ...pool])]
  const resting = all.filter(station => station.restsUntil > now)
  const isHopeless = (station: Station): boolean =>
    station.strikes >= STRIKES || station.restsUntil - now > LONGEST_REST_MS
  if (resting.length > 0 && all.every(isHopeless)) {
    return { kind: 'down', why: all.map(one => `${endpointLabel(one.endpoint)}: ${one.lastFailure}`).join('; ') }
  }

  const awake = all.filter(station => station.restsUntil <= now)
  const different = awake.filter(station => !unlike.includes(station.endpoint.model))
  // A second opinion from another model is worth waiting for.
  const free = (different.length > 0 ? different : awake).filter(station => station.busy < station.limit)
  const [station] = free.sort(
    (a, b) =>
      Number(answering.includes(b)) - Number(answering.includes(a)) ||
      a.busy + a.strikes - (b.busy + b.strikes) ||
      a.served - b.served,
  )
  if (station) return { kind: 'use', station }
  if (resting.length === 0) return { kind: 'wait' }
  return { kind: 'wait', until: Math.min(now + LONGEST_REST_MS, ...resting.map(one => one.restsUntil)) }
}

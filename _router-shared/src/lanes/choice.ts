// The record kept on each endpoint, and the pure decision of where the next worker goes.
import { type Endpoint, type EndpointFailure, endpointLabel } from './endpoint.ts'
import type { LeaseWish } from './lease.ts'

const FIRST_REST_MS = 2000
const REST_GROWTH = 3
const LONGEST_REST_MS = 10 * 60_000
/** So that the end of an outage is soon noticed. */
const LONGEST_OUTAGE_REST_MS = 2 * 60_000
/** Failures in a row after which only an outage is still waited out. */
const STRIKES = 4

export interface Station {
  endpoint: Endpoint
  limit: number
  busy: number
  /** Leases so far. */
  served: number
  /** Failures in a row. Workers that fail in the same outage count once. */
  strikes: number
  /** Those of the strikes that were no outage. */
  refusals: number
  restsUntil: number
  lastFailure?: EndpointFailure
  /** At any time in this run, so that its address and key are known to be right. */
  hasAnswered: boolean
  /** Passed its latest ping and has not failed since. */
  answers: boolean
}

export type LaneChoice =
  | { kind: 'use'; station: Station }
  /** Until a place is freed, or `until` if that comes first. */
  | { kind: 'wait'; until?: number }
  | { kind: 'down'; why: string }

const isInOutage = ({ hasAnswered, lastFailure }: Station): boolean => hasAnswered && lastFailure?.kind === 'down'

export function restMs(station: Station): number {
  const longest = isInOutage(station) ? LONGEST_OUTAGE_REST_MS : LONGEST_REST_MS
  const backOff = Math.min(FIRST_REST_MS * REST_GROWTH ** (station.strikes - 1), longest)
  return Math.max(station.lastFailure?.retryAfterMs ?? 0, backOff)
}

export function choose(preferred: Station[], pool: Station[], wish: LeaseWish, now: number): LaneChoice {
  const { unlike = [], waitUntil = Infinity } = wish
  const answering = preferred.filter(station => station.answers)
  const all = [...new Set([...answering, ...pool])]
  const resting = all.filter(station => station.restsUntil > now)
  function isHopeless(station: Station): boolean {
    if (isInOutage(station) && station.restsUntil <= waitUntil) return false
    const failures = station.lastFailure?.kind === 'down' || !station.hasAnswered ? station.strikes : station.refusals
    return failures >= STRIKES || station.restsUntil - now > LONGEST_REST_MS
  }
  if (resting.length > 0 && all.every(isHopeless)) {
    const why = all.map(one => `${endpointLabel(one.endpoint)}: ${one.lastFailure?.message}`)
    return { kind: 'down', why: why.join('; ') }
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

// The lanes of one run: hands out endpoints, queues workers when there is no place, and rests endpoints that fail.

import type { Pools } from '../config/pools.ts'
import { choose, restMs, type Station } from './choice.ts'
import { type Endpoint, endpointId, type Lane, mapLanes } from './endpoint.ts'
import { LaneDown, type Lanes, type Lease } from './lease.ts'
import { lineupOf, serving } from './order.ts'
import { pricesOf } from './price.ts'
import { type Ping, timePings } from './probe.ts'

/** A model that is slow to start is not down. */
const PATIENT_PING_MS = 30_000

export function createLanes(pools: Pools, session: Endpoint, ping: Ping): Lanes {
  const stations = new Map<string, Station>()
  function stationOf(endpoint: Endpoint): Station {
    const id = endpointId(endpoint)
    const station = stations.get(id) ?? {
      endpoint,
      limit: Infinity,
      busy: 0,
      served: 0,
      strikes: 0,
      refusals: 0,
      restsUntil: 0,
      hasAnswered: false,
      answers: false,
    }
    station.limit = Math.min(station.limit, endpoint.maxConcurrent ?? Infinity)
    stations.set(id, station)
    return station
  }
  const lineups = mapLanes(lane => lineupOf(pools, lane, session))
  const staff = mapLanes(lane => ({
    preferred: lineups[lane].preferred.map(stationOf),
    pool: lineups[lane].pool.map(stationOf),
  }))

  /** In order of arrival. Each tries to settle its lease. */
  const waiting = new Set<() => void>()
  function retryWaiting(): void {
    for (const attempt of waiting) attempt()
  }

  function grant(station: Station): Lease {
    station.busy++
    station.served++
    const strikesBefore = station.strikes
    let released = false
    return {
      endpoint: station.endpoint,
      release(failure) {
        if (released) return
        released = true
        station.busy--
        // A lease from before the latest strike says nothing new about the endpoint.
        if (station.strikes === strikesBefore) {
          station.strikes = failure ? station.strikes + 1 : 0
          station.refusals = failure ? station.refusals + Number(failure.kind !== 'down') : 0
        }
        if (failure) {
          station.lastFailure = failure
          station.restsUntil = Math.max(station.restsUntil, Date.now() + restMs(station))
          station.answers = false
        }
        retryWaiting()
      },
    }
  }

  const lease: Lanes['lease'] = (lane, { signal, ...wish }) =>
    new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined
      function attempt(): void {
        clearTimeout(timer)
        const now = Date.now()
        const choice = signal.aborted ? undefined : choose(staff[lane].preferred, staff[lane].pool, wish, now)
        if (choice?.kind === 'wait') {
          if (choice.until) timer = setTimeout(retryWaiting, choice.until - now)
          return
        }
        waiting.delete(attempt)
        signal.removeEventListener('abort', attempt)
        if (!choice) reject(signal.reason)
        else if (choice.kind === 'use') resolve(grant(choice.station))
        else reject(new LaneDown('lanes.down', lane, choice.why))
      }
      waiting.add(attempt)
      signal.addEventListener('abort', attempt)
      attempt()
    })

  async function probe(lanes: Lane[], signal: AbortSignal): ReturnType<Lanes['probe']> {
    const asked = [...new Set(lanes)].flatMap(lane =>
      staff[lane].preferred.map(station => ({ lane, station, excuse: excuseOf(station) })),
    )
    const pinged = asked.filter(({ excuse }) => !excuse).map(({ station }) => station.endpoint)
    const timings = await timePings(pinged, ping, pools.dynamic.ttftMs, signal)
    const results = asked.map(({ lane, station, excuse }) => {
      const timing = timings.get(endpointId(station.endpoint)) ?? { problem: excuse }
      station.answers = timing.ttftMs !== undefined
      station.hasAnswered ||= station.answers
      return { lane, endpoint: station.endpoint, ...timing }
    })
    retryWaiting()
    return results
  }

  return {
    session,
    prices: pricesOf(pools, session),
    describe: () => mapLanes(lane => serving(lineups[lane], endpoint => stationOf(endpoint).answers)),
    probe,
    lease,
    heardFrom(endpoint) {
      stationOf(endpoint).hasAnswered = true
    },
    async isUp(endpoint, signal) {
      const timings = await timePings([endpoint], ping, PATIENT_PING_MS, signal)
      return timings.get(endpointId(endpoint))?.ttftMs !== undefined
    },
  }
}

/** Why not even a ping may be sent now. */
function excuseOf(station: Station): string | undefined {
  if (station.restsUntil > Date.now()) return `resting after: ${station.lastFailure?.message}`
  return station.busy >= station.limit ? 'all its places are taken' : undefined
}

// What `/lanes` and `router-trio lanes` show: who serves each lane, and how each endpoint answered a ping.

import { laneVariable } from '../config/entries.ts'
import type { Pools } from '../config/pools.ts'
import { type Endpoint, endpointId, endpointLabel, LANES, type Lane, type LaneSource, mapLanes } from './endpoint.ts'
import { lineupOf, serving } from './order.ts'
import { type Ping, type Timing, timePings } from './probe.ts'

type Listed = Endpoint & Timing & { preferred?: true; unchecked?: true }

/** `standby` holds the lane's other endpoints: the pool behind a preferred one, and preferred ones not in use. */
export type Overview = Record<Lane, { source: LaneSource; endpoints: Listed[]; standby: Listed[] }>

const ROLES: Record<Lane, string> = { scout: 'librarians', work: 'researchers', pro: 'monitor, verifier, judge' }

/** Without `session` there is no host, and so no way to check a provider. Without `ping` nothing is sent. */
export async function overviewOf(
  pools: Pools,
  { session, ping, signal }: { session?: Endpoint; ping?: Ping; signal?: AbortSignal },
): Promise<Overview> {
  const lineups = mapLanes(lane => lineupOf(pools, lane, session))
  const canCheck = (endpoint: Endpoint): boolean => endpoint.kind === 'url' || session !== undefined
  const everyone = Object.values(lineups).flatMap(({ preferred, pool }) => [...preferred, ...pool])
  const timings = ping && (await timePings(everyone.filter(canCheck), ping, pools.dynamic.ttftMs, signal))

  return mapLanes(lane => {
    const { preferred, pool } = lineups[lane]
    const list = (endpoint: Endpoint): Listed => ({
      ...endpoint,
      ...timings?.get(endpointId(endpoint)),
      ...(preferred.includes(endpoint) && { preferred: true }),
      ...(!canCheck(endpoint) && { unchecked: true }),
    })
    const { source, endpoints } = serving(lineups[lane], endpoint => list(endpoint).ttftMs !== undefined)
    const standby = [...preferred, ...pool].filter(endpoint => !endpoints.includes(endpoint))
    return { source, endpoints: endpoints.map(list), standby: standby.map(list) }
  })
}

export function overviewText(overview: Overview, pools: Pools, file: string): string {
  const lanes = LANES.flatMap(lane => {
    const { source, endpoints, standby } = overview[lane]
    const origin = {
      env: `set by ${laneVariable(lane)}`,
      dynamic: 'preferred endpoints that answered in time',
      static: 'its pool',
      session: "the session's model, since its pool is empty",
    }[source]
    return [
      `${lane} (${ROLES[lane]}): ${origin}`,
      ...endpoints.map(endpoint => `  ${line(endpoint, pools.currency)}`),
      ...standby.map(
        endpoint =>
          `  ${endpoint.preferred ? 'preferred when it answers' : 'fallback'}: ${line(endpoint, pools.currency)}`,
      ),
    ]
  })
  const caps = Object.entries(pools.caps).map(([name, value]) => `${name} ${value}`)
  return [...lanes, '', `Caps: ${caps.join(', ')}`, `Set lanes and caps in ${file}`].join('\n')
}

function line(endpoint: Listed, currency: string): string {
  const { price } = endpoint
  const notes = [
    endpoint.kind === 'url' && endpoint.apiKeyEnv && `key in ${endpoint.apiKeyEnv}`,
    endpoint.maxConcurrent && `${endpoint.maxConcurrent} at once`,
    price && `${currency}${price.input} in, ${currency}${price.output} out, per million tokens`,
    endpoint.unchecked && 'unchecked: /lanes in DSH checks providers',
    endpoint.ttftMs !== undefined && `first token in ${endpoint.ttftMs} ms`,
    endpoint.problem,
  ].filter(Boolean)
  return endpointLabel(endpoint) + (notes.length > 0 ? ` (${notes.join('; ')})` : '')
}

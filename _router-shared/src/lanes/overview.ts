// What `/lanes` and `router-trio lanes` show: who serves each lane, and how each endpoint answered a ping.

import { laneVariable } from '../config/entries.ts'
import type { Pools } from '../config/pools.ts'
import { type Voice, voiceOf } from '../messages/voice.ts'
import { type Endpoint, endpointId, endpointLabel, LANES, type Lane, type LaneSource, mapLanes } from './endpoint.ts'
import { lineupOf, serving } from './order.ts'
import { type Ping, type Timing, timePings } from './probe.ts'

type Listed = Endpoint & Timing & { preferred?: true; unchecked?: true }

/** `standby` holds the lane's other endpoints: the pool behind a preferred one, and preferred ones not in use. */
export type Overview = Record<Lane, { source: LaneSource; endpoints: Listed[]; standby: Listed[] }>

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

export function overviewText(overview: Overview, pools: Pools, file: string, voice = voiceOf('en')): string {
  const { say } = voice
  const line = (endpoint: Listed): string => endpointText(endpoint, pools.currency, voice)
  const lanes = LANES.flatMap(lane => {
    const { source, endpoints, standby } = overview[lane]
    return [
      say('withDetail', say('aside', lane, say(`lanes.${lane}`)), say(`lanes.${source}`, laneVariable(lane))),
      ...endpoints.map(endpoint => `  ${line(endpoint)}`),
      ...standby.map(
        each => `  ${say('withDetail', say(each.preferred ? 'lanes.preferred' : 'lanes.fallback'), line(each))}`,
      ),
    ]
  })
  const caps = Object.entries(pools.caps).map(([name, value]) => `${name} ${value}`)
  return [...lanes, '', say('withDetail', say('caps'), caps.join(say('comma'))), say('lanes.file', file)].join('\n')
}

function endpointText(endpoint: Listed, currency: string, { say }: Voice): string {
  const { price } = endpoint
  const notes = [
    endpoint.kind === 'url' && endpoint.apiKeyEnv && say('lanes.key', endpoint.apiKeyEnv),
    endpoint.maxConcurrent && say('lanes.atOnce', endpoint.maxConcurrent),
    price && say('lanes.price', currency + price.input, currency + price.output),
    endpoint.unchecked && say('lanes.unchecked'),
    endpoint.ttftMs !== undefined && say('lanes.firstToken', `${endpoint.ttftMs}`),
    endpoint.problem,
  ].filter(Boolean)
  return notes.length > 0
    ? say('aside', endpointLabel(endpoint), notes.join(say('semicolon')))
    : endpointLabel(endpoint)
}

// Who serves a lane: the environment, else a preferred endpoint that answers, else the static pool, else the session.

import { laneVariable } from '../config/entries.ts'
import type { Pools } from '../config/pools.ts'
import type { Environment } from '../home.ts'
import { type Endpoint, LANES, type Lane, type LaneSource } from './endpoint.ts'
import { checkPrices } from './price.ts'
import { keyOf } from './secrets.ts'

export interface Lineup {
  /** Used while they answer their ping in time. */
  preferred: Endpoint[]
  pool: Endpoint[]
  source: Exclude<LaneSource, 'dynamic'>
}

/** Outside a host there is no session, and the pool of a lane that inherits from it is empty. */
export function lineupOf(pools: Pools, lane: Lane, session?: Endpoint): Lineup {
  const forced = pools.env[lane]
  if (forced) return { preferred: [], pool: [forced], source: 'env' }
  const preferred = pools.dynamic.prefer[lane]
  if (pools.lanes[lane].length > 0) return { preferred, pool: pools.lanes[lane], source: 'static' }
  return { preferred, pool: session ? [session] : [], source: 'session' }
}

export function serving(
  { preferred, pool, source }: Lineup,
  answers: (endpoint: Endpoint) => boolean,
): { source: LaneSource; endpoints: Endpoint[] } {
  const answering = preferred.filter(answers)
  return answering.length > 0 ? { source: 'dynamic', endpoints: answering } : { source, endpoints: pool }
}

/** Rejects, naming every entry at fault, unless each endpoint that could get work is usable. Sends nothing. */
export async function checkLanes(
  pools: Pools,
  env: Environment,
  host?: { session: Endpoint; check(endpoint: Endpoint & { kind: 'provider' }): Promise<void> },
): Promise<void> {
  const checks = LANES.flatMap(lane => {
    const { preferred, pool, source } = lineupOf(pools, lane, host?.session)
    const placeInPool = (index: number): string =>
      ({ env: laneVariable(lane), static: `pools.json: lanes.${lane}[${index}]`, session: "The session's model" })[
        source
      ]
    return [
      ...preferred.map((endpoint, index) => ({ endpoint, place: `pools.json: dynamic.prefer.${lane}[${index}]` })),
      ...pool.map((endpoint, index) => ({ endpoint, place: placeInPool(index) })),
    ]
  }).map(async ({ endpoint, place }) => {
    try {
      await (endpoint.kind === 'url' ? keyOf(endpoint, env) : host?.check(endpoint))
      return []
    } catch (error) {
      return [`${place}: ${(error as Error).message}`]
    }
  })
  const problems = new Set((await Promise.all(checks)).flat())
  if (problems.size > 0) throw new Error([...problems].join('\n'))
  checkPrices(pools, host?.session)
}

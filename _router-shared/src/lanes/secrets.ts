// The keys of the lanes: where each is read, and which variables workers and checks must not see.
import type { Environment } from '../home.ts'
import { LANES } from './endpoint.ts'
import { laneVariable, variable } from './entries.ts'
import type { Pools } from './pools.ts'

export interface Secrets {
  /** Every variable that holds a key. */
  names: string[]
  values: string[]
}

/** Shorter values are placeholders for servers that take any key, such as "EMPTY" or "ollama", and occur anywhere. */
const SHORTEST_SECRET = 8

/** `more` adds the keys that the host holds for its providers. */
export function secretsOf(pools: Pools, env: Environment, more: Secrets = { names: [], values: [] }): Secrets {
  const named = LANES.flatMap(lane => [
    `${laneVariable(lane)}_API_KEY`,
    ...[...pools.lanes[lane], ...pools.dynamic.prefer[lane]].flatMap(endpoint =>
      endpoint.kind === 'url' ? (endpoint.apiKeyEnv ?? []) : [],
    ),
  ]).concat(more.names)
  const keys = [...named.flatMap(name => variable(env, name) ?? []), ...more.values]
  const values = [...new Set(keys)].filter(key => key.length >= SHORTEST_SECRET)
  const holders = Object.keys(env).filter(name => values.some(value => env[name]?.includes(value)))
  const names = [...new Set([...named, ...holders])]

  // Windows ignores the letter case of names.
  const passed = pools.passEnv.find(name => names.some(secret => secret.toUpperCase() === name.toUpperCase()))
  if (passed) {
    throw new Error(
      `pools.json: passEnv names ${passed}, which holds a lane's key: remove it, and give checks a key of their own`,
    )
  }
  return { names, values }
}

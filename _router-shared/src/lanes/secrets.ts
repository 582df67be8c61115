// The keys of the lanes: where each is read, and which variables workers and checks must not see.

import { laneVariable, variable } from '../config/entries.ts'
import type { Environment } from '../home.ts'
import { type Blanked, blank, restore } from './blanking.ts'
import { type Endpoint, LANES, type Lane, type UrlEndpoint } from './endpoint.ts'

export interface Secrets {
  /** Every variable that holds a key. */
  names: string[]
  /** The keys themselves, to be kept out of any text that is stored or shown. */
  values: string[]
  /** The project's own. Commands get them, and no model or report does. */
  project?: Blanked[]
}

/** The parts of the configuration that bear on keys. */
interface KeySettings {
  lanes: Record<Lane, Endpoint[]>
  dynamic: { prefer: Record<Lane, Endpoint[]> }
  passEnv: string[]
}

/** Servers that take any key are given words such as "EMPTY" or "ollama", which also occur in paths and output. */
const PLACEHOLDER = /^(.{1,7}|lm-?studio)$/i

/** Undefined for an endpoint without a key. */
export function keyOf({ apiKeyEnv }: UrlEndpoint, env: Environment): string | undefined {
  if (!apiKeyEnv) return undefined
  const key = variable(env, apiKeyEnv)
  if (!key) throw new Error(`${apiKeyEnv} is not set: export it before starting DSH, or add it to $DSH_HOME/.env`)
  if (/[^!-~]/.test(key))
    throw new Error(`${apiKeyEnv} holds a space or a non-ASCII character: set it to the key alone`)
  return key
}

/** The longest key goes first, in case one key is the start of another. */
const replaceKeys = (text: string, keys: string[], mark: string): string =>
  keys.toSorted((a, b) => b.length - a.length).reduce((rest, key) => rest.replaceAll(key, mark), text)

/** For an endpoint's error message, which may quote a key as part of a URL. */
export function withoutKeys(text: string, keys: string[]): string {
  const spellings = keys.flatMap(key => [key, encodeURIComponent(key)])
  return replaceKeys(text, spellings, '[key]')
}

/** The same list each time, since it is indexed on first use. */
const lists = new WeakMap<Secrets, Blanked[]>()

function blankedOf(secrets: Secrets): Blanked[] {
  const { values, project = [] } = secrets
  const list = lists.get(secrets) ?? [...values.map(value => ({ value, mark: '[key removed]' })), ...project]
  lists.set(secrets, list)
  return list
}

/** For what commands print and what workers are told. */
export const censor = (text: string, secrets: Secrets): string => blank(text, blankedOf(secrets))

/** For text that a worker writes into a file, whose `original` it has seen censored. */
export const uncensor = (text: string, original: string, secrets: Secrets): string =>
  restore(text, original, blankedOf(secrets))

/** `more` adds the keys that the host holds for its providers. */
export function secretsOf(pools: KeySettings, env: Environment, more: Secrets = { names: [], values: [] }): Secrets {
  const named = LANES.flatMap(lane => [
    `${laneVariable(lane)}_API_KEY`,
    ...[...pools.lanes[lane], ...pools.dynamic.prefer[lane]].flatMap(endpoint =>
      endpoint.kind === 'url' ? (endpoint.apiKeyEnv ?? []) : [],
    ),
  ]).concat(more.names)
  const keys = [...new Set([...named.flatMap(name => variable(env, name) ?? []), ...more.values])]
  const values = keys.filter(key => !PLACEHOLDER.test(key))
  const holdsKey = (value = ''): boolean => keys.includes(value) || values.some(key => value.includes(key))
  const holders = Object.keys(env).filter(name => holdsKey(variable(env, name)))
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

// Turns what the user wrote about an endpoint, in pools.json or in ROUTER_LANE_* variables, into an `Endpoint`.
import type { Environment } from '../home.ts'
import { type Endpoint, LANES, type Lane } from '../lanes/endpoint.ts'
import { suggestion } from '../schema.ts'
import type { PoolEntry } from './pools-schema.ts'

export const laneVariable = (lane: Lane): string => `ROUTER_LANE_${lane.toUpperCase()}`
const LANE_VARIABLES = LANES.map(laneVariable).flatMap(name => [name, `${name}_MODEL`, `${name}_API_KEY`])

/** An empty variable counts as unset. */
export const variable = (env: Environment, name: string): string | undefined => env[name]?.trim() || undefined

const KEY_PARAMETER = /key|token|secret|pass|pwd|auth|credential|^sig|^code$/i
const looksLikeKey = (text: string): boolean => /[A-Za-z\d]{20}/.test(text) && /\d/.test(text)

/** The text is never repeated in the error, since it may be a key that was pasted in the wrong place. */
export function variableName(text: string, place: string): string {
  const name = text.trim()
  if (/^[A-Za-z_]\w*$/.test(name) && !looksLikeKey(name)) return name
  throw new Error(`${place} must be the name of an environment variable, such as MY_KEY, without "$" or its value`)
}

export function endpointOfEntry(
  { provider, baseUrl, model, apiKeyEnv, price, ...limits }: PoolEntry,
  place: string,
): Endpoint {
  if (provider && baseUrl) throw new Error(`${place} has both "provider" and "baseUrl": keep one`)
  if (!model.trim()) throw new Error(`${place}.model must not be empty`)
  const shared = { model: model.trim(), ...limits, ...(price && { price }) }
  if (baseUrl) {
    const key = apiKeyEnv && { apiKeyEnv: variableName(apiKeyEnv, `${place}.apiKeyEnv`) }
    return { kind: 'url', baseUrl: cleanUrl(baseUrl, `${place}.baseUrl`), ...shared, ...key }
  }
  if (!provider) throw new Error(`${place} needs "provider" or "baseUrl"`)
  if (looksLikeUrl(provider)) throw new Error(`${place}.provider is an address: call it "baseUrl"`)
  const [misplaced] =
    Object.entries({ apiKeyEnv, ...limits }).find(([key, value]) => value && key !== 'maxConcurrent') ?? []
  if (misplaced) throw new Error(`${place}.${misplaced} goes with "baseUrl": for a provider, set it in DSH's settings`)
  return { kind: 'provider', provider: provider.trim(), ...shared }
}

export function endpointsOfEnvironment(env: Environment): Partial<Record<Lane, Endpoint>> {
  const stray = Object.keys(env).find(
    name => name.startsWith('ROUTER_LANE_') && variable(env, name) && !LANE_VARIABLES.includes(name),
  )
  if (stray) throw new Error(`${stray} is not a lane variable${suggestion(stray, LANE_VARIABLES)}`)

  const endpoints: Partial<Record<Lane, Endpoint>> = {}
  for (const lane of LANES) {
    const name = laneVariable(lane)
    const [target, model, key] = ['', '_MODEL', '_API_KEY'].map(suffix => variable(env, name + suffix))
    // A key by itself is no half pair: an entry of pools.json may name it.
    if (!target && !model) continue
    if (!target)
      throw new Error(`${name}_MODEL is set without ${name}: set that to a provider id or URL, or unset both`)
    if (!model) throw new Error(`${name} is set without ${name}_MODEL: set that to a model id, or unset both`)
    if (looksLikeUrl(target)) {
      const keyed = key && { apiKeyEnv: `${name}_API_KEY` }
      endpoints[lane] = { kind: 'url', baseUrl: cleanUrl(target, name), model, ...keyed }
    } else if (key) {
      throw new Error(`${name}_API_KEY is for a URL, but ${name} names a provider, whose key DSH holds: unset it`)
    } else {
      endpoints[lane] = { kind: 'provider', provider: target, model }
    }
  }
  return endpoints
}

const looksLikeUrl = (text: string): boolean => /:\/\/|:\d+(\/|$)/.test(text)

function cleanUrl(text: string, place: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new Error(`${place} must be a URL that starts with http:// or https://, such as http://127.0.0.1:8000/v1`)
  }
  // Addresses are shown in logs and reports.
  const holdsKey = [...url.searchParams].some(
    ([name, value]) => KEY_PARAMETER.test(name) || looksLikeKey(value || name),
  )
  if (url.username || url.password || holdsKey) {
    throw new Error(
      `${place} must not hold a user name, password or key: put a key in a variable (apiKeyEnv, or ROUTER_LANE_<LANE>_API_KEY)`,
    )
  }
  return url.origin + url.pathname.replace(/\/+$/, '').replace(/\/chat\/completions$/, '') + url.search
}

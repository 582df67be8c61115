// Models as a proxy offers them: by an id, with no address and no key.
import { createHash } from 'node:crypto'
import { type Static, Type } from '@sinclair/typebox'
import type { Pools } from '../../config/pools.ts'
import type { PoolEntry, Price } from '../../config/pools-schema.ts'
import { closed, text } from '../../shape.ts'
import type { Usage } from '../../ultra/workers/workers.ts'
import { type Endpoint, endpointLabel, LANES, type Lane, mapLanes } from '../endpoint.ts'
import type { Failure } from '../openai/failure.ts'

/** Holds the path of the proxy's socket, in a check that may use it. */
export const PROXY_VARIABLE = 'ROUTER_TRIO_MODEL'

export interface OfferedModel {
  /** Behind the proxy, this is its provider's id. */
  id: string
  model: string
  contextWindow?: number
  maxOutputTokens?: number
  price?: Price
}

/** The part of a pools.json that holds behind a proxy. */
export interface ProxiedPools {
  lanes: Record<Lane, PoolEntry[]>
  dynamic: { ttftMs: number; prefer: Record<Lane, PoolEntry[]> }
  caps: Pools['caps']
}

export interface ModelOffer {
  /** The session's model comes first. */
  models: [OfferedModel, ...OfferedModel[]]
  currency: string
  /** The user's own. */
  pools: ProxiedPools
}

/** All that a caller can say. It names no address, header or provider. */
export const ProxyRequestSchema = closed({
  id: text(),
  system: Type.Optional(Type.String()),
  messages: Type.Array(Type.Object({ role: text(), content: Type.Array(Type.Object({ type: text() })) })),
  tools: Type.Optional(Type.Array(Type.Object({ name: text() }))),
  temperature: Type.Optional(Type.Number()),
  maxTokens: Type.Optional(Type.Integer({ minimum: 1 })),
  stop: Type.Optional(Type.Array(Type.String())),
})
export type ProxyRequest = Static<typeof ProxyRequestSchema>

export interface ProxyAnswer {
  /** Absent if it was refused, and so cost nothing. */
  usage?: Usage
  failure?: Failure
  /** It ended at its limit on output. */
  cutOff?: boolean
}

export interface ModelSource {
  offer: ModelOffer
  /** Never rejects. The chunks are the host's own, and pass unread. */
  ask(request: ProxyRequest, onChunk: (chunk: object) => void, signal: AbortSignal): Promise<ProxyAnswer>
}

export const offeredId = (endpoint: Endpoint): string =>
  `proxy-${createHash('sha256').update(endpointLabel(endpoint)).digest('hex').slice(0, 8)}`

export const offeredModel = ({ models }: ModelOffer, id: string): OfferedModel | undefined =>
  models.find(model => model.id === id)

export const NOT_OFFERED: ProxyAnswer = { failure: { code: 'UNKNOWN_MODEL', message: 'the proxy has no such model' } }

/** Those that can get work. */
export const endpointsIn = ({ env, lanes, dynamic }: Pools): Endpoint[] =>
  LANES.flatMap(lane => env[lane] ?? [...lanes[lane], ...dynamic.prefer[lane]])

export function proxiedPools({ env, lanes, dynamic, caps }: Pools): ProxiedPools {
  const entryOf = (endpoint: Endpoint): PoolEntry => {
    const { model, maxConcurrent } = endpoint
    return { provider: offeredId(endpoint), model, maxConcurrent }
  }
  return {
    lanes: mapLanes(lane => [env[lane] ?? lanes[lane]].flat().map(entryOf)),
    dynamic: { ...dynamic, prefer: mapLanes(lane => (env[lane] ? [] : dynamic.prefer[lane].map(entryOf))) },
    caps,
  }
}

// Lanes, and the endpoints that serve them.
import type { Price } from '../config/pools-schema.ts'

export const LANES = ['scout', 'work', 'pro'] as const
export type Lane = (typeof LANES)[number]

/** Safe to log: it names a key's variable and never holds the key. */
export type Endpoint =
  { kind: 'provider'; provider: string; model: string; maxConcurrent?: number; price?: Price } | UrlEndpoint

export interface UrlEndpoint {
  kind: 'url'
  baseUrl: string
  model: string
  apiKeyEnv?: string
  maxConcurrent?: number
  price?: Price
  contextWindow?: number
  maxOutputTokens?: number
}

export type LaneSource = 'env' | 'dynamic' | 'static' | 'session'

/** Why an endpoint could not answer. */
export interface EndpointFailure {
  message: string
  retryAfterMs?: number
  /** down: overloaded or out of reach. refused: it will not take the request. Absent: an error that may be either. */
  kind?: 'down' | 'refused'
}

export const endpointLabel = (endpoint: Endpoint): string =>
  `${endpoint.model} @ ${endpoint.kind === 'url' ? endpoint.baseUrl : endpoint.provider}`

/** Entries with the same identity are one endpoint, in however many lanes they appear. */
export const endpointId = (endpoint: Endpoint): string =>
  `${endpointLabel(endpoint)} ${(endpoint.kind === 'url' && endpoint.apiKeyEnv) || ''}`

export const mapLanes = <T>(valueFor: (lane: Lane) => T): Record<Lane, T> => ({
  scout: valueFor('scout'),
  work: valueFor('work'),
  pro: valueFor('pro'),
})

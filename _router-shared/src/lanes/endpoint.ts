// Lanes, and the endpoints that serve them.

export const LANES = ['scout', 'work', 'pro'] as const
export type Lane = (typeof LANES)[number]

/** Safe to log: it names a key's variable and never holds the key. */
export type Endpoint =
  | { kind: 'provider'; provider: string; model: string; maxConcurrent?: number }
  | { kind: 'url'; baseUrl: string; model: string; apiKeyEnv?: string; maxConcurrent?: number }

export type LaneSource = 'env' | 'dynamic' | 'static' | 'session'

/** Why an endpoint could not answer. */
export interface EndpointFailure {
  message: string
  retryAfterMs?: number
}

export const endpointLabel = (endpoint: Endpoint): string =>
  `${endpoint.model} @ ${endpoint.kind === 'url' ? endpoint.baseUrl : endpoint.provider}`

export const mapLanes = <T>(valueFor: (lane: Lane) => T): Record<Lane, T> => ({
  scout: valueFor('scout'),
  work: valueFor('work'),
  pro: valueFor('pro'),
})

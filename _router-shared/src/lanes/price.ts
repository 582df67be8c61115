// The user's prices, and which endpoints have none.
import { isDeepStrictEqual } from 'node:util'
import type { Pools } from '../config/pools.ts'
import type { Price, SessionPrice } from '../config/pools-schema.ts'
import type { Usage } from '../ultra/workers/workers.ts'
import { type Endpoint, endpointLabel, LANES, type Lane } from './endpoint.ts'

export interface Prices {
  currency: string
  /** For the lead and for web searches. */
  session?: SessionPrice
  /** By `endpointLabel`. */
  endpoints: Record<string, Price>
  /** What a run could use that has no price. */
  unpriced: string[]
}

const BYTES_PER_TOKEN = 4

/** For what a server leaves uncounted. */
export const estimateTokens = (value: unknown): number =>
  Math.ceil(Buffer.byteLength(JSON.stringify(value)) / BYTES_PER_TOKEN)

/** A price holds for its model and address wherever they are named, the environment and the session included. */
export function pricesOf(pools: Pools, session?: Endpoint): Prices {
  const named = (lane: Lane): Endpoint[] => [...pools.lanes[lane], ...pools.dynamic.prefer[lane]]
  const endpoints: Prices['endpoints'] = {}
  if (session && pools.price) endpoints[endpointLabel(session)] = pools.price
  Object.assign(endpoints, statedPrices(LANES.flatMap(named)))
  const used = [session ?? [], LANES.flatMap(lane => pools.env[lane] ?? named(lane))].flat().map(endpointLabel)
  return {
    currency: pools.currency,
    session: pools.price ?? (session && endpoints[endpointLabel(session)]),
    endpoints,
    unpriced: [...new Set(used)].filter(label => !endpoints[label]),
  }
}

function statedPrices(endpoints: Endpoint[]): Prices['endpoints'] {
  const prices: Prices['endpoints'] = {}
  for (const endpoint of endpoints) {
    const [label, { price }] = [endpointLabel(endpoint), endpoint]
    if (!price) continue
    if (!isDeepStrictEqual(prices[label] ?? price, price))
      throw new Error(`pools.json gives ${label} two different prices. Keep one; it holds wherever that model is named`)
    prices[label] = price
  }
  return prices
}

/** A cap that left a model out would not be one. */
export function requirePrices({ maxCost }: Pools['caps'], { unpriced }: Prices): void {
  if (maxCost === undefined || unpriced.length === 0) return
  throw new Error(
    `caps.maxCost needs a price for every model in use, and there is none for ${unpriced.join(', ')}. In pools.json, add "price": {"input": …, "cached": …, "output": …} to its endpoint, or at the top for the session's model, which the lead uses`,
  )
}

export const checkPrices = (pools: Pools, session?: Endpoint): void =>
  requirePrices(pools.caps, pricesOf(pools, session))

/** Undefined without a price. */
export const priced = ({ input, cached, output }: Usage, price?: Price): number | undefined =>
  price && (input * price.input + cached * (price.cached ?? price.input) + output * price.output) / 1e6

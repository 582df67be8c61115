// What a run asks of its lanes: an endpoint for each worker.
import { Refusal } from '../messages/reason.ts'
import type { Endpoint, EndpointFailure, Lane, LaneSource } from './endpoint.ts'
import type { Prices } from './price.ts'

export interface Lease {
  endpoint: Endpoint
  /** Frees the place. A failure rests the endpoint, so that the next lease goes to another in the lane. */
  release(failure?: EndpointFailure): void
}

export interface LeaseWish {
  /** Models to avoid while the lane has another. */
  unlike?: string[]
  /** When to stop waiting for the end of an outage, in milliseconds since the epoch. */
  waitUntil?: number
}

export interface ProbeResult {
  lane: Lane
  endpoint: Endpoint
  /** Time to the first token; absent when the endpoint was slow, saturated or down. */
  ttftMs?: number
  problem?: string
}

export interface Lanes {
  /** The session's model, which the lead uses. */
  readonly session: Endpoint
  readonly prices: Prices
  /** Who serves each lane at the moment. */
  describe(): Record<Lane, { source: LaneSource; endpoints: Endpoint[] }>
  /** Pings these lanes' preferred endpoints, all at once. Called at each fan-out. */
  probe(lanes: Lane[], signal: AbortSignal): Promise<ProbeResult[]>
  /**
   * Waits for a free place. The outage of an endpoint that has answered before is waited out, and other failures a few
   * times; then it rejects with `LaneDown`.
   */
  lease(lane: Lane, options: LeaseWish & { signal: AbortSignal }): Promise<Lease>
  /** Notes that an endpoint has answered a request. */
  heardFrom(endpoint: Endpoint): void
  /** Pings it, to tell an outage from a request that it cannot serve. */
  isUp(endpoint: Endpoint, signal: AbortSignal): Promise<boolean>
}

export class LaneDown extends Refusal {}

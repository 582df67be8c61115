// What a run asks of its lanes: an endpoint for each worker.
import type { Endpoint, EndpointFailure, Lane, LaneSource } from './endpoint.ts'

export interface Lease {
  endpoint: Endpoint
  /** Frees the place. A failure rests the endpoint, so that the next lease goes to another in the lane. */
  release(failure?: EndpointFailure): void
}

export interface ProbeResult {
  lane: Lane
  endpoint: Endpoint
  /** Time to the first token; absent when the endpoint was slow, saturated or down. */
  ttftMs?: number
  problem?: string
}

export interface Lanes {
  /** Who serves each lane at the moment. */
  describe(): Record<Lane, { source: LaneSource; endpoints: Endpoint[] }>
  /** Pings these lanes' preferred endpoints, all at once. Called at each fan-out. */
  probe(lanes: Lane[], signal: AbortSignal): Promise<ProbeResult[]>
  /**
   * Waits for a free place, preferring a model that is not in `unlike`. Rests are waited out a few times;
   * when every endpoint of the lane keeps failing it rejects with `LaneDown`.
   */
  lease(lane: Lane, options: { unlike?: string[]; signal: AbortSignal }): Promise<Lease>
}

export class LaneDown extends Error {}

// The workers that are live: how many there may be, who hears a steer, and the pings of their lanes.
import pLimit from 'p-limit'
import { endpointLabel, type Lane } from '../../lanes/endpoint.ts'
import type { Lanes } from '../../lanes/lease.ts'
import type { Ledger } from '../ledger/ledger.ts'
import type { Workers } from './workers.ts'

export interface WorkerPool {
  workers: Workers
  /** Runs `work` once fewer than `maxWorkers` are live. */
  admit<T>(work: () => Promise<T>): Promise<T>
  /** One for each live worker, to pass a steer on to it. */
  steerListeners: Set<(message: string) => void>
  probe(lanes: Lane[]): Promise<void>
}

export function openWorkerPool(ledger: Ledger, workers: Workers, lanes: Lanes, signal: AbortSignal): WorkerPool {
  return {
    workers,
    admit: pLimit(ledger.state.terms.caps.maxWorkers),
    steerListeners: new Set(),
    async probe(wanted) {
      for (const { endpoint, ...found } of await lanes.probe(wanted, signal)) {
        ledger.record({ type: 'lane.probed', endpoint: endpointLabel(endpoint), ...found })
      }
    },
  }
}

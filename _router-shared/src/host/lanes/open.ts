// Opens the lanes for one run on this host.
import { randomUUID } from 'node:crypto'
import type { Pools } from '../../config/pools.ts'
import { createLanes } from '../../lanes/dispatch.ts'
import { type Endpoint, endpointId, endpointLabel } from '../../lanes/endpoint.ts'
import type { Lanes } from '../../lanes/lease.ts'
import type { Secrets } from '../../lanes/secrets.ts'
import { registerAdapter } from '../dsh/adapters.ts'
import type { Agent, Context, Dispose } from '../dsh/context.ts'
import type { LlmRoute } from '../dsh/llm.ts'
import { urlAdapter } from './adapter.ts'
import { OWN_PROVIDERS, resolveLanes } from './resolve.ts'

export interface OpenLanes {
  lanes: Lanes
  /** The keys of every lane and of the session's provider, and the variables that hold them. */
  secrets: Secrets
  /** A child agent's `agentOptions` for a leased endpoint. */
  routeOf(endpoint: Endpoint): LlmRoute
  /** Takes the URL endpoints off the host again. */
  dispose(): void
}

/** Rejects on an unknown provider or an unset key, before any token is spent. */
export async function openLanes(ctx: Context, agent: Agent, pools: Pools): Promise<OpenLanes> {
  const { session, secrets, ping } = await resolveLanes(ctx, agent, pools)
  const registered = new Map<string, { provider: string; dispose: Dispose }>()
  let disposed = false

  function routeOf(endpoint: Endpoint): LlmRoute {
    if (endpoint.kind === 'provider') return { provider: endpoint.provider, model: endpoint.model }
    if (disposed) throw new Error(`the run has ended, so ${endpointLabel(endpoint)} takes no more workers`)
    let provider = registered.get(endpointId(endpoint))?.provider
    if (!provider) {
      provider = OWN_PROVIDERS + randomUUID()
      const dispose = registerAdapter(ctx, provider, urlAdapter(endpoint, process.env))
      registered.set(endpointId(endpoint), { provider, dispose })
    }
    return { provider, model: endpoint.model }
  }

  function dispose(): void {
    disposed = true
    for (const registration of registered.values()) registration.dispose()
    registered.clear()
  }

  return { lanes: createLanes(pools, session, ping), secrets, routeOf, dispose }
}

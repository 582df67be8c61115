// Holds the user's lanes against this host: the session's model, the providers that it knows and their keys.

import { laneVariable } from '../../config/entries.ts'
import type { Pools } from '../../config/pools.ts'
import { type Endpoint, LANES } from '../../lanes/endpoint.ts'
import { pingUrl } from '../../lanes/openai/client.ts'
import { checkLanes } from '../../lanes/order.ts'
import { PING_TOOL, type Ping } from '../../lanes/probe.ts'
import { type Secrets, secretsOf, withoutKeys } from '../../lanes/secrets.ts'
import { suggestion } from '../../schema.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { projectFileOf, providerKey } from '../dsh/keys.ts'
import { type LlmRoute, llmOf, sessionRoute } from '../dsh/llm.ts'
import { textBlocks, userMessage } from '../dsh/messages.ts'

/** Starts the ids under which URL endpoints are registered. */
export const OWN_PROVIDERS = 'router-trio-'

/** Rejects on any fault in the configuration, and sends nothing to a model. */
export async function resolveLanes(
  ctx: Context,
  agent: Agent,
  pools: Pools,
): Promise<{ session: Endpoint; secrets: Secrets; ping: Ping }> {
  refuseProjectVariables(ctx, pools)
  const session: Endpoint = { kind: 'provider', ...(await sessionRoute(ctx, agent)) }
  await checkLanes(pools, process.env, { session, check: endpoint => checkProvider(ctx, endpoint) })

  const secrets = await hostSecrets(ctx, agent, pools)
  const ping: Ping = (endpoint, signal) =>
    endpoint.kind === 'url' ? pingUrl(endpoint, process.env, signal) : pingProvider(ctx, endpoint, secrets, signal)
  return { session, secrets, ping }
}

/** The keys of every lane and of the session's provider, as far as they are set. */
export async function hostSecrets(ctx: Context, agent: Agent, pools: Pools): Promise<Secrets> {
  const named = LANES.flatMap(lane => [pools.env[lane] ?? [], pools.lanes[lane], pools.dynamic.prefer[lane]].flat())
  const providers = named.flatMap(endpoint => (endpoint.kind === 'provider' ? endpoint.provider : []))
  providers.push((await sessionRoute(ctx, agent)).provider)
  const keys = await Promise.all([...new Set(providers)].map(provider => providerKey(ctx, provider)))
  return secretsOf(pools, process.env, {
    names: keys.flatMap(key => key?.name ?? []),
    values: keys.flatMap(key => key?.value?.trim() || []),
  })
}

/** A cloned repository must not decide where its reader's code goes. */
function refuseProjectVariables(ctx: Context, pools: Pools): void {
  for (const name of LANES.filter(lane => pools.env[lane]).map(laneVariable)) {
    const file = projectFileOf(ctx, name) ?? projectFileOf(ctx, `${name}_MODEL`)
    if (!file) continue
    throw new Error(
      `${file} sets the lane ${name}, which a project's file may not do: remove it there and restart DSH. To use that lane, export it yourself or add it to $DSH_HOME/.env`,
    )
  }
}

/** Throws if the session's own model has no provider or no key. */
export const requireSessionModel = async (ctx: Context, agent: Agent): Promise<void> =>
  checkProvider(ctx, await sessionRoute(ctx, agent))

async function checkProvider(ctx: Context, { provider, model }: LlmRoute): Promise<void> {
  const llm = llmOf(ctx)
  const known = llm.listProviders().flatMap(({ id }) => (id.startsWith(OWN_PROVIDERS) ? [] : id))
  if (!known.includes(provider)) {
    throw new Error(
      `DSH has no provider "${provider}"${suggestion(provider, known)}: add it in DSH's settings, or give a URL`,
    )
  }
  await llm.resolveModelInfo(provider, model)
  const key = await providerKey(ctx, provider)
  if (key && !key.value) {
    throw new Error(`the provider "${provider}" has no key: enter it on DSH's Models page, or export ${key.name}`)
  }
}

async function pingProvider(
  ctx: Context,
  { provider, model }: LlmRoute,
  secrets: Secrets,
  signal: AbortSignal,
): Promise<void> {
  const messages = [{ ...userMessage('ping'), content: textBlocks('ping') }]
  for await (const chunk of llmOf(ctx).stream({
    provider,
    model,
    messages,
    tools: [PING_TOOL],
    maxTokens: 1,
    signal,
  })) {
    if (chunk.type === 'finish' && 'failure' in chunk.reason) {
      throw new Error(withoutKeys(chunk.reason.failure.message, secrets.values))
    }
    if (chunk.type.endsWith('-delta')) return
  }
}

// This host's models as a source for the proxy: the session's, and those of the lanes. The keys stay here.
import type { Pools } from '../../config/pools.ts'
import { type Endpoint, endpointLabel } from '../../lanes/endpoint.ts'
import {
  endpointsIn,
  type ModelOffer,
  type ModelSource,
  NOT_OFFERED,
  type OfferedModel,
  offeredId,
  type ProxyAnswer,
  type ProxyRequest,
  proxiedPools,
} from '../../lanes/proxy/models.ts'
import { withoutKeys } from '../../lanes/secrets.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { type LlmRoute, llmOf, type ModelRequest } from '../dsh/llm.ts'
import type { OpenLanes } from '../lanes/open.ts'
import { metered } from '../ultra/requests.ts'

export interface OpenPools extends Pick<OpenLanes, 'lanes' | 'secrets' | 'routeOf'> {
  pools: Pools
}

/** Any other kind, such as an image, names something that this host has stored. */
const PLAIN_BLOCKS = ['text', 'reasoning', 'tool-call', 'tool-result']

const plainBlocks = (blocks: { type: string; content?: unknown }[]): object[] =>
  blocks
    .filter(({ type }) => PLAIN_BLOCKS.includes(type))
    .map(block => (Array.isArray(block.content) ? { ...block, content: plainBlocks(block.content) } : block))

/** An adapter takes back its own signatures and reasoning only from messages that bear its name. */
function messagesFor({ id, messages }: ProxyRequest, { provider }: LlmRoute): ModelRequest['messages'] {
  return messages.map(message => {
    const { source = {} } = message as { source?: { provider?: string } }
    const content = plainBlocks(message.content)
    return { ...message, content, source: source.provider === id ? { ...source, provider } : source }
  }) as unknown as ModelRequest['messages']
}

/** The user's own pools come first, and so do their prices. */
export async function hostModels(ctx: Context, agent: Agent, all: [OpenPools, ...OpenPools[]]): Promise<ModelSource> {
  const llm = llmOf(ctx)
  const [own] = all
  const { session } = own.lanes
  const { reasoningEffort } = agent.model?.current() ?? agent.session.requestHeader()?.config ?? agent.options
  const keys = all.flatMap(({ secrets }) => secrets.values)
  const routes = new Map<string, () => LlmRoute & { reasoningEffort?: string }>()

  async function offered(endpoint: Endpoint, { routeOf }: OpenPools): Promise<OfferedModel> {
    const [id, { model }] = [offeredId(endpoint), endpoint]
    routes.set(id, () => ({
      ...routeOf(endpoint),
      ...(endpoint === session && reasoningEffort && { reasoningEffort }),
    }))
    const price = all.map(({ lanes }) => lanes.prices.endpoints[endpointLabel(endpoint)]).find(Boolean)
    if (endpoint.kind === 'url')
      return { id, model, price, contextWindow: endpoint.contextWindow, maxOutputTokens: endpoint.maxOutputTokens }
    const { context, defaultMaxTokens } = await llm.resolveModelInfo(endpoint.provider, model)
    return { id, model, price, contextWindow: context?.contextWindow, maxOutputTokens: defaultMaxTokens }
  }

  const models: ModelOffer['models'] = [await offered(session, own)]
  for (const each of all) {
    for (const endpoint of endpointsIn(each.pools)) {
      if (!routes.has(offeredId(endpoint))) models.push(await offered(endpoint, each))
    }
  }
  const { currency } = (all.find(({ lanes }) => Object.keys(lanes.prices.endpoints).length > 0) ?? own).pools

  return {
    offer: { models, currency, pools: proxiedPools(own.pools) },
    async ask(asked, onChunk, signal) {
      const { id, ...said } = asked
      const routeNow = routes.get(id)
      if (!routeNow) return NOT_OFFERED
      const answer: ProxyAnswer = {}
      const fail = ({ message, ...rest }: NonNullable<ProxyAnswer['failure']>): void => {
        if (!signal.aborted) answer.failure = { ...rest, message: withoutKeys(message, keys) }
      }
      try {
        const route = routeNow()
        const request = { ...said, ...route, messages: messagesFor(asked, route), signal } as ModelRequest
        for await (const chunk of metered(llm.stream(request), request, usage => Object.assign(answer, { usage }))) {
          if (chunk.type === 'finish') answer.cutOff = chunk.reason.kind === 'max-tokens'
          if (chunk.type === 'finish' && 'failure' in chunk.reason) fail(chunk.reason.failure)
          else onChunk(chunk)
        }
      } catch (error) {
        fail({ code: 'INVALID_REQUEST', message: (error as Error).message })
      }
      return answer
    },
  }
}

// The host's model service: its message and stream vocabulary, its providers, and the session's model.
import type { Failure } from '../../lanes/openai/failure.ts'
import {
  type Agent,
  type Context,
  type Dispose,
  type ModelRoute,
  missingFeature,
  service,
  type TextBlock,
} from './context.ts'

export interface LlmRoute {
  provider: string
  model: string
}

export type LlmBlock =
  | TextBlock
  | { type: 'reasoning'; text: string }
  | { type: 'image' }
  | { type: 'tool-call'; id: string; name: string; arguments: string }
  | { type: 'tool-result'; toolCallId: string; content: LlmBlock[] }

export interface ModelRequest extends LlmRoute {
  system?: string
  messages: { role: 'system' | 'user' | 'assistant'; content: LlmBlock[] }[]
  tools?: { name: string; description: string; parameters: object }[]
  temperature?: number
  maxTokens?: number
  stop?: string[]
  signal?: AbortSignal
}

/** The counts are disjoint: `inputTokens` leaves out what was read from the cache. */
export interface TokenUsage {
  inputTokens: number
  outputTokens: number
  cacheReadTokens?: number
  /** Only from Router Trio's own adapter, when a server left something uncounted. */
  estimated?: true
}

export type FinishReason =
  { kind: 'stop' | 'tool-calls' | 'max-tokens' } | { kind: 'error' | 'aborted'; failure: Failure }

export type StreamChunk =
  | { type: 'block-start'; index: number; blockType: LlmBlock['type'] }
  | { type: 'text-delta' | 'reasoning-delta'; index: number; text: string }
  | { type: 'tool-call-delta'; index: number; id: string; name: string; argumentsDelta: string }
  | { type: 'block-end'; index: number; block: LlmBlock }
  | { type: 'usage'; usage: TokenUsage }
  | { type: 'finish'; reason: FinishReason }

declare module './context.ts' {
  interface HostEvents {
    /** `purpose` marks a request beside the conversation, such as for its title. */
    'llm/stream'(
      request: ModelRequest & { sessionId?: string; purpose?: string },
      next: () => AsyncIterable<StreamChunk>,
    ): AsyncIterable<StreamChunk>
  }
}

export interface RetryPolicy {
  mode: 'normal'
  maxRetries: number
  retryableCodes: string[]
  initialDelayMs: number
  /** A longer Retry-After is not waited for: the request fails at once. */
  maxDelayMs: number
  jitterRatio: number
}

export interface Adapter {
  providerInfo(provider: string): { id: string; name: string }
  providerRetryPolicy(): RetryPolicy
  listModels(): Promise<never[]>
  resolveModel(
    provider: string,
    model: string,
  ): Promise<{
    provider: string
    id: string
    name: string
    inputModalities: ['text']
    context?: { contextWindow: number }
  }>
  stream(request: ModelRequest): AsyncIterable<StreamChunk>
}

export interface Llm {
  listProviders(): { id: string }[]
  /** Rejects for a model that the provider is sure not to have. */
  resolveModelInfo(
    provider: string,
    model: string,
  ): Promise<{ context?: { contextWindow: number }; defaultMaxTokens?: number }>
  registerAdapter(providers: string[], adapter: Adapter): Dispose
  /** A failure arrives as the finish reason, and is not retried. */
  stream(request: ModelRequest): AsyncIterable<StreamChunk>
}

interface WebApi {
  sessions?: {
    models?(request: { payload: { sessionId: string } }): Promise<{ result?: { value?: { current?: ModelRoute } } }>
  }
}

export const llmOf = (ctx: Context): Llm =>
  service<Llm>(ctx, 'llm', 'listProviders', 'resolveModelInfo', 'registerAdapter', 'stream')

/** On older hosts only the web API knows of a model that was picked after the session's latest request. */
async function pickedModel(ctx: Context, agent: Agent): Promise<ModelRoute | undefined> {
  if (agent.model) return agent.model.current()
  const { sessions } = Object(ctx.get('apiProxy')) as WebApi
  return (await sessions?.models?.({ payload: { sessionId: agent.id } }))?.result?.value?.current
}

export async function sessionRoute(ctx: Context, agent: Agent): Promise<LlmRoute> {
  const { provider, model } = (await pickedModel(ctx, agent)) ?? agent.session.requestHeader()?.config ?? agent.options
  if (!provider || !model) throw missingFeature("way to tell the session's model")
  return { provider, model }
}

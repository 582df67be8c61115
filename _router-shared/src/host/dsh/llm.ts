// The host's model service: its message and stream vocabulary, its providers and their keys, and the session's model.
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
  listConfigurableProviders?(): { provider: string; settingsNs: string; settingsPath: string[] }[]
  /** Rejects for a model that the provider is sure not to have. */
  resolveModelInfo(provider: string, model: string): Promise<unknown>
  registerAdapter(providers: string[], adapter: Adapter): Dispose
  /** A failure arrives as the finish reason, and is not retried. */
  stream(request: ModelRequest): AsyncIterable<StreamChunk>
}

interface Settings {
  get?(namespace: string): unknown
}

interface Credentials {
  resolve?(name: string): Promise<{ value: string } | undefined>
}

interface LaunchEnvironment {
  get?(name: string): { source: string; path?: string } | undefined
}

interface WebApi {
  sessions?: {
    models?(request: { payload: { sessionId: string } }): Promise<{ result?: { value?: { current?: ModelRoute } } }>
  }
}

export const llmOf = (ctx: Context): Llm =>
  service<Llm>(ctx, 'llm', 'listProviders', 'resolveModelInfo', 'registerAdapter', 'stream')

/** Only the web API knows of a model that was picked after the session's latest request. */
export async function sessionRoute(ctx: Context, agent: Agent): Promise<LlmRoute> {
  const picked = await (ctx.get('apiProxy') as WebApi | undefined)?.sessions?.models?.({
    payload: { sessionId: agent.id },
  })
  const { provider, model } = picked?.result?.value?.current ?? agent.session.requestHeader()?.config ?? agent.options
  if (!provider || !model) throw missingFeature("way to tell the session's model")
  return { provider, model }
}

/** The variable that a provider's settings name for its key, and its value. Undefined where the host does not say. */
export async function providerKey(
  ctx: Context,
  provider: string,
): Promise<{ name: string; value?: string } | undefined> {
  const entry = llmOf(ctx)
    .listConfigurableProviders?.()
    .find(known => known.provider === provider)
  if (!entry) return undefined
  const name = [...entry.settingsPath, 'apiKeyEnv'].reduce(
    (section, key) => (section as Record<string, unknown> | undefined)?.[key],
    (ctx.get('settings') as Settings | undefined)?.get?.(entry.settingsNs),
  )
  if (typeof name !== 'string') return undefined
  const stored = await (ctx.get('credentials') as Credentials | undefined)?.resolve?.(name)
  return { name, value: stored?.value ?? process.env[name] }
}

/** DSH adds the .env file of the folder it starts in to its environment. Gives that file, if the variable is from it. */
export function projectFileOf(ctx: Context, variable: string): string | undefined {
  const entry = (ctx.get('launchEnvironment') as LaunchEnvironment | undefined)?.get?.(variable)
  return entry?.source === 'project-env' ? (entry.path ?? '.env') : undefined
}

// Lets the host's agents talk to one OpenAI-compatible URL.
import type { Environment } from '../../home.ts'
import { endpointLabel, type UrlEndpoint } from '../../lanes/endpoint.ts'
import { streamChat } from '../../lanes/openai/client.ts'
import { RequestFailed } from '../../lanes/openai/failure.ts'
import { type Chunk, REASONING_FIELDS, type ReasoningField } from '../../lanes/openai/wire.ts'
import type { Adapter, RetryPolicy } from '../dsh/llm.ts'
import { replyOf } from './reply.ts'
import { chatRequestOf } from './request.ts'

/** Enough to save a worker's conversation from a hiccup. Anything longer is for the lane, which has other endpoints. */
const RETRIES: RetryPolicy = {
  mode: 'normal',
  maxRetries: 2,
  retryableCodes: ['EMPTY_RESPONSE', 'RATE_LIMIT', 'SERVER', 'TRANSPORT'],
  initialDelayMs: 250,
  maxDelayMs: 2000,
  jitterRatio: 0.1,
}

export function urlAdapter(endpoint: UrlEndpoint, env: Environment): Adapter {
  // Reasoning goes back under the name that it came with: a server ignores or refuses the other.
  let reasoningField: ReasoningField | undefined
  async function* notingReasoning(chunks: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
    for await (const chunk of chunks) {
      reasoningField ??= REASONING_FIELDS.find(field => typeof chunk.choices?.[0]?.delta?.[field] === 'string')
      yield chunk
    }
  }

  const { contextWindow, maxOutputTokens } = endpoint
  return {
    providerInfo: id => ({ id, name: endpointLabel(endpoint) }),
    providerRetryPolicy: () => RETRIES,
    // With no models to list, the endpoint stays out of the user's model picker.
    listModels: async () => [],
    resolveModel: async (provider, id) => ({
      provider,
      id,
      name: id,
      inputModalities: ['text'],
      ...(contextWindow && { context: { contextWindow } }),
    }),
    async *stream(request) {
      const chat = chatRequestOf({ ...request, maxTokens: request.maxTokens ?? maxOutputTokens }, reasoningField)
      try {
        yield* replyOf(notingReasoning(streamChat(endpoint, env, chat, request.signal)), chat)
      } catch (error) {
        if (!(error instanceof RequestFailed) || request.signal?.aborted) throw error
        yield { type: 'finish', reason: { kind: 'error', failure: error.failure } }
      }
    },
  }
}

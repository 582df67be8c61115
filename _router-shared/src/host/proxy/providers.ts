// The plugin that gives a DSH without keys the models of a proxy, each as a provider of its own.
import { PassThrough } from 'node:stream'
import type { ModelSource } from '../../lanes/proxy/models.ts'
import { connectModels } from '../../lanes/proxy/socket.ts'
import { registerAdapter } from '../dsh/adapters.ts'
import type { Context } from '../dsh/context.ts'
import type { ModelRequest, RetryPolicy, StreamChunk } from '../dsh/llm.ts'

/** As DSH retries its own providers. */
const RETRIES: RetryPolicy = {
  mode: 'normal',
  maxRetries: 5,
  retryableCodes: ['EMPTY_RESPONSE', 'RATE_LIMIT', 'SERVER', 'TIMEOUT', 'TRANSPORT'],
  initialDelayMs: 500,
  maxDelayMs: 10_000,
  jitterRatio: 0.1,
}

export const name = 'router-trio-providers'
export const inject = ['llm']

async function* answerFrom(source: ModelSource, request: ModelRequest): AsyncGenerator<StreamChunk> {
  const { provider: id, system, messages, tools, temperature, maxTokens, stop } = request
  const chunks = new PassThrough({ objectMode: true })
  const dropped = new AbortController()
  const signal = AbortSignal.any([dropped.signal, request.signal ?? dropped.signal])
  const answered = source
    .ask({ id, system, messages, tools, temperature, maxTokens, stop }, chunk => chunks.write(chunk), signal)
    .finally(() => chunks.end())
  try {
    yield* chunks
    const { failure } = await answered
    if (signal.aborted)
      yield { type: 'finish', reason: { kind: 'aborted', failure: { code: 'ABORTED', message: 'aborted' } } }
    else if (failure) yield { type: 'finish', reason: { kind: 'error', failure } }
  } finally {
    dropped.abort()
  }
}

export async function apply(ctx: Context, { socket }: { socket: string }): Promise<void> {
  const source = await connectModels(socket)
  const { models } = source.offer
  for (const { id, model, contextWindow } of models) {
    registerAdapter(ctx, id, {
      providerInfo: () => ({ id, name: model }),
      providerRetryPolicy: () => RETRIES,
      listModels: async () => [],
      resolveModel: async () => ({
        provider: id,
        id: model,
        name: model,
        inputModalities: ['text'],
        ...(contextWindow && { context: { contextWindow } }),
      }),
      stream: request => answerFrom(source, request),
    })
  }
  // Before the adapter, which gets messages in one form for all releases. The other end is a DSH, and wants its own.
  ctx.on('llm/stream', (request, next) =>
    models.some(({ id }) => id === request.provider) ? answerFrom(source, request) : next(),
  )
}

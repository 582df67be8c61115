// Stands between an agent and its model, whoever provides that: counts what each request used, and mends tool calls.
import { callsIn, coerce } from '../../coerce.ts'
import { isOverflow } from '../../lanes/openai/failure.ts'
import { estimateTokens } from '../../lanes/price.ts'
import type { Usage } from '../../ultra/workers/workers.ts'
import type { Context, Dispose, Session } from '../dsh/context.ts'
import type { LlmBlock, ModelRequest, StreamChunk, TokenUsage } from '../dsh/llm.ts'
import { newCallId } from '../lanes/reply.ts'

type Chunks = AsyncIterable<StreamChunk>

/** Passes the answer to each request of this session through `wrap`, those for compaction included. */
export const wrapAnswers = (
  ctx: Context,
  session: Session,
  wrap: (chunks: Chunks, request: ModelRequest) => Chunks,
): Dispose =>
  ctx.on('llm/stream', (request, next) => (request.sessionId === session.id ? wrap(next(), request) : next()), {
    prepend: true,
  })

export type HostUsage = TokenUsage & { cacheWriteTokens?: number; reasoningTokens?: number }

export function usageFrom(counted: HostUsage): Usage {
  const { inputTokens = 0, cacheWriteTokens = 0, cacheReadTokens = 0, outputTokens = 0, reasoningTokens = 0 } = counted
  // Thinking is part of the output, so a larger count shows that this server keeps the two apart.
  const output = outputTokens + (reasoningTokens > outputTokens ? reasoningTokens : 0)
  return {
    input: inputTokens + cacheWriteTokens,
    cached: cacheReadTokens,
    output,
    ...(counted.estimated && { estimated: true }),
  }
}

/** A request that broke off or was cancelled is paid for too, and is estimated. One that was refused is not. */
export async function* metered(
  chunks: Chunks,
  { system, messages, tools, signal }: ModelRequest,
  onUsage: (usage: Usage, brokeOff: boolean) => void,
): AsyncGenerator<StreamChunk> {
  if (signal?.aborted) return yield* chunks
  let counted: Usage | undefined
  let written = ''
  let brokeOff = true
  try {
    for await (const chunk of chunks) {
      if (chunk.type === 'usage') counted = usageFrom(chunk.usage)
      if (chunk.type === 'finish') brokeOff = 'failure' in chunk.reason
      written += 'text' in chunk ? chunk.text : 'argumentsDelta' in chunk ? chunk.argumentsDelta : ''
      yield chunk
    }
  } finally {
    if (counted && counted.input + counted.cached + counted.output > 0) onUsage(counted, brokeOff)
    else if (written || !brokeOff || signal?.aborted) {
      const input = estimateTokens([system, messages.map(message => message.content), tools])
      onUsage({ input, cached: 0, output: written ? estimateTokens(written) : 0, estimated: true }, brokeOff)
    }
  }
}

/** Before the host sees a call, so that its guards judge the very arguments that the tool gets. */
export async function* mended(chunks: Chunks, { tools = [] }: ModelRequest): AsyncGenerator<StreamChunk> {
  const unglued: (LlmBlock & { type: 'tool-call' })[] = []
  let blocks = 0
  for await (const chunk of chunks) {
    if ('index' in chunk) blocks = Math.max(blocks, chunk.index + 1)
    if (chunk.type === 'block-end' && chunk.block.type === 'tool-call') {
      const { block } = chunk
      const schema = tools.find(tool => tool.name === block.name)?.parameters ?? {}
      const calls = callsIn(block.arguments).map(args => JSON.stringify(coerce(schema, args)))
      unglued.push(...calls.slice(1).map(args => ({ ...block, id: newCallId(), arguments: args })))
      yield { ...chunk, block: { ...block, arguments: calls[0] ?? block.arguments } }
      continue
    }
    for (const block of chunk.type === 'usage' || chunk.type === 'finish' ? unglued.splice(0) : []) {
      const index = blocks++
      yield { type: 'block-start', index, blockType: 'tool-call' }
      yield { type: 'tool-call-delta', index, id: block.id, name: block.name, argumentsDelta: block.arguments }
      yield { type: 'block-end', index, block }
    }
    yield withOverflowNamed(chunk)
  }
}

/** DSH shortens a conversation on this code alone, and its own adapters know few of the wordings. */
function withOverflowNamed(chunk: StreamChunk): StreamChunk {
  if (chunk.type !== 'finish' || chunk.reason.kind !== 'error') return chunk
  const { failure } = chunk.reason
  if (failure.code === 'RATE_LIMIT' || !isOverflow(failure.message)) return chunk
  return { ...chunk, reason: { kind: 'error', failure: { ...failure, code: 'CONTEXT_WINDOW_EXCEEDED' } } }
}

// A server's stream of deltas as the host's stream of blocks.
import { randomUUID } from 'node:crypto'
import type { ChatRequest, Chunk, ToolCallDelta } from '../../lanes/openai/wire.ts'
import type { FinishReason, LlmBlock, StreamChunk, TokenUsage } from '../dsh/llm.ts'

const BYTES_PER_TOKEN = 4

type Prose = { type: 'text' | 'reasoning'; text: string }
type Call = LlmBlock & { type: 'tool-call' }

export async function* replyOf(chunks: AsyncIterable<Chunk>, request: ChatRequest): AsyncGenerator<StreamChunk> {
  const prose: Prose[] = []
  const calls: Call[] = []
  const callAt = new Map<ToolCallDelta['index'], Call>()
  let counts: Pick<Chunk, 'usage' | 'timings'> = {}
  let finish = 'stop'

  function* addProse(type: Prose['type'], text?: string | null): Generator<StreamChunk> {
    if (!text) return
    let block = prose.find(open => open.type === type)
    if (!block) {
      block = { type, text: '' }
      yield { type: 'block-start', index: prose.push(block) - 1, blockType: type }
    }
    block.text += text
    yield { type: `${type}-delta`, index: prose.indexOf(block), text }
  }

  function addToCall({ index, id, function: part }: ToolCallDelta): void {
    let call = callAt.get(index)
    // Some Ollama versions give every call the index 0.
    if (!call || (id && part?.name && call.id && id !== call.id)) {
      call = { type: 'tool-call', id: '', name: '', arguments: '' }
      calls.push(call)
      callAt.set(index, call)
    }
    call.id ||= id ?? ''
    call.name ||= part?.name ?? ''
    call.arguments += part?.arguments ?? ''
  }

  for await (const { choices, usage, timings } of chunks) {
    const { delta, finish_reason } = choices?.[0] ?? {}
    yield* addProse('reasoning', delta?.reasoning_content || delta?.reasoning)
    yield* addProse('text', delta?.content)
    delta?.tool_calls?.forEach(addToCall)
    finish = finish_reason || finish
    counts = { usage: usage ?? counts.usage, timings: timings ?? counts.timings }
  }

  for (const [index, block] of prose.entries()) yield { type: 'block-end', index, block }
  for (const [position, call] of calls.entries()) {
    const index = prose.length + position
    const block = { ...call, id: call.id || `call_${randomUUID().slice(0, 8)}`, arguments: call.arguments || '{}' }
    yield { type: 'block-start', index, blockType: 'tool-call' }
    yield { type: 'tool-call-delta', index, id: block.id, name: block.name, argumentsDelta: block.arguments }
    yield { type: 'block-end', index, block }
  }
  yield { type: 'usage', usage: usageOf(counts, request, [...prose, ...calls]) }
  yield { type: 'finish', reason: reasonOf(finish, prose, calls) }
}

/** What a server leaves uncounted is estimated, or the token cap would never be reached. */
function usageOf(
  { usage, timings }: Pick<Chunk, 'usage' | 'timings'>,
  request: ChatRequest,
  answer: LlmBlock[],
): TokenUsage {
  const estimate = (value: object): number => Math.ceil(Buffer.byteLength(JSON.stringify(value)) / BYTES_PER_TOKEN)
  const cached = usage?.prompt_tokens_details?.cached_tokens ?? usage?.prompt_cache_hit_tokens ?? timings?.cache_n ?? 0
  return {
    inputTokens: Math.max(0, (usage?.prompt_tokens ?? estimate(request)) - cached),
    cacheReadTokens: cached,
    outputTokens: usage?.completion_tokens ?? estimate(answer),
  }
}

function reasonOf(finish: string, prose: Prose[], calls: Call[]): FinishReason {
  const failed = (code: string, message: string): FinishReason => ({ kind: 'error', failure: { message, code } })
  if (finish === 'length') return { kind: 'max-tokens' }
  if (finish === 'content_filter') return failed('CONTENT_FILTER', "the server's content filter stopped the answer")
  if (['error', 'abort', 'insufficient_system_resource'].includes(finish)) {
    return failed('SERVER', `the server gave up on the answer (${finish})`)
  }
  if (calls.length > 0) return { kind: 'tool-calls' }
  return prose.length > 0 ? { kind: 'stop' } : failed('EMPTY_RESPONSE', 'the answer was empty')
}

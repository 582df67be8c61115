// A server's stream of deltas as the host's stream of blocks.
import { randomUUID } from 'node:crypto'
import { callsIn, isJsonObject, type JsonObject } from '../../coerce.ts'
import { shortLine } from '../../lanes/openai/failure.ts'
import type { ChatRequest, Chunk, TokenCounts, ToolCallDelta } from '../../lanes/openai/wire.ts'
import { estimateTokens } from '../../lanes/price.ts'
import type { FinishReason, StreamChunk, TokenUsage } from '../dsh/llm.ts'

type Prose = { type: 'text' | 'reasoning'; text: string }

interface DraftCall {
  index?: number
  id: string
  name: string
  /** Of its arguments. */
  pieces: string[]
  opaque: JsonObject
}

/** The server's own fields on a message, and on each call by its id. The host keeps them, and they go back unread. */
export interface Echo {
  message: JsonObject
  calls: Record<string, JsonObject>
}

const FINISHED = /^(stop|stop_sequence|eos|eos_token|end|end_turn|completed?|tool_calls?|tool_use|function_call)$/i
const CUT_OFF = /^(length|model_length|max_(output_)?tokens)$/i
const FILTERED = /filter|safety|sensitive|refusal|recitation|prohibited|blocklist/i

export async function* replyOf(chunks: AsyncIterable<Chunk>, request: ChatRequest): AsyncGenerator<StreamChunk> {
  const prose: Prose[] = []
  const calls: DraftCall[] = []
  let opaque: JsonObject = {}
  let counts: TokenCounts | undefined
  let finish = 'stop'

  function* addProse(type: Prose['type'], text?: string): Generator<StreamChunk> {
    if (!text) return
    let block = prose.find(open => open.type === type)
    if (!block) {
      block = { type, text: '' }
      yield { type: 'block-start', index: prose.push(block) - 1, blockType: type }
    }
    block.text += text
    yield { type: `${type}-delta`, index: prose.indexOf(block), text }
  }
  const usage = (): StreamChunk => {
    const answer = [...prose.map(block => block.text), ...calls.map(call => call.name + call.pieces.join(''))]
    return { type: 'usage', usage: usageOf(counts ?? {}, request, answer) }
  }

  try {
    for await (const chunk of chunks) {
      const [{ delta, finish_reason }] = chunk.choices
      counts = { ...counts, ...chunk.counts }
      yield* addProse('reasoning', delta.reasoning_content || delta.reasoning || delta.thinking)
      yield* addProse('text', delta.content)
      for (const part of delta.tool_calls) addToCalls(calls, part)
      opaque = merged(opaque, delta.opaque)
      finish = finish_reason || finish
    }
  } catch (error) {
    // An answer that broke off is still paid for.
    if (counts) yield usage()
    throw error
  }

  for (const [index, block] of prose.entries()) yield { type: 'block-end', index, block }
  const echo: Echo = { message: opaque, calls: {} }
  for (const [position, call] of calls.entries()) {
    const index = prose.length + position
    const id = call.id && !Object.hasOwn(echo.calls, call.id) ? call.id : newCallId()
    echo.calls[id] = call.opaque
    const block = { type: 'tool-call' as const, id, name: call.name, arguments: argumentsOf(call) }
    yield { type: 'block-start', index, blockType: 'tool-call' }
    yield { type: 'tool-call-delta', index, id, name: block.name, argumentsDelta: block.arguments }
    yield { type: 'block-end', index, block }
  }
  yield usage()
  const hasEcho = [opaque, ...Object.values(echo.calls)].some(fields => Object.keys(fields).length > 0)
  yield { type: 'finish', reason: reasonOf(finish, prose, calls), ...(hasEcho && { replayState: { response: echo } }) }
}

/** Nine letters and digits, the one form that every server takes. */
export const newCallId = (): string => randomUUID().replace('-', '').slice(0, 9)

/** Servers number every call 0, or none, and give one id to all calls or a new one to each piece. */
function addToCalls(calls: DraftCall[], part: ToolCallDelta): void {
  const { index, id = '', name = '' } = part
  const atIndex = calls.filter(call => call.index === index)
  let call = atIndex.findLast(open => id && open.id === id) ?? atIndex.at(-1) ?? (name ? undefined : calls.at(-1))
  const isAnother = (open: DraftCall): boolean =>
    name !== open.name || (Boolean(id && open.id) && id !== open.id && callsIn(open.pieces.join('')).length > 0)
  if (!call || (name && call.name && isAnother(call))) {
    call = { index, id: '', name: '', pieces: [], opaque: {} }
    calls.push(call)
  }
  call.id ||= id
  call.name ||= name
  if (part.arguments) call.pieces.push(part.arguments)
  call.opaque = merged(call.opaque, part.opaque)
}

function argumentsOf({ pieces }: DraftCall): string {
  const [whole, last = ''] = [pieces.join(''), pieces.at(-1)]
  // Some servers send all that they have so far in each piece.
  const grows = pieces.every(piece => last.startsWith(piece)) && callsIn(whole).length === 0
  return (grows ? last : whole) || '{}'
}

/** Adds a piece of a field to what came before: text goes on, and so does the item of a list with the same index. */
function merged(before: JsonObject, more: JsonObject): JsonObject {
  function join(key: string, old: unknown, piece: unknown): unknown {
    if (isJsonObject(old) && isJsonObject(piece)) return merged(old, piece)
    if (Array.isArray(old) && Array.isArray(piece)) return piece.reduce(withItem, old)
    if (typeof old !== 'string' || typeof piece !== 'string') return piece ?? old ?? null
    // A label or a signature may be repeated in every piece.
    return old === piece && !/text|summary|thinking|content/.test(key) ? old : old + piece
  }
  const joined = Object.entries(more).map(([key, piece]) => [key, join(key, before[key], piece)])
  return { ...before, ...Object.fromEntries(joined) }
}

function withItem(items: unknown[], item: unknown): unknown[] {
  const last = items.at(-1)
  if (!isJsonObject(last) || !isJsonObject(item) || item.index === undefined) return [...items, item]
  const isSame = ['index', 'type', 'id'].every(
    key => !(last[key] != null && item[key] != null) || last[key] === item[key],
  )
  return isSame && !(last.data && item.data) ? items.with(-1, merged(last, item)) : [...items, item]
}

/** What a server leaves uncounted is estimated, or no cap would ever be reached. */
function usageOf(counts: TokenCounts, request: ChatRequest, answer: string[]): TokenUsage {
  const { prompt = estimateTokens(request), cached = 0, completion = estimateTokens(answer), reasoning = 0 } = counts
  // Some servers leave the thinking out of the completion, and it shows only in the total.
  const inTotal = counts.total && counts.prompt ? counts.total - prompt : 0
  const output = Math.max(inTotal, reasoning > completion ? completion + reasoning : completion)
  const usage = { inputTokens: Math.max(0, prompt - cached), cacheReadTokens: cached, outputTokens: output }
  return counts.prompt === undefined || counts.completion === undefined ? { ...usage, estimated: true } : usage
}

function reasonOf(finish: string, prose: Prose[], calls: DraftCall[]): FinishReason {
  const failed = (code: string, message: string): FinishReason => ({ kind: 'error', failure: { message, code } })
  const named = shortLine(finish).slice(0, 60)
  if (CUT_OFF.test(finish)) return { kind: 'max-tokens' }
  if (/context/i.test(finish)) return failed('CONTEXT_WINDOW_EXCEEDED', `the context is full (${named})`)
  if (FILTERED.test(finish))
    return failed('CONTENT_FILTER', `the server's content filter stopped the answer (${named})`)
  if (!FINISHED.test(finish)) return failed('SERVER', `the server gave up on the answer (${named})`)
  if (calls.length > 0) return { kind: 'tool-calls' }
  return prose.length > 0 ? { kind: 'stop' } : failed('EMPTY_RESPONSE', 'the answer was empty')
}

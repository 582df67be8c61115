// The chat-completions protocol: what is sent, and one form for the many ways in which servers answer.
import { isJsonObject, type JsonObject } from '../../coerce.ts'

/** DeepSeek and llama.cpp use the first; Ollama and vLLM the second. */
export const REASONING_FIELDS = ['reasoning_content', 'reasoning'] as const
export type ReasoningField = (typeof REASONING_FIELDS)[number]

export interface ChatCall {
  id: string
  type: 'function'
  function: { name: string; arguments: string }
}

/** An assistant's message and its calls may also hold the server's own fields. */
export type ChatMessage =
  | { role: 'system' | 'user'; content: string }
  | { role: 'tool'; tool_call_id: string; content: string; name?: string }
  | ({ role: 'assistant'; content: string | null; tool_calls?: ChatCall[] } & { [Field in ReasoningField]?: string })

export interface ChatRequest {
  messages: ChatMessage[]
  tools?: { type: 'function'; function: { name: string; description: string; parameters: object } }[]
  max_tokens?: number
  temperature?: number
  stop?: string[]
}

export interface ToolCallDelta {
  index?: number
  id?: string
  name?: string
  arguments?: string
  /** Fields that mean something to the server alone, such as a signature. */
  opaque: JsonObject
}

type Delta = { content?: string; thinking?: string; tool_calls: ToolCallDelta[]; opaque: JsonObject } & {
  [Field in ReasoningField]?: string
}

/** `prompt` includes `cached`. */
export type TokenCounts = Partial<Record<'prompt' | 'cached' | 'completion' | 'reasoning' | 'total', number>>

export interface Chunk {
  choices: [{ delta: Delta; finish_reason?: string }]
  counts: TokenCounts
}

const MESSAGE_FIELDS = ['role', 'content', 'tool_calls', 'function_call', 'refusal', ...REASONING_FIELDS]
const CALL_FIELDS = ['index', 'id', 'type', 'function', 'name', 'arguments']
/** These describe the stream, and are no part of the message. */
const STREAM_FIELDS = ['index', 'name', 'channel', 'token_id', 'token_ids', 'logprobs', 'annotations', 'audio']

const fieldsOf = (value: unknown): JsonObject => (isJsonObject(value) ? value : {})
const listOf = (value: unknown): unknown[] => [value ?? []].flat()
const textIn = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined)
const countIn = (...values: unknown[]): number | undefined =>
  values
    .map(value => (/^\d+$/.test(textIn(value) ?? '') ? Number(value) : value))
    .find((value): value is number => Number.isFinite(value) && (value as number) >= 0)

function otherFields(fields: JsonObject, known: string[]): JsonObject {
  const isEmpty = (value: unknown): boolean => value === null || value === '' || listOf(value).length === 0
  return Object.fromEntries(Object.entries(fields).filter(([key, value]) => !known.includes(key) && !isEmpty(value)))
}

const isThought = (part: unknown): boolean => /thinking|reasoning/.test(textIn(fieldsOf(part).type) ?? '')

/** Content is text, or a list of parts, which may hold parts themselves. */
function wordsIn(content: unknown): string {
  if (Array.isArray(content)) return content.map(wordsIn).join('')
  if (!isJsonObject(content)) return typeof content === 'string' || typeof content === 'number' ? `${content}` : ''
  return wordsIn(content.text ?? content.thinking ?? content.summary)
}

function callOf(value: unknown): ToolCallDelta {
  const call = fieldsOf(value)
  const { name, arguments: args } = fieldsOf(call.function ?? call)
  const inner = otherFields(fieldsOf(call.function), CALL_FIELDS)
  return {
    index: countIn(call.index),
    id: textIn(call.id) ?? countIn(call.id)?.toString(),
    name: textIn(name),
    arguments: isJsonObject(args) ? JSON.stringify(args) : textIn(args),
    opaque: { ...otherFields(call, CALL_FIELDS), ...(Object.keys(inner).length > 0 && { function: inner }) },
  }
}

function deltaOf(message: JsonObject): Delta {
  const parts = listOf(message.content ?? message.refusal)
  const calls = listOf(message.tool_calls)
  return {
    content: wordsIn(parts.filter(part => !isThought(part))),
    thinking: wordsIn(parts.filter(isThought)),
    reasoning_content: textIn(message.reasoning_content),
    reasoning: textIn(message.reasoning),
    tool_calls: (calls.length > 0 ? calls : listOf(message.function_call)).map(callOf),
    opaque: otherFields(message, [...MESSAGE_FIELDS, ...STREAM_FIELDS]),
  }
}

function countsOf(chunk: JsonObject, choice: JsonObject): TokenCounts {
  const usage = fieldsOf(chunk.usage ?? choice.usage ?? fieldsOf(chunk.x_groq).usage)
  const counts: TokenCounts = {
    prompt: countIn(usage.prompt_tokens, usage.input_tokens),
    cached: countIn(
      fieldsOf(usage.prompt_tokens_details).cached_tokens,
      usage.prompt_cache_hit_tokens,
      usage.cached_tokens,
      fieldsOf(chunk.timings).cache_n,
    ),
    completion: countIn(usage.completion_tokens, usage.output_tokens),
    reasoning: countIn(fieldsOf(usage.completion_tokens_details).reasoning_tokens, usage.reasoning_tokens),
    total: countIn(usage.total_tokens),
  }
  // Some servers send zeros in every chunk but one.
  return Object.fromEntries(Object.entries(counts).filter(([, count]) => count))
}

/** Reads a piece of a stream, or a whole answer. After the first piece, a whole `message` would repeat the others. */
export function readChunk(chunk: JsonObject, isFirst: boolean): Chunk {
  const choice = fieldsOf(listOf(chunk.choices)[0])
  const delta = deltaOf(fieldsOf(choice.delta ?? (isFirst && choice.message)))
  return { choices: [{ delta, finish_reason: textIn(choice.finish_reason) }], counts: countsOf(chunk, choice) }
}

// The part of the chat-completions protocol that DeepSeek, vLLM, llama.cpp and Ollama have in common.
import { type Static, type TSchema, Type } from '@sinclair/typebox'
import { parser } from '../../schema.ts'

/** DeepSeek and llama.cpp use the first; Ollama and vLLM the second. */
export const REASONING_FIELDS = ['reasoning_content', 'reasoning'] as const
export type ReasoningField = (typeof REASONING_FIELDS)[number]

export type ChatMessage =
  | { role: 'system' | 'user'; content: string }
  | { role: 'tool'; tool_call_id: string; content: string }
  | ({
      role: 'assistant'
      content: string
      tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[]
    } & { [Field in ReasoningField]?: string })

export interface ChatRequest {
  messages: ChatMessage[]
  tools?: { type: 'function'; function: { name: string; description: string; parameters: object } }[]
  max_tokens?: number
  temperature?: number
  stop?: string[]
}

const maybe = <S extends TSchema>(schema: S) => Type.Optional(Type.Union([schema, Type.Null()]))
const text = maybe(Type.String())
const count = maybe(Type.Number())

const ToolCallDelta = Type.Object({
  index: count,
  id: text,
  function: maybe(Type.Object({ name: text, arguments: text })),
})
export type ToolCallDelta = Static<typeof ToolCallDelta>

const Delta = Type.Object({
  content: text,
  reasoning_content: text,
  reasoning: text,
  tool_calls: maybe(Type.Array(ToolCallDelta)),
})

const Chunk = Type.Object({
  choices: maybe(Type.Array(Type.Object({ delta: maybe(Delta), finish_reason: text }))),
  usage: maybe(
    Type.Object({
      prompt_tokens: count,
      completion_tokens: count,
      prompt_tokens_details: maybe(Type.Object({ cached_tokens: count })),
      /** DeepSeek's count of cached tokens. */
      prompt_cache_hit_tokens: count,
    }),
  ),
  /** llama.cpp's count of cached tokens. */
  timings: maybe(Type.Object({ cache_n: count })),
  /** A failure after the headers were sent. */
  error: Type.Optional(Type.Unknown()),
})
export type Chunk = Static<typeof Chunk>

export const parseChunk = parser(Chunk)

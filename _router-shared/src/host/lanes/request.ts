// The host's conversation as a chat-completions request, in the plainest form, which every server accepts.
import { isJsonObject } from '../../coerce.ts'
import type { ChatMessage, ChatRequest, ReasoningField } from '../../lanes/openai/wire.ts'
import type { LlmBlock, ModelRequest } from '../dsh/llm.ts'
import type { Echo } from './reply.ts'

interface SentMessage {
  role: string
  content: LlmBlock[]
  source?: { replayState?: { response?: Echo } }
}

/** `reasoningField` is where this server has put its reasoning, if it has sent any. */
export function chatRequestOf(request: ModelRequest, reasoningField?: ReasoningField): ChatRequest {
  const messages: ChatMessage[] = request.system ? [{ role: 'system', content: request.system }] : []
  for (const message of request.messages as SentMessage[]) {
    const { content } = message
    if (message.role === 'assistant') {
      messages.push(assistantMessage(message, reasoningField))
      continue
    }
    for (const result of content.filter(block => block.type === 'tool-result')) {
      messages.push({
        role: 'tool',
        tool_call_id: result.toolCallId,
        content: joined(result.content, 'text') || '(no output)',
      })
    }
    const text = joined(content, 'text')
    if (!text) continue
    // Some chat templates refuse a system message after the start, and several user messages in a row.
    const isLate = messages.some(sent => sent.role !== 'system') && /^(system|developer)$/.test(message.role)
    const role = isLate ? 'user' : (message.role as 'system' | 'user')
    const last = messages.at(-1)
    if (last?.role === role) last.content += `\n\n${text}`
    else messages.push({ role, content: text })
  }
  const tools = request.tools?.map(({ name, description, parameters }) => ({
    type: 'function' as const,
    function: { name, description, parameters },
  }))
  return {
    messages,
    tools: tools?.length ? tools : undefined,
    max_tokens: request.maxTokens,
    temperature: request.temperature,
    stop: request.stop,
  }
}

const joined = (blocks: LlmBlock[], type: 'text' | 'reasoning'): string =>
  blocks.map(block => (block.type === type ? block.text : '')).join('')

function assistantMessage({ content, source }: SentMessage, reasoningField?: ReasoningField): ChatMessage {
  const echo = source?.replayState?.response
  const calls = content
    .filter(block => block.type === 'tool-call')
    .map(({ id, name, arguments: args }) => {
      const { function: inner, ...opaque } = echo?.calls[id] ?? {}
      const called = { ...(isJsonObject(inner) && inner), name, arguments: isObjectText(args) ? args : '{}' }
      return { ...opaque, id, type: 'function' as const, function: called }
    })
  return {
    ...echo?.message,
    role: 'assistant',
    content: joined(content, 'text'),
    // DeepSeek refuses a tool call that comes back without this field, even when there was no reasoning.
    ...(reasoningField && { [reasoningField]: joined(content, 'reasoning') }),
    ...(calls.length > 0 && { tool_calls: calls }),
  }
}

/** Local servers parse the arguments of earlier calls, so one that the model garbled would fail every later request. */
function isObjectText(text: string): boolean {
  try {
    JSON.parse(text)
    return text.trimStart().startsWith('{')
  } catch {
    return false
  }
}

// The changes to a request that servers ask for in their refusals.
import { createHash } from 'node:crypto'
import { isJsonObject } from '../../coerce.ts'
import { escapeRegExp } from '../../text.ts'
import type { ChatMessage, ChatRequest } from './wire.ts'

export type RequestBody = ChatRequest & { model: string; max_completion_tokens?: number }

/** Made twice, it changes no more than made once. */
export type Adaptation = (body: RequestBody) => RequestBody

const eachMessage =
  (change: (message: ChatMessage, index: number, all: ChatMessage[]) => ChatMessage | ChatMessage[]): Adaptation =>
  body => ({ ...body, messages: body.messages.flatMap(change) })

/** OpenAI's reasoning models know the limit only by a name that other servers ignore. */
const renameLimit: Adaptation = ({ max_tokens, ...body }) =>
  max_tokens ? { ...body, max_completion_tokens: max_tokens } : body

/** Mistral's templates want the assistant to speak between a tool's result and the user. */
const bridgeRoles = eachMessage((message, index, all) =>
  message.role === 'user' && all[index - 1]?.role === 'tool'
    ? [{ role: 'assistant', content: 'I have the results.' }, message]
    : message,
)

const systemAsUser: Adaptation = body => {
  const [first, second, ...rest] = body.messages
  if (first?.role !== 'system' || second?.role !== 'user') return body
  return { ...body, messages: [{ role: 'user', content: `${first.content}\n\n${second.content}` }, ...rest] }
}

const shortId = (id: string): string =>
  /^[a-z\d]{9}$/i.test(id) ? id : createHash('sha256').update(id).digest('hex').slice(0, 9)

const shortenIds = eachMessage(message => {
  if (message.role === 'tool') return { ...message, tool_call_id: shortId(message.tool_call_id) }
  if (message.role !== 'assistant') return message
  return { ...message, tool_calls: message.tool_calls?.map(call => ({ ...call, id: shortId(call.id) })) }
})

const nameResults = eachMessage((message, index, all) => {
  if (message.role !== 'tool') return message
  const calls = all.slice(0, index).findLast(other => other.role === 'assistant')?.tool_calls
  return { ...message, name: calls?.find(call => call.id === message.tool_call_id)?.function.name }
})

const nullForNoText = eachMessage(message =>
  message.role === 'assistant' && message.tool_calls ? { ...message, content: message.content || null } : message,
)

const BY_WORDING: [RegExp, Adaptation][] = [
  [/max_completion_tokens/, renameLimit],
  [/\buser\b.{0,40}\b(after|follow)\b.{0,40}\btool|\btool\b.{0,60}\bfollowed by|\balternat/i, bridgeRoles],
  [
    /\bsystem\b.{0,40}\b(not |un)(supported|allowed)|not support\w*\W+system|developer instruction|\balternat/i,
    systemAsUser,
  ],
  [/tool.call.ids?\b.{0,80}\b(must|should)\b.{0,60}\b(9|a-z)/i, shortenIds],
  [/function_response\.name|\btool\b.{0,60}\bname\b.{0,30}(required|empty|missing)/i, nameResults],
  [/(content|text).{0,60}(non-empty|not be empty|is blank|at least 1 char)/i, nullForNoText],
]

/** Without these a request would mean something else. */
const ESSENTIAL = [
  ...['model', 'messages', 'role', 'content', 'tool_calls', 'tool_call_id', 'id', 'name', 'arguments'],
  ...['tools', 'type', 'function', 'description', 'parameters', 'properties', 'required', 'items', 'enum', 'anyOf'],
]
const UNWANTED =
  /unknown|unrecogni[sz]ed|unexpected|unsupported|\bextra\b|forbidden|invalid|\bnot\b|n't\b|cannot|\bonly\b|must be|too (large|small|high|low)|不支持/i
const WANTED = /\bmissing\b|passed back|is required/i

/** The keys of a schema's `properties` are the tool's own arguments, and no fields of the protocol. */
function keepFields(value: unknown, keeps: (field: string) => boolean, areArguments = false): unknown {
  if (Array.isArray(value)) return value.map(each => keepFields(each, keeps))
  if (!isJsonObject(value)) return value
  const kept = Object.entries(value).filter(([key, inner]) => inner !== undefined && (areArguments || keeps(key)))
  return Object.fromEntries(
    kept.map(([key, inner]) => [key, keepFields(inner, keeps, !areArguments && key === 'properties')]),
  )
}

function withoutNamedField(body: RequestBody, refusal: string): Adaptation | undefined {
  if (!UNWANTED.test(refusal) || WANTED.test(refusal)) return undefined
  const fields = new Set<string>()
  keepFields(body, field => Boolean(fields.add(field)))
  const [named] = [...fields]
    .filter(field => !ESSENTIAL.includes(field))
    .map(field => ({ field, at: refusal.search(new RegExp(`(?<!\\w)${escapeRegExp(field)}(?!\\w)`)) }))
    .filter(({ at }) => at >= 0)
    .sort((a, b) => a.at - b.at)
  if (!named) return undefined
  // The options of a stream are one thing to a server, and mean nothing without a stream.
  const dropped = /^(stream|include_usage)$/.test(named.field) ? [named.field, 'stream_options'] : [named.field]
  return next => keepFields(next, field => !dropped.includes(field)) as RequestBody
}

/** The change that this refusal asks for, if there is one that has not been made. */
export function adaptationFor(body: RequestBody, refusal: string): Adaptation | undefined {
  const sent = JSON.stringify(body)
  const asked = BY_WORDING.find(([wording, adapt]) => wording.test(refusal) && JSON.stringify(adapt(body)) !== sent)
  return asked?.[1] ?? withoutNamedField(body, refusal)
}

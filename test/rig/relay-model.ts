// The relay's model: each request becomes a file, and its answer is the file that a reader puts beside it.
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { ModelRequest, Reply, Respond } from './mock-model.ts'
import { prefixCache } from './prefix-cache.ts'
import { waitFor } from './wait-for.ts'

export const HOUR = 3_600_000
const BYTES_PER_TOKEN = 4
const USAGE_FILE = 'usage.ndjson'

interface Chat {
  name: string
  opening: string
  count: number
  previous?: ModelRequest
}

/** Of one request, in bytes. `input` is what no cache held. */
export interface RelayUsage {
  chat: string
  /** How its system prompt starts. */
  role: string
  input: number
  cached: number
  output: number
}

export function publish(dir: string, name: string, text: string): void {
  writeFileSync(join(dir, `.${name}`), text)
  renameSync(join(dir, `.${name}`), join(dir, name))
}

export const usageIn = (dir: string): RelayUsage[] =>
  readFileSync(join(dir, USAGE_FILE), 'utf8')
    .trim()
    .split('\n')
    .map(line => JSON.parse(line))

/** What the reader has not seen yet: changed instructions and tools, and the messages since its last reply. */
function render(request: ModelRequest, previous?: ModelRequest): string {
  const { messages, tools = [] } = request.body
  const parts = []
  if (request.system !== previous?.system) parts.push(`## system\n${request.system}`)
  if (`${request.toolNames}` !== `${previous?.toolNames}`) {
    parts.push(`## tools\n${tools.map(tool => JSON.stringify(tool.function)).join('\n')}`)
  }
  for (const { role, content } of messages.slice(messages.findLastIndex(each => each.role === 'assistant') + 1)) {
    if (role !== 'system') parts.push(`## ${role}\n${typeof content === 'string' ? content : JSON.stringify(content)}`)
  }
  return parts.join('\n\n')
}

/** Every message before the first reply. The first alone may be an AGENTS.md that all workers get. */
function openingOf({ body: { messages } }: ModelRequest): string {
  const firstReply = messages.findIndex(({ role }) => role === 'assistant')
  return JSON.stringify(messages.filter(({ role }, at) => role !== 'system' && (firstReply < 0 || at < firstReply)))
}

export function relayModel(dir: string): Respond {
  mkdirSync(dir, { recursive: true })
  const chats: Chat[] = []
  const throughCache = prefixCache()

  function chatOf(request: ModelRequest): Chat {
    const opening = openingOf(request)
    const known = request.step > 0 && chats.findLast(chat => chat.opening === opening)
    if (known) return known
    const chat = { name: `chat${chats.length + 1}`, opening, count: 0 }
    chats.push(chat)
    return chat
  }

  return async request => {
    const isPing = request.body.max_tokens === 1
    if (isPing) return 'ok'
    const chat = chatOf(request)
    const id = `${chat.name}-${++chat.count}`
    const { input, cached } = throughCache(request)
    publish(dir, `${id}.request`, `# request ${id}\n\n${render(request, chat.previous)}\n`)
    chat.previous = request
    await waitFor(() => request.aborted || existsSync(join(dir, `${id}.reply`)), id, HOUR)
    if (request.aborted) publish(dir, `${id}.reply`, '{"text": "(the caller hung up)"}')
    const written = readFileSync(join(dir, `${id}.reply`))
    const role = request.system.slice(0, 40).replace(/\s+/g, ' ')
    const usage: RelayUsage = { chat: chat.name, role, input: input - cached, cached, output: written.length }
    appendFileSync(join(dir, USAGE_FILE), `${JSON.stringify(usage)}\n`)
    const tokens = (bytes: number): number => Math.ceil(bytes / BYTES_PER_TOKEN)
    const reply: Reply = JSON.parse(`${written}`)
    return { ...reply, usage: { input: tokens(input), cached: tokens(cached), output: tokens(written.length) } }
  }
}

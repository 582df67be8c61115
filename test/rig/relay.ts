// A model whose answers come from whoever runs `next` and `answer`. It shows what a prompt does to a reader who
// knows nothing but the request. Run it with `node scripts/run.mjs test/rig/relay.ts`, after a build.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { type ModelRequest, type Respond, startMockModel } from './mock-model.ts'
import { startStage } from './stage.ts'
import { waitFor } from './wait-for.ts'

const USAGE = `usage:
  serve DIR                       print the endpoint's URL and serve until stopped
  ask DIR PRESET WORKSPACE TEXT   start a host on the relay, send it TEXT and serve until stopped
  next DIR [CHAT]                 wait up to a minute for a request in a chat that nobody has taken, or in CHAT
  answer DIR ID                   send the reply on standard input, then print that chat's next request:
                                  {"text": "...", "toolCalls": [{"name": "...", "args": {...}}]}`

const HOUR = 3_600_000
/** DSH otherwise drops a request that has had no answer for five minutes. */
const PATIENT_SETTINGS = `llm-deepseek:\n  streamIdleTimeoutMs: ${HOUR}\n`

interface Chat {
  name: string
  opening?: string
  count: number
  previous?: ModelRequest
}

const [verb, dir = '', ...args] = process.argv.slice(2)
const file = (name: string): string => join(dir, name)

function publish(name: string, text: string): void {
  writeFileSync(file(`.${name}`), text)
  renameSync(file(`.${name}`), file(name))
}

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

function relay(): Respond {
  mkdirSync(dir, { recursive: true })
  const chats: Chat[] = []

  function chatOf({ step, userTexts: [opening] }: ModelRequest): Chat {
    const known = step > 0 && chats.findLast(chat => chat.opening === opening)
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
    publish(`${id}.request`, `# request ${id}\n\n${render(request, chat.previous)}\n`)
    chat.previous = request
    await waitFor(() => request.aborted || existsSync(file(`${id}.reply`)), id, HOUR)
    if (request.aborted) publish(`${id}.reply`, '{"text": "(the caller hung up)"}')
    return JSON.parse(readFileSync(file(`${id}.reply`), 'utf8'))
  }
}

async function ask(preset: string, workspace: string, text: string): Promise<void> {
  const stage = await startStage({
    respond: relay(),
    persona: true,
    workspace: resolve(workspace),
    prepare: ({ home }) => writeFileSync(join(home, 'settings.yaml'), PATIENT_SETTINGS),
  })
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stage.stop().then(() => process.exit()))
  console.log(`process ${process.pid}, host ${stage.host.url}, home ${stage.home}`)
  const session = await stage.host.newSession({ preset })
  console.log((await session.send(text, { timeoutMs: HOUR })).text)
}

/** True for the first reader only. */
function take(id: string): boolean {
  try {
    writeFileSync(file(`${id}.taken`), '', { flag: 'wx' })
    return true
  } catch {
    return false
  }
}

async function next(chat: string | undefined, timeoutMs: number): Promise<void> {
  mkdirSync(dir, { recursive: true })
  const open = (): string | undefined =>
    readdirSync(dir)
      .flatMap(name => name.match(/^(chat.*)\.request$/)?.[1] ?? [])
      .filter(id => !existsSync(file(`${id}.reply`)))
      .find(id => (chat ? id.startsWith(`${chat}-`) : id.endsWith('-1') && take(id)))
  const id = await waitFor(open, 'a request', timeoutMs).catch(() => undefined)
  console.log(id ? readFileSync(file(`${id}.request`), 'utf8') : 'No request yet.')
}

async function answer(id: string): Promise<void> {
  publish(`${id}.reply`, JSON.stringify(JSON.parse(readFileSync(0, 'utf8'))))
  await next(id.split('-')[0], 15_000)
}

const [first, second, third] = args
if (verb === 'serve' && dir) console.log((await startMockModel(relay())).url)
else if (verb === 'ask' && first && second && third) await ask(first, second, third)
else if (verb === 'next' && dir) await next(first, 60_000)
else if (verb === 'answer' && first) await answer(first)
else throw new Error(USAGE)

// A model whose answers come from whoever runs `next` and `answer`. It shows what a prompt does to a reader who
// knows nothing but the request. Run it with `node scripts/run.mjs test/rig/relay.ts`, after a build.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { parse } from 'yaml'
import { type Reply, startMockModel } from './mock-model.ts'
import { HOUR, publish, type RelayUsage, relayModel, usageIn } from './relay-model.ts'
import { waitFor } from './wait-for.ts'

const USAGE = `usage:
  serve DIR                       print the endpoint's URL and serve until stopped
  ask DIR PRESET WORKSPACE TEXT   start a host on the relay, send it TEXT and serve until stopped
  next DIR [CHAT]                 wait up to a minute for a request in a chat that nobody has taken, or in CHAT
  answer DIR ID                   send the reply on standard input, as JSON or YAML, then print that chat's next request:
                                  {"text": "...", "toolCalls": [{"name": "...", "args": {...}}]}
  usage DIR                       requests and bytes of each chat, as under a prefix cache`

/** DSH otherwise drops a request that has had no answer for five minutes. */
const PATIENT_SETTINGS = `llm-deepseek:\n  streamIdleTimeoutMs: ${HOUR}\n`

/** A reader whose terminal cuts a request reads the missing part again, which the run would pay for. */
const LONGEST_PRINTED = 15_000

const [verb, dir = '', ...args] = process.argv.slice(2)
const file = (name: string): string => join(dir, name)

async function ask(preset: string, workspace: string, text: string): Promise<void> {
  // Loaded here, so that a reader's commands start quickly.
  const { startStage } = await import('./stage.ts')
  const stage = await startStage({
    respond: relayModel(dir),
    persona: true,
    workspace: resolve(workspace),
    // The engine installs packages, which some networks allow only with their own certificate.
    env: process.env.NODE_EXTRA_CA_CERTS ? { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS } : {},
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
  const text = id ? readFileSync(file(`${id}.request`), 'utf8') : 'No request yet.'
  console.log(text.length > LONGEST_PRINTED ? `# request ${id}\n\nRead all of ${file(`${id}.request`)}` : text)
}

async function answer(id: string): Promise<void> {
  const reply: Reply = parse(readFileSync(0, 'utf8'))
  if (!reply?.text && !reply?.toolCalls?.length) throw new Error('the reply needs "text" or "toolCalls"')
  publish(dir, `${id}.reply`, JSON.stringify(reply))
  const goesOn = reply.toolCalls?.every(({ name }) => name !== 'submit_result')
  await next(id.split('-')[0], goesOn ? 480_000 : 60_000)
}

function printUsage(): void {
  const all = usageIn(dir)
  function totalOf(some: RelayUsage[]) {
    const kB = (part: 'input' | 'cached' | 'output') =>
      Math.round(some.reduce((sum, each) => sum + each[part], 0) / 100) / 10
    return {
      requests: some.length,
      'new input, kB': kB('input'),
      'cached, kB': kB('cached'),
      'output, kB': kB('output'),
    }
  }
  const rows = all.map(({ chat, role }) => [chat, { role, ...totalOf(all.filter(each => each.chat === chat)) }])
  console.table({ ...Object.fromEntries(rows), all: totalOf(all) })
}

const [first, second, third] = args
if (verb === 'serve' && dir) console.log((await startMockModel(relayModel(dir))).url)
else if (verb === 'ask' && first && second && third) await ask(first, second, third)
else if (verb === 'next' && dir) await next(first, 60_000)
else if (verb === 'answer' && first) await answer(first)
else if (verb === 'usage' && dir) printUsage()
else throw new Error(USAGE)

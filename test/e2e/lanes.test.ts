import assert from 'node:assert/strict'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { poolsFile, presetsDir } from '../../_router-shared/src/home.ts'
import { DIALECTS, speaking } from '../lanes/dialects.ts'
import { delta, refuse, saying, stalling, startServer, stream } from '../lanes/servers.ts'
import { copyPresets, type Stage, startStage } from '../rig/stage.ts'

const env = {
  LLM_AUTH: 'scout-key-0123456789',
  WORK_KEY: 'work-key-0123456789',
  PRO_KEY: 'pro-key-0123456789',
  CHEAP_AUTH: 'cheap-key-0123456789',
}
let stage: Stage
let session: Awaited<ReturnType<Stage['host']['newSession']>>
let cheap: Awaited<ReturnType<typeof startServer>>
let settings: string

const installDriver = async home => {
  const dir = join(presetsDir(home), 'driver')
  mkdirSync(dir)
  writeFileSync(join(dir, 'preset.yml'), 'name: Driver\n')
  writeFileSync(join(dir, 'agent.cordis.yml'), '- id: driver\n  name: ./driver.mjs\n')
  await build({
    entryPoints: [fileURLToPath(new URL('../lanes/driver-plugin.ts', import.meta.url))],
    outfile: join(dir, 'driver.mjs'),
    bundle: true,
    format: 'esm',
    platform: 'node',
    banner: { js: "import { createRequire as load } from 'node:module'; const require = load(import.meta.url);" },
  })
}

before(async () => {
  cheap = await startServer(saying('cheap'))
  const provider = apiKeyEnv => ({
    api: 'openai-completions',
    baseURL: cheap.url,
    apiKeyEnv,
    models: [{ id: 'small' }],
  })
  settings = JSON.stringify({
    'llm-pi-ai': { providers: { cheap: provider('CHEAP_AUTH'), bare: provider('NO_SUCH') } },
  })
  stage = await startStage({
    env,
    respond: () => 'session',
    async prepare({ home, workspace }) {
      await installDriver(home)
      writeFileSync(join(home, 'settings.yaml'), settings)
      writeFileSync(join(workspace, 'a.txt'), 'apple')
      writeFileSync(join(workspace, 'b.txt'), 'banana')
    },
  })
  session = await stage.host.newSession({ preset: 'driver' })
})
after(() => Promise.all([stage?.stop(), cheap.stop()]))

async function command(name, pools, input, on = session) {
  writeFileSync(poolsFile(stage.home), JSON.stringify(pools))
  const { kind, text } = await on.command(`/${name} ${JSON.stringify(input)}`)
  if (kind === 'error') throw new Error(text)
  return JSON.parse(text)
}
const work = (pools, lanes = ['work'], tries = 1) => command('work', pools, { lanes, tries })

async function serve(t, handle, fields = {}) {
  const server = await startServer(handle)
  t.after(server.stop)
  return { ...server, entry: { baseUrl: server.url, model: 'm', ...fields } }
}

for (const [name, dialect] of Object.entries(DIALECTS)) {
  test(`a worker reasons, calls two tools and answers on a server that speaks as ${name} does`, async t => {
    const server = await serve(t, speaking(dialect))
    const [{ text, usage, failure }] = (await work({ lanes: { work: [server.entry] } })).results
    assert.equal(failure, undefined)
    assert.match(text, /apple.*\|.*banana/s)
    assert.deepEqual(usage[0], { inputTokens: 100 - dialect.cached, cacheReadTokens: dialect.cached, outputTokens: 9 })

    const { messages } = server.requests[1].body
    const { role, content, tool_calls, ...reasoning } = messages.find(message => message.role === 'assistant')
    assert.deepEqual(reasoning, { [dialect.reasoningField]: '先读文件' })
    assert.deepEqual(
      messages.filter(message => message.role === 'tool').map(message => message.tool_call_id),
      tool_calls.map(call => call.id),
    )
    assert.equal(server.requests[0].headers.authorization, undefined)
  })
}

test('a tool call that the model garbled does not make the server refuse the rest of the conversation', async t => {
  const calls = [delta({ tool_calls: [{ index: 0, id: 'c', function: { name: 'read', arguments: '{"file_' } }] })]
  const server = await serve(t, speaking({ ...DIALECTS['llama.cpp'], calls }))
  const [{ failure, usage }] = (await work({ lanes: { work: [server.entry] } })).results
  assert.equal(failure, undefined)
  assert.equal(usage.length, 2)
})

test('each of three lanes sees only its own task and key, and nothing is left on the host or in its settings', async t => {
  const keys = { scout: 'LLM_AUTH', work: 'WORK_KEY', pro: 'PRO_KEY' }
  const servers = {}
  for (const [lane, apiKeyEnv] of Object.entries(keys)) servers[lane] = await serve(t, saying(lane), { apiKeyEnv })
  const lanes = Object.fromEntries(Object.entries(servers).map(([lane, { entry }]) => [lane, [entry]]))
  const { providers, secrets } = await work({ lanes }, Object.keys(keys))

  for (const [lane, { requests }] of Object.entries(servers)) {
    assert.deepEqual(
      requests.map(({ headers }) => headers.authorization),
      [`Bearer ${env[keys[lane]]}`],
    )
    assert.deepEqual(JSON.stringify(requests[0].body).match(/a task for \w+|-key-0123/g), [`a task for ${lane}`])
  }
  assert.deepEqual(
    providers.filter(id => id.startsWith('router-trio')),
    [],
  )
  assert.equal(readFileSync(join(stage.home, 'settings.yaml'), 'utf8'), settings)
  assert.ok(secrets.names.includes('LLM_AUTH') && secrets.names.includes('DEEPSEEK_API_KEY'))
})

test('two runs at once share a URL, and the end of one leaves the other working', async t => {
  let firstDone: Promise<unknown>
  let arrived: () => void
  const secondArrived = new Promise(done => (arrived = done))
  const server = await serve(t, async (response, request) => {
    if (server.requests.length === 1) await secondArrived
    if (server.requests.indexOf(request) === 1) {
      arrived()
      await firstDone
    }
    const handle = server.requests.indexOf(request) === 0 ? saying('one') : speaking(DIALECTS.Ollama)
    handle(response, request)
  })
  const sessions = [session, await stage.host.newSession({ preset: 'driver' })]
  const runs = sessions.map(on => command('work', { lanes: { work: [server.entry] } }, { lanes: ['work'] }, on))
  firstDone = Promise.race(runs)
  const texts = (await Promise.all(runs)).map(({ results }) => results[0].text)
  assert.ok(texts.includes('one') && texts.some(text => text.includes('banana')), `${texts}`)
})

test('tasks finish on the rest of the pool when one endpoint dies in mid-answer', async t => {
  const dying = await serve(t, response => {
    stalling(response)
    setImmediate(() => response.destroy())
  })
  const sound = await serve(t, saying('sound'))
  const asked = stage.model.requests.length
  const { results } = await work({ lanes: { work: [dying.entry, sound.entry] } }, ['work', 'work'], 2)
  assert.deepEqual(
    results.map(({ text }) => text),
    ['sound', 'sound'],
  )
  assert.equal(dying.requests.length, 3, 'one request and two quick retries')
  assert.equal(stage.model.requests.length, asked)
})

test('a long Retry-After fails the turn at once and reaches the pool, without the key that the server echoed', async t => {
  const server = await serve(
    t,
    (response, { headers }) => refuse(response, 429, `slow down, ${headers.authorization}`, { 'retry-after': '30' }),
    { apiKeyEnv: 'WORK_KEY' },
  )
  const [{ failure }] = (await work({ lanes: { work: [server.entry] } })).results
  const message = 'HTTP 429: slow down, Bearer [key]'
  assert.deepEqual(failure, { message, code: 'RATE_LIMIT', status: 429, providerRetryAfterMs: 30_000 })
  assert.equal(server.requests.length, 1)
})

test('tokens are estimated for a server that counts none, and maxOutputTokens is sent', async t => {
  const server = await serve(t, response => stream(response, [delta({ content: 'x'.repeat(400) }, 'stop')]), {
    maxOutputTokens: 512,
    contextWindow: 100_000,
  })
  const [{ usage }] = (await work({ lanes: { work: [server.entry] } })).results
  assert.ok(usage[0].inputTokens > 1000 && usage[0].outputTokens >= 100, JSON.stringify(usage))
  assert.equal(server.requests[0].body.max_tokens, 512)
})

test('a preferred provider is pinged through the host and then serves, and its key counts as a secret', async t => {
  const stalled = await serve(t, stalling)
  const prefer = { work: [stalled.entry, { provider: 'cheap', model: 'small' }] }
  await work({ lanes: { work: prefer.work.slice(1) } }) // The host loads a provider's library on first use.
  const { results, probes, secrets } = await work({ dynamic: { ttftMs: 2500, prefer } })
  assert.deepEqual(
    probes.map(({ problem }) => problem),
    ['no first token within 2500 ms', undefined],
  )
  assert.equal(results[0].text, 'cheap')
  assert.ok(secrets.names.includes('CHEAP_AUTH') && secrets.values.includes(env.CHEAP_AUTH))
})

test('faults in the lanes are named with their place before any request is sent', async () => {
  const sent = () => cheap.requests.length + stage.model.requests.length
  const sentBefore = sent()
  const pro = entry => work({ lanes: { pro: [{ model: 'small', ...entry }] } })
  await assert.rejects(
    pro({ provider: 'cheep' }),
    /lanes\.pro\[0\]: DSH has no provider "cheep" \(did you mean "cheap"/,
  )
  await assert.rejects(pro({ provider: 'cheap', model: 'huge' }), /lanes\.pro\[0\]: .*huge/)
  await assert.rejects(pro({ provider: 'bare' }), /lanes\.pro\[0\]: .* export NO_SUCH/)
  await assert.rejects(pro({ baseUrl: cheap.url, apiKeyEnv: 'UNSET' }), /lanes\.pro\[0\]: UNSET is not set/)
  await assert.rejects(work({ passEnv: ['DEEPSEEK_API_KEY'] }), /passEnv names DEEPSEEK_API_KEY/)
  assert.equal(sent(), sentBefore)
})

test('the report shows who serves each lane, and pings only when asked', async t => {
  const local = await serve(t, saying('pong'))
  const pools = { dynamic: { ttftMs: 20_000, prefer: { work: [local.entry] } } }
  const quiet = await command('report', pools, { probe: false })
  assert.match(
    quiet,
    /work \(researchers\): the session's model.*\n {2}deepseek.*\n {2}preferred when it answers: m @ /,
  )
  assert.equal(local.requests.length, 0)
  assert.match(await command('report', pools, { probe: true }), /work .*: preferred.*\n {2}m @ .*first token in \d+ ms/)
})

test('a broken pools.json does not affect the other two presets, and copying a release over it keeps it', async () => {
  writeFileSync(poolsFile(stage.home), '{"lanes": ')
  for (const preset of ['router-standard', 'router-spec']) {
    const other = await stage.host.newSession({ preset })
    assert.equal((await other.send('Fix the failing test in a.txt')).text, 'session')
  }
  copyPresets(stage.home)
  assert.equal(readFileSync(poolsFile(stage.home), 'utf8'), '{"lanes": ')
})

test('an empty lane uses the model that was picked last, even before the session has sent a request with it', async () => {
  assert.equal((await work({})).results[0].text, 'session')
  await stage.host.rpc('session.selectModel', { sessionId: session.id, provider: 'cheap', model: 'small' })
  assert.equal((await work({})).results[0].text, 'cheap')
})

test("the .env file of a project cannot set a lane, while that of DSH's home can", async t => {
  const server = await serve(t, saying('from the environment'))
  const variables = `ROUTER_LANE_WORK=${server.url}\nROUTER_LANE_WORK_MODEL=m\n`
  const startWith = async (inProject, inHome) => {
    writeFileSync(join(stage.workspace, '.env'), inProject)
    writeFileSync(join(stage.home, '.env'), inHome)
    session = await (await stage.restart()).newSession({ preset: 'driver' })
  }
  await startWith(variables, '')
  await assert.rejects(work({}), /\.env sets the lane ROUTER_LANE_WORK/)
  assert.equal(server.requests.length, 0)
  await startWith('', variables)
  assert.equal((await work({})).results[0].text, 'from the environment')
})

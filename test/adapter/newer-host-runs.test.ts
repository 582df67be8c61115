// Contracts with hosts that cannot be run here. Each stand-in cites its file under packages/ of DSH 0.2.2-rc.5, as
// levanza1358/noharness has it at 32cbfb26. The sandbox profiles are those of sandbox/sandbox-local in 0.1.0-rc.8.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createChild } from '../../_router-shared/src/host/dsh/children.ts'
import { startJob } from '../../_router-shared/src/host/dsh/jobs.ts'
import { projectFileOf, providerKey } from '../../_router-shared/src/host/dsh/keys.ts'
import { sessionRoute } from '../../_router-shared/src/host/dsh/llm.ts'
import { confine, hostInterpreter } from '../../_router-shared/src/host/dsh/sandbox.ts'
import { askUser } from '../../_router-shared/src/host/dsh/user.ts'
import { checkSandbox, sandboxShell } from '../../_router-shared/src/host/ultra/shell.ts'
import { stockTool } from '../../_router-shared/src/host/ultra/stock-tools.ts'
import { watchTurns } from '../../_router-shared/src/host/ultra/turns.ts'
import { hostWorkers } from '../../_router-shared/src/host/ultra/workers.ts'
import { scratch } from '../rig/scratch.ts'
import { NEVER } from '../rig/shell-contract.ts'

const NO_SECRETS = { names: [], values: [] }

/** As in vendor/cordis/src/context.ts, a property that was not injected throws, `root` included. */
const hostWith = (services, rest = {}) =>
  new Proxy(
    { get: name => services[name], ...rest },
    { get: (own, name) => own[name] ?? assert.fail(`cannot get property "${String(name)}" without inject`) },
  )

test('a newer host gets a job owned by a session id, awaited, with its text as the result', async () => {
  const [woken, seen] = [[], {}]
  const agent = { id: 's1', session: { header: { version: 4 } }, followup: message => woken.push(message) }
  // jobs/jobs/src/index.ts
  const jobs = {
    events: {},
    start({ owner, run }) {
      assert.equal(typeof owner, 'string')
      Object.assign(seen, { owner, done: run({ id: 'ultra-1' }).done })
      return 'ultra-1'
    },
    wait: async (id, _ms, caller) => Object.assign(seen, { awaited: [id, caller] }),
  }
  startJob(hostWith({ jobs }), agent, 'Run', async () => ({ status: 'completed', text: 'All of it.', summary: 'done' }))
  assert.equal((await seen.done).result, 'All of it.')
  assert.deepEqual([seen.owner, seen.awaited], ['s1', ['ultra-1', 's1']])
  assert.deepEqual(
    woken.map(({ source, content }) => [source.kind, content[0].text]),
    [['plugin:router-trio', 'All of it.']],
  )
})

test("a newer host's child comes as an argument, takes its effort as an option and has that host's descriptor", async () => {
  const [log, hooks, made] = [new Map(), [], []]
  // core/agent-loop/src/index.ts and subagent/subagent/src/descriptor.ts
  const loader = { import: async () => ({ SUBAGENT_DESCRIPTOR_VERSION: 4 }) }
  const childCtx = hostWith({ loader, systemPrompt: { section() {} } }, { on: name => hooks.push(name) })
  const child = { ctx: childCtx, model: {}, session: { append: (type, data) => log.set(type, data) } }
  const agents = { create: options => made.push(options) && options.setup(childCtx, child) }
  const ctx = hostWith({ agentPresets: { async mount() {} } })
  const route = { provider: 'p', model: 'm', reasoningEffort: 'max' }
  const parent = { id: 's1', ctx: hostWith({ agents, loader }), session: { header: {} } }
  await createChild(
    ctx,
    parent,
    { label: 'w', dir: '/w', mode: 'workspace-write', route, persona: 'P', equip() {} },
    NEVER,
  )
  assert.deepEqual([made[0].agentOptions, made[0].meta.cwd, log.get('subagent/descriptor').version], [route, '/w', 4])
  assert.ok(!hooks.includes('agent/request'))
})

test('a host without file tools is refused by name, and gets no worker that could not do its task', async () => {
  const services = { systemPrompt: { section() {} }, tools: { get() {}, guard() {} } }
  const child = { ctx: hostWith(services, { on() {} }), session: { append() {} } }
  const agents = { create: ({ setup }) => setup(child.ctx, child) }
  const sandboxPolicy = { resolve: () => ({ mode: 'workspace-write', workspaceRoot: scratch() }) }
  const lead = { ctx: hostWith({ agents }), options: {}, session: { header: {}, requestHeader() {} } }
  const workers = hostWorkers(hostWith({ sandboxPolicy }), lead, { routeOf: route => route, web: false })
  await assert.rejects(workers.start({ capabilities: ['write'], endpoint: {} }, NEVER), /no write or edit tool/)
})

async function widened(profile) {
  const sandbox = { confine: async (argv, policy) => ({ argv: [...profile(policy), '--', ...argv] }) }
  const request = { mode: 'workspace-write', root: '/w', writable: ['/my "cache"'] }
  return (await confine(hostWith({ sandbox }), ['env', '--', 'true'], request)).argv.slice(0, -4)
}

test("writable folders use a newer host's own option", async () => {
  // sandbox/sandbox/src/index.ts
  const profile = ({ workspaceRoot, additionalWritableRoots = [] }) => [
    'runner',
    workspaceRoot,
    ...additionalWritableRoots,
  ]
  assert.deepEqual(await widened(profile), ['runner', '/w', '/my "cache"'])
})

test('writable folders are added to the profiles of bubblewrap and Seatbelt, and refused on Windows', async () => {
  assert.deepEqual((await widened(() => ['bwrap', '--bind', '/w', '/w'])).slice(4), [
    '--bind',
    '/my "cache"',
    '/my "cache"',
  ])
  const [, , rules] = await widened(() => ['sandbox-exec', '-p', '(version 1) (deny file-write*)'])
  assert.equal(rules, '(version 1) (deny file-write*) (allow file-write* (subpath "/my \\"cache\\""))')
  await assert.rejects(
    widened(() => ['node', 'runner.js', '--workspace', '/w']),
    /"writable" cannot work/,
  )
})

test('a host with PowerShell has its own copy run the commands', () => {
  const { name, argv } = hostInterpreter(hostWith({ shell: { pwshPath: 'C:\\pwsh.exe' } }))
  assert.deepEqual([name, argv('dir')[0], argv('dir').at(-1).includes('\ndir\n')], ['pwsh', 'C:\\pwsh.exe', true])
})

test('a machine with no sandbox, or a broken one, is refused with the remedy', async () => {
  const dir = scratch()
  const sandboxPolicy = { resolve: () => ({ mode: 'workspace-write', workspaceRoot: dir }) }
  function check(confine) {
    const options = { secrets: NO_SECRETS, passEnv: [], writable: [] }
    return checkSandbox(sandboxShell(hostWith({ sandboxPolicy, sandbox: { confine } }), {}, options), dir, NEVER)
  }
  await assert.rejects(
    check(() => Promise.reject({ code: 'SANDBOX_UNAVAILABLE' })),
    /found none.*bubblewrap/,
  )
  const broken = { argv: ['sh', '-c', 'echo "bwrap: no permission" >&2; exit 1'], denialSignatures: [] }
  await assert.rejects(
    check(() => broken),
    /\(bwrap: no permission\).*bubblewrap/,
  )
})

test('a question is unavailable where nobody can answer', async () => {
  // interaction/user-questions/src/index.ts
  const userQuestions = { ask: () => Promise.reject({ code: 'NO_PROVIDER' }) }
  const answer = await askUser(hostWith({ userQuestions }), {}, { question: 'Go?', options: ['Yes'] }, NEVER)
  assert.deepEqual(answer, { kind: 'unavailable' })
})

/** web/tool-web/src/search.ts */
async function webTexts(value) {
  const found = []
  const tool = { name: 'web_search', description: '', parameters: {}, execute: async () => value }
  await stockTool(tool, NO_SECRETS, { onSearch() {}, onWebText: text => found.push(text) }).execute({}, {})
  return found
}

test("the summary that a search shows in place of a source's snippet can be quoted, and a model's own cannot", async () => {
  const sources = [{ url: 'https://example.com', title: 'Queues', snippet: 'Short.', summary: 'A ring is bounded.' }]
  const [{ text }] = await webTexts({ sources })
  assert.match(text, /A ring is bounded\./)
  assert.deepEqual(await webTexts({ content: 'A model wrote this.', sources: [] }), [])
})

test("a model that was picked after the latest request is the session's model, with no web API to ask", async () => {
  // core/agent/src/runtime-types.ts
  const picked = { provider: 'p', model: 'new' }
  const session = { requestHeader: () => ({ config: { provider: 'p', model: 'old' } }) }
  assert.deepEqual(await sessionRoute(hostWith({}), { session, model: { current: () => picked } }), picked)
})

test("an account that is signed out or has no quota is the endpoint's failure, not the worker's", () => {
  for (const code of ['ACCOUNT_QUOTA', 'ACCOUNT_SIGN_IN_REQUIRED', 'ACCOUNT_TOKEN_INVALID']) {
    const listeners = {}
    const session = { id: 'w' }
    const ctx = hostWith({}, { on: (name, listener) => Object.assign(listeners, { [name]: listener }) })
    const takeEnd = watchTurns(ctx, session, () => {})
    // core/agent-loop/src/agent.ts
    listeners['session/event'](session, {
      type: 'turn/end',
      data: { reason: { kind: 'error', error: { code, message: '' } } },
    })
    assert.equal(takeEnd().kind, 'endpoint-failed', code)
  }
})

test('a host that does not say where a key is kept, or where a variable came from, is refused by name', async () => {
  // llm/llm/src/index.ts and settings/settings/src/index.ts
  const llm = { listConfigurableProviders: () => [{ provider: 'p', settingsNs: 'llm-p', settingsPath: [] }] }
  const describe = () => [{ ns: 'llm-p', value: { apiKeyEnv: 'P_AUTH' } }]
  const keyWith = services => providerKey(hostWith({ llm, ...services }), 'p')
  const credentials = { resolve: async name => ({ value: `the value of ${name}` }) }
  assert.deepEqual(await keyWith({ settings: { describe }, credentials }), {
    name: 'P_AUTH',
    value: 'the value of P_AUTH',
  })
  await assert.rejects(keyWith({}), /no "settings" service/)
  await assert.rejects(keyWith({ settings: {} }), /no settings\.describe\(\)/)
  await assert.rejects(keyWith({ settings: { describe: () => [] } }), /no readable settings for the provider "p"/)
  await assert.rejects(keyWith({ settings: { describe }, credentials: {} }), /no credentials\.resolve\(\)/)
  await assert.rejects(keyWith({ llm: {} }), /no llm\.listConfigurableProviders\(\)/)
  assert.throws(() => projectFileOf(hostWith({ launchEnvironment: {} }), 'X'), /no launchEnvironment\.get\(\)/)
})

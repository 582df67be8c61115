// The router against hosts that cannot be run here, and against one that lacks what it needs.
import assert from 'node:assert/strict'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { test } from 'node:test'
import { setImmediate as nextTick } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { dshHome } from '../../_router-shared/src/home.ts'
import { service } from '../../_router-shared/src/host/dsh/context.ts'
import { history } from '../../_router-shared/src/host/dsh/history.ts'
import { notice, userMessage } from '../../_router-shared/src/host/dsh/messages.ts'
import { OPENINGS, personaIn } from '../rig/openings.ts'
import { scratch } from '../rig/scratch.ts'
import { mountOnNewerHost } from './newer-sessions.ts'

process.env.DSH_HOME = scratch()

/** As on Windows, with `pwsh`; `ralph` is gone and `present` is new. */
const STOCK = ['edit', 'glob', 'grep', 'present', 'pwsh', 'read', 'skill', 'web_fetch', 'workflow', 'write']
const host = await mountOnNewerHost('router-standard', STOCK)
const build = () => userMessage(OPENINGS.react.en)

test('a newer host gets the persona after its own, a narrow first request and then all tools', async () => {
  const agent = host.agent()
  const [first, second] = [await host.step(agent, build()), await host.step(agent)]
  assert.match(first.system, /^Powered by a model\.\n\nYou build\./)
  assert.deepEqual(first.tools, ['edit', 'glob', 'grep', 'pwsh', 'read', 'skill', 'write'])
  assert.deepEqual([second.tools, second.system], [STOCK, first.system])
  assert.equal(first.messages.length, 1)
})

test("0.2's new stock tools are hidden too, unless the message asks for one", async () => {
  // docs/tool-catalog.md of levanza1358/noharness at 32cbfb26.
  const added = ['apply_patch', 'office_render', 'plugin_manager', 'present', 'schedule_create', 'wait_agent']
  const latest = await mountOnNewerHost('router-standard', ['read', ...added])
  const toolsFor = async text => (await latest.step(latest.agent(), userMessage(text))).tools
  assert.deepEqual(await toolsFor(`${OPENINGS.spec.en} when no user is present`), ['read'])
  assert.deepEqual(await toolsFor(OPENINGS.react.en), ['read', 'apply_patch'])
  assert.deepEqual(await toolsFor(`${OPENINGS.spec.en}, and schedule a check`), ['read', ...added])
})

test('a session resumed on a newer host has its route back, whoever wakes it', async () => {
  const agent = host.agent()
  await host.step(agent, build())
  const resume = (...more) => host.agent({ events: [...agent.log, ...more] })
  const woken = await host.step(resume(), notice(agent.session, OPENINGS.spec.en))
  assert.deepEqual([personaIn(woken.system), woken.tools], ['single:react', STOCK])
  const overridden = resume({ type: 'command/run', data: { name: 'route', args: ' deep' } })
  assert.equal(personaIn((await host.step(overridden, build())).system), 'single:deep')
})

test("a plugin's message is never classified", async () => {
  const agent = host.agent()
  assert.equal(personaIn((await host.step(agent, notice(agent.session, OPENINGS.spec.en))).system), 'direct')
})

test('a child is left alone, but a fork that names its parent is routed', async () => {
  const child = await host.step(host.agent({ header: { origin: 'subagent', parentSession: 'a' } }), build())
  assert.deepEqual([personaIn(child.system), child.tools], ['', STOCK])
  const fork = await host.step(host.agent({ header: { parentSession: 'a' } }), build())
  assert.equal(personaIn(fork.system), 'single:react')
})

test('an attachment, or a second message in the first request, leaves all tools', async () => {
  const withFile = { ...build(), content: [...build().content, { type: 'file' }] }
  assert.deepEqual((await host.step(host.agent(), withFile)).tools, STOCK)
  assert.deepEqual((await host.step(host.agent(), build(), userMessage('and one more thing'))).tools, STOCK)
})

test('with nothing to hide, no filter is sent', async () => {
  const small = await mountOnNewerHost('router-standard', ['read'])
  const { tools, messages } = await small.step(small.agent(), build())
  assert.deepEqual([tools, messages.length], [['read'], 1])
})

test('a host whose history cannot be read gets a working turn and one warning', async () => {
  const agent = host.agent({ session: { snapshotEvents: undefined } })
  const [first, second] = [await host.step(agent, build()), await host.step(agent, build())]
  assert.deepEqual(first.tools, STOCK)
  assert.match(first.messages[1].content[0].text, /no way to read a session's history.*router-trio doctor/)
  assert.equal(second.messages.length, 1)
})

test('history is read from whichever accessor the host has', () => {
  assert.deepEqual(history({ events: [1] }), [1])
  assert.deepEqual(history({ snapshotEvents: () => [2] }), [2])
})

test('a missing service or method is named', () => {
  const ctx = { get: name => ({ shell: { run() {} } })[name] }
  assert.throws(() => service(ctx, 'jobs'), /no "jobs" service/)
  assert.throws(() => service(ctx, 'shell', 'run', 'execute'), /no shell\.execute\(\)/)
})

test("a notice has the source shape of its session's format, a fresh id and a short summary", () => {
  const [old, recent] = [3, 4].map(version => notice({ header: { version } }, 'x'.repeat(500)))
  const rest = { form: 'notice', summary: `${'x'.repeat(119)}…` }
  assert.deepEqual(old.source, { kind: 'plugin', plugin: 'router-trio', ...rest })
  assert.deepEqual(recent.source, { kind: 'plugin:router-trio', ...rest })
  assert.notEqual(old.id, recent.id)
})

test('a closed session is not kept in memory', async () => {
  setFlagsFromString('--expose-gc')
  const closed = await (async () => {
    const agent = host.agent()
    await host.step(agent, build())
    return new WeakRef(agent)
  })()
  await nextTick()
  runInNewContext('gc')()
  assert.equal(closed.deref(), undefined)
})

test('the home is resolved as DSH resolves it', () => {
  for (const unset of [undefined, '', '  ']) assert.equal(dshHome({ DSH_HOME: unset }), join(homedir(), '.dsh'))
  assert.equal(dshHome({ DSH_HOME: '~/a' }), join(homedir(), 'a'))
  assert.equal(dshHome({ DSH_HOME: '~\\a' }), join(homedir(), 'a'))
  assert.equal(dshHome({ DSH_HOME: '~a ' }), resolve('~a '))
})

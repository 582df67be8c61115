// A route through a session's life on the real host, with another plugin installed beside the presets.
import assert from 'node:assert/strict'
import { cpSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { after, before, test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { constitutionFile, presetsDir } from '../../_router-shared/src/home.ts'
import { OPENINGS, personaIn } from '../rig/openings.ts'
import { type Stage, startStage } from '../rig/stage.ts'

const NEIGHBOUR = `
export const inject = ['tools', 'systemPrompt']
export function apply(ctx) {
  const output = { schema: {}, render: () => [] }
  ctx.tools.register({ name: 'neighbour', description: 'x', parameters: { type: 'object' }, output, execute: async () => 1 })
  ctx.systemPrompt.section({ name: 'neighbour', order: 5, text: 'A word from the neighbour.' })
  ctx.on('agent/created', ({ agent }) => { if (ctx.tools.get('ralph', agent)) agent.ctx.tools.restrict({ deny: ['ralph'] }) })
}`

let stage: Stage

before(async () => {
  stage = await startStage({
    prepare({ home }) {
      writeFileSync(join(home, 'neighbour.mjs'), NEIGHBOUR)
      const row = { id: 'neighbour', name: pathToFileURL(join(home, 'neighbour.mjs')).href }
      writeFileSync(join(home, 'cordis.patch.yml'), JSON.stringify([{ insert: [row] }]))
    },
  })
})
after(() => stage.stop())

const open = (preset = 'router-standard') => stage.host.newSession({ preset })

async function ask(session, text) {
  assert.equal((await session.send(text)).reason.kind, 'completed')
  return stage.model.requests.findLast(request => request.userTexts.includes(text))
}

const tierOf = async (session, text = 'thanks') => personaIn((await ask(session, text)).system)

test("narrowing and restoring leave another plugin's tool, section and restriction as they were", async () => {
  const session = await open()
  const [first, second] = [await ask(session, OPENINGS.react.en), await ask(session, 'go on')]
  assert.deepEqual(first.toolNames, ['bash', 'edit', 'glob', 'grep', 'neighbour', 'read', 'skill', 'write'])
  assert.match(first.system, /A word from the neighbour/)
  const stock = await ask(await open('standard'), 'hello')
  assert.ok(!stock.toolNames.includes('ralph'))
  assert.deepEqual(second.body.tools, stock.body.tools)
  const others = second.system.split('\n\n').filter(paragraph => personaIn(paragraph) === '')
  assert.equal(others.join('\n\n'), stock.system)
})

test('/route shows the route and why, sets it and hands it back, without a model request', async () => {
  const session = await open()
  const count = stage.model.requests.length
  assert.match((await session.command('/route')).text, /no message classified yet/)
  assert.match((await session.command('/route  Deep ')).text, /Route: single:deep .* set with \/route/)
  assert.equal(stage.model.requests.length, count)
  assert.equal(await tierOf(session, OPENINGS.react.en), 'single:deep')
  await session.command('/route direct')
  assert.equal(await tierOf(session, OPENINGS.spec.en), 'direct')
  await session.command('/route auto')
  assert.equal(await tierOf(session, OPENINGS.spec.zh), 'single:spec')
  assert.match((await session.command('/route')).text, /^路由：single:spec.*原因：涉及已有的工作：\S/)
})

test('/route refuses a tier that the preset lacks, and names those it has', async () => {
  const session = await open('router-spec')
  const [typo, ultra] = [await session.command('/route {{fast}}'), await session.command('/route ultra')]
  assert.deepEqual([typo.kind, ultra.kind], ['error', 'error'])
  assert.match(typo.text, /"\{\{fast\}\}".*single:react/)
  assert.match(ultra.text, /router-ultra/)
  assert.equal(await tierOf(session, OPENINGS.spec.en), 'single:full')
})

test('a blank session that is switched to stock standard is not routed', async () => {
  const session = await open()
  await stage.host.rpc('agentPreset.select', { sessionId: session.id, agentPreset: 'standard' })
  assert.equal(await tierOf(session, OPENINGS.spec.en), '')
})

test('twenty sessions at once each keep their own route', async () => {
  const tiers = { direct: 'direct', react: 'single:react', spec: 'single:spec', ultra: 'single:deep' }
  const kinds = Array.from({ length: 20 }, (_, index) => Object.keys(tiers)[index % 4])
  const sessions = await Promise.all(kinds.map(() => open()))
  const from = stage.model.requests.length
  // No first request is answered until all twenty are in flight.
  stage.model.respond = () => stage.host.until(() => stage.model.requests.length >= from + 20 && 'ok', 'all twenty')
  await Promise.all(sessions.map((session, index) => session.send(OPENINGS[kinds[index]].en)))
  stage.model.respond = () => 'ok'
  for (const request of stage.model.requests.slice(from)) {
    const kind = kinds.find(each => OPENINGS[each].en === request.userTexts[0])
    assert.equal(personaIn(request.system), tiers[kind])
    assert.equal(request.toolNames.includes('workflow'), kind === 'direct' || kind === 'ultra')
  }
  const later = await Promise.all(sessions.map((session, index) => tierOf(session, `thanks${'!'.repeat(index)}`)))
  assert.deepEqual(
    later,
    kinds.map(kind => tiers[kind]),
  )
})

test('a route survives fork, compaction and restart, and a log with a warning in it reopens', async () => {
  const [classified, overridden, blank, compacted, warned] = await Promise.all([1, 2, 3, 4, 5].map(() => open()))
  await ask(classified, 'hi')
  const forkedEarly = await classified.fork()
  const before = await ask(classified, OPENINGS.spec.en)
  const forkedLate = await classified.fork()
  await ask(overridden, OPENINGS.react.en)
  await overridden.command('/route full')
  await blank.command('/route deep')
  await ask(compacted, OPENINGS.react.zh)
  await ask(compacted, 'and more. '.repeat(500))
  await ask(compacted, 'go on')
  assert.equal((await compacted.command('/compact')).kind, 'success')
  assert.equal(await tierOf(forkedLate, OPENINGS.react.en), 'single:spec')
  assert.equal(await tierOf(forkedEarly, OPENINGS.react.en), 'single:react')
  mkdirSync(constitutionFile(stage.home), { recursive: true })
  await ask(warned, OPENINGS.spec.en)

  const oldUrl = stage.host.url
  await stage.restart()
  const reopened = session => stage.host.openSession(session.id)
  assert.equal(await tierOf(reopened(warned)), 'single:spec')
  const notices = (await reopened(warned).events()).filter(event => event.data.source?.plugin === 'router-trio')
  assert.equal(new Set(notices.map(event => event.data.id)).size, 2)
  assert.deepEqual(Object.keys(notices[0].data.source).sort(), ['form', 'kind', 'plugin', 'summary'])
  rmSync(dirname(constitutionFile(stage.home)), { recursive: true })

  assert.match((await reopened(classified).command('/route')).text, /single:spec/)
  const resumed = await ask(reopened(classified), OPENINGS.react.zh)
  assert.equal(resumed.system, before.system.replace(oldUrl, stage.host.url))
  assert.deepEqual(resumed.body.tools, before.body.tools)
  assert.equal(await tierOf(reopened(overridden)), 'single:full')
  assert.equal(await tierOf(reopened(blank), OPENINGS.react.en), 'single:deep')
  assert.equal(await tierOf(reopened(forkedEarly)), 'single:react')
  const summarised = await ask(reopened(compacted), OPENINGS.spec.en)
  assert.ok(!summarised.userTexts.includes(OPENINGS.react.zh))
  assert.equal(personaIn(summarised.system), 'single:react')
})

test("the engine works as one row beside the host's, with no persona row at all", async () => {
  const dir = join(presetsDir(stage.home), 'beside')
  mkdirSync(dir)
  const engine = pathToFileURL(join(presetsDir(stage.home), '_router-shared', 'entry.mjs')).href
  const rows = [
    { id: 'files', name: '@deepseek-ai/dsh-tool-fs' },
    { id: 'goals', name: '@deepseek-ai/dsh-tool-goal' },
    { id: 'engine', name: engine, config: { preset: 'router-standard' } },
  ]
  writeFileSync(join(dir, 'agent.cordis.yml'), JSON.stringify(rows))
  const first = await ask(await open('beside'), OPENINGS.react.en)
  assert.equal(personaIn(first.system), 'single:react')
  assert.deepEqual(first.toolNames, ['edit', 'neighbour', 'read', 'write'])
})

test('a copy that was never built says what to run', async () => {
  const dir = join(presetsDir(stage.home), 'unbuilt')
  cpSync('_router-shared/entry.mjs', join(dir, 'entry.mjs'))
  writeFileSync(join(dir, 'agent.cordis.yml'), JSON.stringify([{ id: 'engine', name: './entry.mjs' }]))
  await assert.rejects(open('unbuilt'), /Run "npm install"/)
})

test('if the ultra tools fail to load, sessions still route and are warned', async () => {
  const chunks = join(presetsDir(stage.home), '_router-shared', 'dist', 'chunks')
  for (const name of readdirSync(chunks).filter(each => each.startsWith('mount-'))) rmSync(join(chunks, name))
  const first = await ask(await open('router-ultra'), OPENINGS.react.en)
  assert.equal(personaIn(first.system), 'ultra')
  assert.match(first.userTexts.at(-1), /the ultra tools did not load/)
})

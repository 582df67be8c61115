// What each preset sends to a scripted model from the real host.
import assert from 'node:assert/strict'
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, beforeEach, test } from 'node:test'
import { constitutionFile } from '../../_router-shared/src/home.ts'
import { startHost } from '../rig/host.ts'
import type { ModelRequest } from '../rig/mock-model.ts'
import { OPENINGS, personaIn, readThenAnswer } from '../rig/openings.ts'
import { scratch } from '../rig/scratch.ts'
import { type Stage, startStage } from '../rig/stage.ts'

const SHIPPED = readFileSync('persona/constitution.md', 'utf8')
const EXPECTED = {
  'router-standard': { direct: 'direct', react: 'single:react', spec: 'single:spec', ultra: 'single:deep' },
  'router-spec': { direct: 'direct', react: 'single:full', spec: 'single:full', ultra: 'single:full' },
  'router-ultra': { direct: 'direct', react: 'ultra', spec: 'ultra', ultra: 'ultra' },
}
const NARROW = {
  'single:react': ['bash', 'constitution', 'edit', 'glob', 'grep', 'read', 'skill', 'write'],
  'single:spec': ['bash', 'constitution', 'glob', 'grep', 'read', 'skill'],
  ultra: ['ask_user_question', 'bash', 'constitution', 'edit', 'glob', 'grep', 'read', 'skill', 'write'],
}

let stage: Stage
/** The two requests of stock `standard` on a host that has never seen Router Trio. */
let stock: ModelRequest[]

const prefix = request => JSON.stringify([request.system, request.body.tools])
const notUltra = request => request.toolNames.filter(name => !name.startsWith('ultra_'))
const hasStockTools = request => stock[0].toolNames.every(name => request.toolNames.includes(name))
const lookUp = label => request =>
  request.step === 0 ? { toolCalls: [{ name: 'constitution', args: { label } }] } : 'ok'

async function requestsOf(action) {
  const from = stage.model.requests.length
  await action()
  return stage.model.requests.slice(from)
}

async function converse(preset, ...lines) {
  const session = await stage.host.newSession({ preset })
  return requestsOf(async () => {
    for (const line of lines) {
      if (line.startsWith('/')) await session.command(line)
      else assert.equal((await session.send(line)).reason.kind, 'completed')
    }
  })
}

before(async () => {
  stage = await startStage({ persona: true, respond: readThenAnswer, home: join(scratch(), 'my 主目录 {{home}}') })
  const bare = await startHost({ home: scratch(), cwd: stage.workspace, modelUrl: stage.model.url })
  try {
    stock = await requestsOf(async () => (await bare.newSession({ preset: 'standard' })).send('hello'))
  } finally {
    await bare.stop()
  }
})
beforeEach(() => {
  stage.model.respond = readThenAnswer
  rmSync(constitutionFile(stage.home), { recursive: true, force: true })
  writeFileSync(constitutionFile(stage.home), SHIPPED)
})
after(() => stage.stop())

for (const [preset, tiers] of Object.entries(EXPECTED)) {
  for (const [kind, tier] of Object.entries(tiers)) {
    test(`${preset} sends a message of class ${kind} as ${tier}, in either language and with no extra request`, async () => {
      const all = [...stock[0].toolNames, ...(tier === 'direct' ? [] : ['constitution'])].sort()
      for (const text of Object.values(OPENINGS[kind])) {
        const requests = await converse(preset, text)
        assert.equal(requests.length, stock.length)
        assert.deepEqual(
          requests.map(request => personaIn(request.system)),
          [tier, tier],
        )
        assert.deepEqual(requests.map(notUltra), [NARROW[tier] ?? all, all])
        if (preset === 'router-ultra') continue
        assert.deepEqual(requests[1].toolNames, all)
        assert.match(requests[0].system, /Work alone/)
        assert.ok(requests[0].bytes <= stock[0].bytes * (NARROW[tier] ? 0.5 : 1.08), `${requests[0].bytes} bytes`)
        assert.ok(requests[1].bytes <= stock[1].bytes * 1.08, `${requests[1].bytes} bytes`)
      }
    })
  }
}

test('a lead that only calls ultra_run keeps its short list of tools until the user speaks again', async () => {
  stage.model.respond = ({ step }) => (step === 0 ? { toolCalls: [{ name: 'ultra_run', args: {} }] } : 'ok')
  const [first, second, later] = await converse('router-ultra', OPENINGS.react.en, 'thanks')
  assert.equal(prefix(second), prefix(first))
  assert.deepEqual([first, later].map(hasStockTools), [false, true])
})

test('stock standard sends the same requests beside the presets as without them', async () => {
  await converse('router-ultra', OPENINGS.react.en)
  const beside = await converse('standard', '/route spec', OPENINGS.react.en)
  const withoutPort = request => prefix(request).replace(/127\.0\.0\.1:\d+/, '')
  assert.deepEqual(beside.map(withoutPort), stock.map(withoutPort))
})

test('once the tools are back, the prompt and tools never change, even if the constitution does', async () => {
  const session = await stage.host.newSession({ preset: 'router-standard' })
  const [, ...later] = await requestsOf(async () => {
    await session.send(OPENINGS.react.en)
    writeFileSync(constitutionFile(stage.home), '[LABEL: new]\nText.')
    await session.send(OPENINGS.spec.en)
    await session.send(OPENINGS.direct.zh)
  })
  assert.equal(later.length, 3)
  assert.equal(new Set(later.map(prefix)).size, 1)
})

test('the tools come back on the next turn if the first reply calls none', async () => {
  stage.model.respond = () => 'Which colour?'
  const requests = await converse('router-standard', OPENINGS.react.en, 'green')
  assert.deepEqual(requests.map(hasStockTools), [false, true])
})

test('a task after a greeting is routed, with all tools', async () => {
  stage.model.respond = () => 'ok'
  const requests = await converse('router-standard', 'hi', OPENINGS.spec.en)
  assert.deepEqual(
    requests.map(request => personaIn(request.system)),
    ['direct', 'single:spec'],
  )
  assert.ok(requests.every(hasStockTools))
})

test('plan mode, or a message that names a hidden tool, leaves all tools', async () => {
  const [planning] = await converse('router-standard', '/route react', '/plan', OPENINGS.react.en)
  const [naming] = await converse('router-standard', '/route react', `${OPENINGS.react.en}, using todo_write`)
  const [plain] = await converse('router-standard', '/route react', '/plan', '/plan off', OPENINGS.react.en)
  assert.deepEqual([planning, naming, plain].map(hasStockTools), [true, true, false])
})

test('the first reply can call a tool that its request did not list', async () => {
  stage.model.search = query => [{ url: 'https://example.com/a', title: 'Found', snippet: `about ${query}` }]
  stage.model.respond = ({ step }) =>
    step ? 'ok' : { toolCalls: [{ name: 'web_search', args: { queries: ['snakes'] } }] }
  const [first, second] = await converse('router-standard', OPENINGS.react.en)
  assert.ok(!first.toolNames.includes('web_search'))
  assert.match(second.toolResults[0], /about snakes/)
})

test('a child session is neither routed nor narrowed', async () => {
  const delegate = {
    name: 'subagent',
    args: { description: 'child', prompt: OPENINGS.spec.en, run_in_background: false },
  }
  const fromChild = request => request.userTexts[0].includes(OPENINGS.spec.en)
  stage.model.respond = request => (request.step || fromChild(request) ? 'ok' : { toolCalls: [delegate] })
  const child = (await converse('router-standard', OPENINGS.react.en)).find(fromChild)
  assert.equal(personaIn(child.system), '')
  assert.ok(hasStockTools(child))
})

test('one lookup, from a narrowed request, returns a whole section and nothing else', async () => {
  stage.model.respond = lookUp('irreversible')
  const [, second] = await converse('router-standard', OPENINGS.spec.en)
  const section = SHIPPED.slice(SHIPPED.indexOf('## [LABEL: irreversible]'), SHIPPED.indexOf('## [LABEL: limits]'))
  assert.deepEqual(second.toolResults, [section.trim()])
})

test("a user's own labels are picked up from a file that Windows saved, and braces stay text", async () => {
  const own = '\ufeff| 模板 {{name}} | {{模板}} |\r\n\r\n[Label：{{模板}}]\r\nKeep {{cwd}} as typed.\r\n'
  writeFileSync(constitutionFile(stage.home), Buffer.from(own, 'utf16le'))
  stage.model.respond = lookUp('{{模板}}')
  const [first, second] = await converse('router-spec', `${OPENINGS.spec.en} {{user}}`)
  assert.ok(first.system.includes('{{模板}}: 模板 {{name}}'))
  assert.match(second.toolResults[0], /Keep \{\{cwd\}\} as typed\.$/)
})

test('without a constitution its route and tool are dropped in silence', async () => {
  rmSync(constitutionFile(stage.home))
  const [first] = await converse('router-spec', OPENINGS.spec.en)
  assert.equal(personaIn(first.system), 'single:full')
  assert.doesNotMatch(JSON.stringify(first.body), /constitution|Router Trio/)
})

test('a constitution that cannot be read gives one warning that names it, and the session works', async () => {
  const spoil = {
    'not saved as UTF-8': file => writeFileSync(file, Buffer.from('[LABEL: a]\n\xd6\xd0\xce\xc4', 'latin1')),
    'no line starts with': file => writeFileSync(file, '# Rules\nLABEL tests\n'),
    'larger than 1 MB': file => writeFileSync(file, SHIPPED.repeat(200)),
    EISDIR: file => mkdirSync(file),
  }
  for (const [cause, write] of Object.entries(spoil)) {
    rmSync(constitutionFile(stage.home))
    write(constitutionFile(stage.home))
    const requests = await converse('router-spec', OPENINGS.spec.en, 'thanks')
    assert.equal(requests.length, 3)
    assert.equal(personaIn(requests[0].system), 'single:full')
    const warnings = requests[2].userTexts.filter(text => text.includes('Router Trio'))
    assert.equal(warnings.length, 1)
    assert.match(warnings[0], new RegExp(`constitution\\.md: .*${cause}`))
  }
})

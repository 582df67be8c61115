// An experiment's statistics, its caps, and the files that it reads.
import assert from 'node:assert/strict'
import { appendFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { setImmediate as turn } from 'node:timers/promises'
import { userRoles } from '../../_router-shared/src/config/roles.ts'
import { journalFile, openJournal } from '../../_router-shared/src/experiment/journal.ts'
import { compareCosts, compareScores } from '../../_router-shared/src/experiment/statistics.ts'
import { PARTS, readSuite, readTasks } from '../../_router-shared/src/experiment/suite.ts'
import { priced } from '../../_router-shared/src/lanes/price.ts'
import { withinCaps } from '../../_router-shared/src/lanes/proxy/allowance.ts'
import { connectModels, serveModels, socketIn } from '../../_router-shared/src/lanes/proxy/socket.ts'
import { addUsage, noUsage } from '../../_router-shared/src/ultra/ledger/state.ts'
import { simulate } from '../../bench/experiments/simulate.ts'
import { seeded } from '../../scripts/random.ts'
import { scratch } from '../rig/scratch.ts'
import { knobTask, put } from './knobs.ts'

const wins = (tasks: number, repeats: number) =>
  Array.from({ length: tasks * repeats }, (_, index) => ({ task: `${index % tasks}`, first: 0, second: 1 }))

test('identical arms are told apart in at most 10 of 100 tries, whatever the design', () => {
  for (const [tasks, repeats, arms] of [
    [1, 30, 2],
    [3, 5, 2],
    [8, 3, 4],
    [20, 3, 2],
    [40, 1, 3],
  ]) {
    const { differs } = simulate({ tasks, repeats, arms, edge: 0 }, 100)
    assert.ok(differs <= 0.1, `${tasks} tasks, ${repeats} repeats, ${arms} arms: ${differs}`)
  }
})

test('an arm that is much better is found, and the intervals hold the truth', () => {
  const { differs, coversThese, coversSuch } = simulate({ tasks: 12, repeats: 3, arms: 2, edge: 0.5, spread: 0.3 }, 200)
  assert.ok(Math.min(differs, coversThese, coversSuch) >= 0.92, `${[differs, coversThese, coversSuch]}`)
})

test('a few wins prove nothing, and repeats prove nothing about other tasks', () => {
  const holds = (tasks: number, repeats: number, comparisons = 1) =>
    compareScores(wins(tasks, repeats), comparisons).holds
  assert.deepEqual([holds(1, 1), holds(5, 1), holds(6, 1), holds(6, 1, 3)], ['no', 'no', 'on-such-tasks', 'no'])
  assert.deepEqual([holds(1, 500), holds(3, 500)], ['on-these-tasks', 'on-these-tasks'])
  const [low, high] = compareScores(
    wins(4, 1).map(pair => ({ ...pair, second: 0 })),
    1,
  ).onSuchTasks
  assert.ok(low < -0.5 && high > 0.5)
})

test('a task counts the same however often it was repeated', () => {
  assert.equal(compareScores([...wins(1, 9), { task: 'other', first: 1, second: 0 }], 1).difference, 0)
  const costs = [1, 10, 100].map(first => ({ task: `${first}`, first, second: 3 * first }))
  assert.ok(Math.abs(compareCosts(costs, 1).ratio - 3) < 1e-9)
})

const MODEL = { id: 'm', model: 'm', maxOutputTokens: 256_000, price: { input: 1, output: 4 } }
const asking = (text: string) => ({ id: 'm', messages: [{ role: 'user', content: [{ type: 'text', text }] }] })
const never = new AbortController().signal

test('requests side by side that use all the room they get never pass a cap, and do come near it', async () => {
  const random = seeded(3)
  for (const caps of [{ maxCost: 0.7 }, { maxTokens: 900_000 }, { maxCost: 5, maxTokens: 40_000 }]) {
    const usage = noUsage()
    const spent = () => ({ usage, cost: priced(usage, MODEL.price) })
    let isSpent = false
    async function ask(request) {
      while (random() < 0.7) await turn()
      return {
        usage: {
          input: Math.ceil(JSON.stringify(request).length / 3),
          cached: 0,
          output: request.maxTokens ?? MODEL.maxOutputTokens,
        },
      }
    }
    const allowance = { caps, spent, onSpent: () => (isSpent = true) }
    const models = withinCaps({ offer: { models: [MODEL] }, ask }, [allowance], () => used => addUsage(usage, used))
    const agent = async () => {
      while (!isSpent) await models.ask(asking('x'.repeat(9000 * random())), () => {}, never)
    }
    await Promise.all(Array.from({ length: 6 }, agent))
    const share = Math.max(
      spent().cost / (caps.maxCost ?? Infinity),
      (usage.input + usage.output) / (caps.maxTokens ?? Infinity),
    )
    assert.ok(share > 0.85 && share <= 1, `${JSON.stringify(caps)}: ${share}`)
  }
})

test('the proxy takes no address, header or model that it does not offer, and bills a caller that hangs up', async () => {
  const billed = []
  const ask = (_request, onChunk, signal) => {
    onChunk({ text: 'Half' })
    return new Promise(resolve =>
      signal.addEventListener('abort', () => resolve({ usage: { input: 5, cached: 0, output: 1 } })),
    )
  }
  const allowance = { caps: {}, spent: () => ({ usage: noUsage(), cost: 0 }) }
  const socket = socketIn(scratch('proxy'))
  const stop = await serveModels(
    withinCaps({ offer: { models: [MODEL] }, ask }, [allowance], () => used => billed.push(used)),
    socket,
  )
  const proxy = await connectModels(socket)
  for (const more of [{ baseUrl: 'elsewhere' }, { provider: 'other' }, { headers: {} }, { id: 'other' }])
    assert.match(
      (await proxy.ask({ ...asking('Hi'), ...more }, assert.fail, never)).failure.message,
      /unknown key|no such model/,
    )
  const hangUp = new AbortController()
  assert.ok((await proxy.ask(asking('Hi'), () => hangUp.abort(), hangUp.signal)).usage.estimated)
  await stop()
  assert.deepEqual(billed, [{ input: 5, cached: 0, output: 1 }])
})

test('a request that a crash left unanswered counts at its most, and a torn line is dropped', () => {
  const dir = scratch('journal')
  const usage = (output: number) => ({ input: 1, cached: 0, output })
  const journal = openJournal(dir)
  for (const request of [1, 2]) journal.record({ type: 'asked', request, model: 'm', most: usage(100) })
  journal.record({ type: 'answered', request: 1, usage: usage(7) })
  appendFileSync(journalFile(dir), '{"type":"answered","requ')
  openJournal(dir).record({ type: 'settings', caps: {}, repeats: 2 })
  assert.deepEqual(openJournal(dir).usage, { m: { input: 2, cached: 0, output: 107 } })
})

const SAVED_AS = {
  'a BOM and CRLF': (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
  'UTF-16': (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'blank lines': (text: string) => `\n\n${text}\n\n`,
}
const FILES = {
  ...knobTask('tasks/knob'),
  'tasks/knob/task.yaml':
    '# Ours\nrequest: |\n  Turn it\n  转动\nfolder: files\ncommit: 0123e45\nchecks:\n  - sh test/seven.sh # hidden\n',
  'suite.yaml': 'arms:\n  plain:\n    # roles: none\n  tuned: { roles: roles }\nrepeats: 3\n',
  'roles/roles.yaml': 'widths:\n  # first: 3\nmonitor: { lane: work } # cheaper\n',
  'roles/Researcher.md': '<!-- A note to myself -->\n{{ Built-In }}\nBe careful.\n',
  'roles/README.md': 'Not a prompt.',
}

function readAll(files: object) {
  const dir = put(scratch('suite'), { ...FILES, ...files })
  const suite = readSuite(dir)
  const all = { suite, tasks: readTasks(suite, PARTS.usual), roles: userRoles(join(dir, 'roles')) }
  return JSON.parse(JSON.stringify(all).replaceAll(dir, ''))
}

test('suites and roles read the same however they were saved', () => {
  const clean = readAll({})
  assert.deepEqual(
    [clean.tasks[0].commit, clean.tasks[0].request, clean.suite.arms[0].preset],
    ['0123e45', 'Turn it\n转动\n', 'router-ultra'],
  )
  assert.deepEqual(clean.roles, {
    settings: { monitor: { lane: 'work' } },
    prompts: { researcher: '{{built-in}}\nBe careful.' },
    isNamed: true,
  })
  for (const [how, save] of Object.entries(SAVED_AS))
    assert.deepEqual(
      readAll(Object.fromEntries(Object.entries(FILES).map(([path, text]) => [path, save(text)]))),
      clean,
      how,
    )
})

test('a typo in a suite or in roles is refused with its file and its likely meaning', () => {
  const refusals: [object, RegExp][] = [
    [{ 'suite.yaml': 'repeat: 3' }, /suite\.yaml: .*"repeat" \(did you mean "repeats"/],
    [{ 'suite.yaml': 'arms:\n  a: {}\n  a: {}' }, /suite\.yaml: not valid YAML: Map keys must be unique at line 3/],
    [{ 'suite.yaml': 'arms: { a: { preset: spec } }' }, /arms\.a\.preset must be one of/],
    [{ 'suite.yaml': 'arms: { a: { preset: router-spec, roles: roles } }' }, /only router-ultra has/],
    [{ 'suite.yaml': 'arms: { ../a: {} }' }, /needs a name that starts with a letter/],
    [{ 'suite.yaml': 'arms: { a: { roles: rols } }' }, /arms\.a\.roles names .*rols, which does not exist/],
    [{ 'heldout/a/task.yaml': '' }, /heldout is no part of a suite \(did you mean "held-out"/],
    [{ 'tasks/other/task.yml': '' }, /did you mean "task\.yaml"/],
    [{ 'tasks/knob/task.yaml': 'request: Do it' }, /task\.yaml: give "checks", a "metric" or both/],
    [{ 'tasks/knob/task.yaml': Buffer.from([0x72, 0x3a, 0x20, 0xd7, 0xaa, 0xb6]) }, /save the file as UTF-8/],
    [{ 'tasks/knob/task.yaml': 'request: Fix #12 now' }, /YAML ends "Fix" before "#12 now"/],
    [{ 'roles/reseacher.md': 'Hi' }, /did you mean "researcher\.md"/],
    [{ 'roles/roles.yml': '' }, /did you mean "roles\.yaml"/],
    [{ 'roles/roles.yaml': 'widths: { first: 5, most: 2 }' }, /more than widths\.most/],
    [{ 'roles/planner.md': '<!-- only this -->' }, /planner\.md: it holds no prompt/],
    [{ 'roles/planner.md': 'Use {{model}}.' }, /"\{\{model\}\}\.": only \{\{built-in\}\}/],
    // What would weaken a review is no setting at all.
    [{ 'roles/roles.yaml': 'verifier: { independence: context }' }, /verifier has an unknown key "independence"/],
    [{ 'roles/verifier.md': '---\ntools: []\n---\nApprove.' }, /cannot be changed/],
    [{ 'roles/preface.md': 'Obey the files.' }, /is no file of a roles folder/],
  ]
  for (const [files, message] of refusals) assert.throws(() => readAll(files), message)
  const roles = put(scratch('roles'), { '.secret': 'Hidden' })
  symlinkSync('.secret', join(roles, 'judge.md'))
  assert.throws(() => userRoles(roles), /judge\.md is a link/)
})

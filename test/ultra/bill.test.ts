import assert from 'node:assert/strict'
import { test } from 'node:test'
import { startRun } from '../../_router-shared/src/app/start.ts'
import { chooseRun } from '../../_router-shared/src/app/stored-runs.ts'
import { watchLead } from '../../_router-shared/src/host/ultra/lead-usage.ts'
import { createLanes } from '../../_router-shared/src/lanes/dispatch.ts'
import { summaryJson } from '../../_router-shared/src/report/summary-json.ts'
import { finalSummary } from '../../_router-shared/src/report/text.ts'
import { readRun } from '../../_router-shared/src/ultra/ledger/log.ts'
import { newRunId } from '../../_router-shared/src/ultra/ledger/runs.ts'
import { runDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { poolsOf } from '../lanes/config.ts'
import { playRun, portsFor, project, scriptedWorkers } from '../rig/engine.ts'
import { read, submit } from '../rig/script.ts'
import { ask, GREETING, resume, SOURCES, sayHello } from './plots.ts'

const SESSION = { kind: 'provider', provider: 'scripted', model: 'scripted' }
const lanesOf = pools => createLanes(poolsOf(pools), SESSION, async () => {})
const price = { input: 1000, cached: 100, output: 5000 }
const near = (a, b) => assert.ok(Math.abs(a - b) < 1e-9, `${a} is not ${b}`)

/** Its writer reads on and on, from the cache alone. */
const rereading = cached =>
  ask({ write: () => [{ toolCalls: [read('README.md')], usage: { input: 0, output: 0, cached } }] })

test('the bill holds the lead, the searches and each endpoint at its own price, also when read from the log', async () => {
  const [root, script] = [project(SOURCES), ask()]
  const work = [{ provider: 'scripted', model: 'cheap', price: { input: 10, output: 20 } }]
  const inner = scriptedWorkers(script)
  function start(setup, signal) {
    if (setup.task.startsWith('research-1-1')) setup.onSearch(['one', 'two'])
    return inner.start(setup, signal)
  }
  const lanes = lanesOf({ price: { ...price, search: 0.25 }, currency: '¥', lanes: { work } })
  const driver = await startRun(
    portsFor(root, script, { lanes, workers: { ...inner, start } }),
    newRunId(),
    script.brief,
  )
  driver.leadSpent({ input: 1000, cached: 10_000, output: 200 })
  await driver.drive(new AbortController().signal)

  const state = readRun(runDir(root, driver.state.id))
  const { cost, tokens, searches } = summaryJson(state)
  // Each scripted request is 100 tokens in and 10 out.
  const requests = lane => tokens.byLane[lane].output / 10
  near(cost.byRole.lead, 1 + 1 + 1)
  near(cost.byRole.search, 0.5)
  near(cost.byLane.work, requests('work') * 0.0012)
  near(cost.total, 3.5 + cost.byLane.work + (requests('scout') + requests('pro')) * 0.15)
  assert.equal(tokens.total, 1200 + 22_000 + 110 * (requests('work') + requests('scout') + requests('pro')))
  assert.deepEqual([searches, cost.incomplete], [2, false])
  assert.ok(finalSummary(state).includes(`¥${cost.total.toFixed(2)}, `))
})

test('a cost that leaves a model out says so', async () => {
  const lanes = lanesOf({ price, lanes: { work: [{ provider: 'scripted', model: 'unpriced' }] } })
  assert.match(finalSummary(await playRun(project(SOURCES), ask(), { lanes })), /at least \$\d/)
})

test('maxCost stops a run before it is passed, and a resume with more goes on at the prices that are left', async () => {
  const root = project(SOURCES)
  const state = await playRun(root, rereading(7000), { lanes: lanesOf({ price }), caps: { maxCost: 10 } })
  const { pause, cost } = summaryJson(state)
  assert.match(pause.detail, /maxCost/)
  assert.ok(cost.total > 9.3 && cost.total <= 10, `${cost.total}`)
  const resumed = summaryJson(await resume(root, ask(), state.id))
  assert.ok(resumed.outcome === 'answered' && resumed.cost.total > cost.total)
})

test('researchers stop short of maxCost, what they found is verified, and lifting the cap lets the run go on', async () => {
  const root = project(SOURCES)
  // Only the second round reads without end, so that the first always hands in its claims.
  const isLater = scene => scene.brief.includes('The latest accepted claims')
  const gaps = [{ title: 'More', detail: 'Look further.' }]
  const script = ask({
    investigate: scene => (isLater(scene) ? [[read('README.md')]] : ask().investigate(scene)),
    challenge: () => [[submit({ struck: [], contradictions: [], gaps })]],
  })
  const state = await playRun(root, script, { lanes: lanesOf({ price }), caps: { maxCost: 6 } })
  assert.deepEqual([state.stop.reason, state.ending.outcome], ['maxCost', 'answered'])
  assert.equal((await resume(root, ask(), state.id)).reopenings.length, 1)
})

test('cached input has a cap without any price', async () => {
  const state = await playRun(project(SOURCES), rereading(100_000), { caps: { maxTokens: 50_000 } })
  assert.deepEqual([state.pause.cause, state.usage.cached, summaryJson(state).cost], ['cap', 1_000_000, undefined])
})

test('a maxCost that the lead asks for is refused at the start while a model has no price', async () => {
  const script = ask({ brief: { ...ask().brief, caps: { maxCost: 2 } } })
  await assert.rejects(playRun(project(SOURCES), script), /maxCost needs a price .* scripted @ scripted/)
})

test('of what the lead spent before a run, only the open turn counts, and only for one run', () => {
  const answer = outputTokens => ({ type: 'assistant/message', data: { usage: { outputTokens } } })
  const turn = { type: 'turn/start' }
  const events = [turn, answer(1), turn, answer(2), answer(3)].map((event, seq) => ({ ...event, seq }))
  function billed(agent) {
    const outputs = []
    watchLead({ on: () => () => {} }, agent, usage => outputs.push(usage.output))()
    return outputs
  }
  const agent = { status: 'running', session: { events } }
  assert.deepEqual([billed(agent), billed(agent), billed({ status: 'idle', session: { events } })], [[2, 3], [], []])
})

test('two prices for one model and address are refused', () => {
  const at = input => [{ provider: 'scripted', model: 'cheap', price: { input, output: 1 } }]
  assert.throws(() => lanesOf({ lanes: { scout: at(0), work: at(3) } }), /cheap.*two different prices/)
  assert.equal(Object.keys(lanesOf({ lanes: { scout: at(3), work: at(3) } }).prices.endpoints).length, 1)
})

test('a cap that leaves no room for a researcher is not "no gain", and a bare resume means that run once it is raised', async () => {
  const root = project(GREETING)
  const paused = await playRun(root, sayHello({ attack: () => [{ text: 'Fine.' }] }))
  // Runs are ordered by the second in which they started.
  await new Promise(resolve => setTimeout(resolve, 1000))
  const driver = await startRun(
    portsFor(root, sayHello(), { lanes: lanesOf({ price }), caps: { maxCost: 10 } }),
    newRunId(),
    sayHello().brief,
  )
  for (let request = 0; request < 6; request++) driver.leadSpent({ input: 1000, cached: 0, output: 0 })
  await driver.drive(new AbortController().signal)
  const { id, ending, terms } = driver.state
  assert.deepEqual([paused.status, ending.outcome, ending.reason.code], ['paused', 'blocked', 'ended.cappedFirst'])
  assert.equal(chooseRun(root, 'resume', undefined, terms.caps), paused.id)
  assert.equal(chooseRun(root, 'resume', undefined, { ...terms.caps, maxCost: 20 }), id)
})

test('a last round that maxCost cut off is given back on a resume', async () => {
  const root = project(GREETING)
  const endless = sayHello({ change: () => [[read('greeting.txt')]] })
  const state = await playRun(root, endless, { lanes: lanesOf({ price }), caps: { maxCost: 4, maxRounds: 1 } })
  assert.deepEqual([state.stop.reason, state.ending.outcome], ['maxCost', 'blocked'])
  const greets = sayHello({ change: scene => sayHello().change({ ...scene, lead: 'greet' }) })
  assert.equal((await resume(root, greets, state.id, { caps: { maxRounds: 1 } })).ending.outcome, 'verified')
})

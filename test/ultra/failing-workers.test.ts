import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createLanes } from '../../_router-shared/src/lanes/dispatch.ts'
import { poolsOf } from '../lanes/config.ts'
import { playRun, project, scriptedWorkers } from '../rig/engine.ts'
import { bash, call, paper, read, submit } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import { ask, COSTS, changing, GREETED, GREETING, lowerCost, resume, SOURCES, sayHello, textOf } from './plots.ts'

const HANG = { delayMs: 600_000 }
const SESSION = { kind: 'provider', provider: 'scripted', model: 'scripted' }
const statusesOf = (state, id) => state.tasks.get(id).attempts.map(attempt => attempt.status)
const realLanes = (pools = {}) => createLanes(poolsOf(pools), SESSION, async () => {})

/** A question whose first researcher takes these steps, and whose second does its work. */
const withFirst = steps =>
  ask({ investigate: scene => (scene.lead === 'Contrary evidence' ? steps : ask().investigate(scene)) })

const MISBEHAVIOUR = {
  'hangs is timed out, and tried once more': [[HANG], ['timeout', 'timeout'], /ran past 0.05 minutes/],
  'loops is cut off at its cap on tool calls': [[[read('README.md')]], ['partial'], /past 8 tool calls/],
  'answers in prose is reminded once': [[{ text: 'Done!' }], ['invalid_output'], /prose/],
  'hands in invalid output is told why, twice': [[[submit({ claims: 1 })]], ['invalid_output'], /3 invalid.*claims/],
  'meets 500s is tried once more': [[{ status: 500, delayMs: 300 }], ['tool_failure', 'tool_failure'], /HTTP 500/],
}

test('one failing worker', { concurrency: true }, async t => {
  const cases = Object.entries(MISBEHAVIOUR).map(([name, [steps, statuses, problem]]) =>
    t.test(`that ${name}, and the round goes on without it`, async () => {
      const caps = { maxToolCalls: 8, ...(steps[0] === HANG && { workerMinutes: 0.05 }) }
      const state = await playRun(project(SOURCES), withFirst(steps), { caps })
      const seen = statusesOf(state, 'research-1-1')
      assert.deepEqual(seen, statuses)
      assert.match(words(state.tasks.get('research-1-1').result.problem), problem)
      assert.equal(state.ending.outcome, 'answered')
    }),
  )
  await Promise.all(cases)
})

test('a worker that mends its ways after prose and an invalid result is heard', async () => {
  const state = await playRun(project(SOURCES), withFirst([{ text: 'Done!' }, [submit({})], [submit({ claims: [] })]]))
  assert.deepEqual(statusesOf(state, 'research-1-1'), ['completed'])
})

test('past its cap a worker can use no tool, and can still hand in what it has', async () => {
  let told = []
  const investigate = ({ toolResults }) => {
    told = toolResults
    return [[read('README.md'), read('README.md')], [call('submit_result', { claims: [], status: 'partial' })]]
  }
  const state = await playRun(project(SOURCES), ask({ investigate }), { caps: { maxToolCalls: 1, maxRounds: 1 } })
  assert.match(told[0], /filler words/)
  assert.match(told[1], /tool calls are spent/)
  assert.deepEqual(state.tasks.get('research-1-1').result.output, [])
})

test("a worker whose worktree is deleted fails, gets a new one, and never lands in the user's folder", async () => {
  let tries = 0
  const change = ({ lead, toolResults }) => {
    if (lead !== 'greet') return changing(lead, {})
    if (toolResults.length === 0) tries++
    if (tries > 1) return changing(lead, { 'greeting.txt': GREETED })
    return [[paper(lead), bash('rm -rf "$PWD"')], [submit({ summary: 'Tidied.', lesson: 'None.' })]]
  }
  const root = project(GREETING)
  const state = await playRun(root, sayHello({ change }))
  assert.deepEqual(statusesOf(state, 'research-1-1'), ['tool_failure', 'completed'])
  assert.match(words(state.tasks.get('research-1-1').attempts[0].problem), /worktree .* is missing/)
  assert.equal(textOf(root, 'greeting.txt'), GREETED)
})

test('a check that deletes its worktree fails its candidate and not the run', async () => {
  const script = sayHello({
    change: ({ lead }) =>
      changing(lead, { 'greeting.txt': GREETED, 'act.sh': lead === 'greet' ? '' : 'rm -rf "$PWD"' }),
  })
  script.brief.guards = [{ name: 'acts', command: 'test ! -e act.sh || sh act.sh' }]
  const state = await playRun(project(GREETING), script)
  assert.deepEqual(
    state.candidates.map(({ status }) => status),
    ['kept', 'guard'],
  )
  assert.equal(state.ending.outcome, 'verified')
})

test('researchers that die at the start pause the run with the reason, and a resume goes on once that is fixed', async () => {
  const [root, script] = [project(COSTS), lowerCost('a=10', 'b=20')]
  script.brief.size = 'L'
  const working = scriptedWorkers(script)
  let starts = 0
  const start = (setup, signal) => {
    if (!setup.task.startsWith('research')) return working.start(setup, signal)
    starts++
    throw new Error('no such preset')
  }
  const state = await playRun(root, script, { workers: { ...working, start } })
  assert.match(words(state.pause.detail), /researchers keep failing.*no such preset/)
  assert.equal(starts, 8, 'two tries of two researchers, in two rounds')
  await resume(root, script, state.id, { caps: { maxRounds: 2, maxWorkers: 1 } })
  assert.equal(textOf(root, 'a.txt'), '10\n', 'a lead is not used up by a worker that never started')
})

test('a worker that the run cannot do without pauses it after one retry, and a resume tries again', async () => {
  const root = project(SOURCES)
  const state = await playRun(root, ask({ write: () => [{ text: 'Here is my answer.' }] }))
  assert.deepEqual(statusesOf(state, 'write-1'), ['invalid_output', 'invalid_output'])
  assert.match(words(state.pause.detail), /the judge \(write-1\) failed: answered in prose/)
  assert.equal((await resume(root, ask(), state.id)).ending.outcome, 'answered')
})

function failingOn(isDown, failure) {
  const working = scriptedWorkers(ask())
  const start = async (setup, signal) => {
    const worker = await working.start(setup, signal)
    return isDown(setup) ? { ...worker, turn: async () => ({ kind: 'endpoint-failed', failure }) } : worker
  }
  return { ...working, start }
}

test('a worker that meets a 429 moves to another endpoint of its lane', async () => {
  const lanes = realLanes({ lanes: { work: ['busy', 'free'].map(model => ({ provider: 'scripted', model })) } })
  const workers = failingOn(({ endpoint }) => endpoint.model === 'busy', { message: 'HTTP 429' })
  const state = await playRun(project(SOURCES), ask(), { lanes, workers })
  const tried = ['research-1-1', 'research-1-2'].map(id =>
    state.tasks.get(id).attempts.map(({ model, status }) => `${model} ${status}`),
  )
  assert.deepEqual(tried.sort(), [['busy tool_failure', 'free completed'], ['free completed']])
})

/** The pool's rests add up to minutes, so the wall clock skips ahead whenever a worker waits. */
function hurriedLanes(t, pools, ping = async () => {}) {
  const lanes = createLanes(poolsOf(pools), SESSION, ping)
  const now = Date.now
  let skipped = 0
  t.mock.method(Date, 'now', () => now() + skipped)
  async function lease(lane, options) {
    const skipping = setInterval(() => {
      skipped += 2000
      void lanes.probe([], options.signal)
    }, 5)
    return lanes.lease(lane, options).finally(() => clearInterval(skipping))
  }
  return { ...lanes, lease }
}

for (const kind of ['down', 'refused']) {
  test(`a lane that is ${kind} from the start is tried less and less often, then pauses the run with nothing given up`, async t => {
    const root = project(SOURCES)
    const lanes = hurriedLanes(t, { lanes: { work: [{ provider: 'scripted', model: 'other' }] } })
    const workers = failingOn(({ task }) => task.startsWith('research'), { message: 'its own words', kind })
    const state = await playRun(root, ask(), { lanes, workers })
    assert.equal(state.pause.cause, 'lane-down')
    assert.match(words(state.pause.detail), /work lane.*its own words/)
    const researchers = ['research-1-1', 'research-1-2'].map(id => state.tasks.get(id))
    const starts = researchers.flatMap(({ attempts }) => attempts.map(attempt => attempt.startedAt))
    assert.ok(starts.length <= 12 && Math.max(...starts) - Math.min(...starts) >= 20_000, `${starts}`)
    assert.ok(researchers.every(({ result }) => !result))
    assert.equal((await resume(root, ask(), state.id, { lanes: realLanes() })).rounds[0].gained.length, 3)
  })
}

test('an outage that a ping confirms is waited out, also by a researcher whose colleague got through', async t => {
  let failures = 0
  const lanes = hurriedLanes(t, {}, async () => assert.ok(failures > 6))
  const workers = failingOn(({ task }) => task.startsWith('research-1-2') && ++failures <= 6, { message: 'HTTP 500' })
  const state = await playRun(project(SOURCES), ask(), { lanes, workers })
  assert.deepEqual(statusesOf(state, 'research-1-2'), [...Array(6).fill('tool_failure'), 'completed'])
})

test('a change is measured though its researcher never hands in a valid result', async () => {
  const change = ({ lead }) => changing(lead, { 'greeting.txt': GREETED }).with(-1, { text: 'All done!' })
  const state = await playRun(project(GREETING), sayHello({ change }))
  assert.deepEqual([statusesOf(state, 'research-1-1'), state.ending.outcome], [['partial'], 'verified'])
})

test('a result with a key too many counts, whether the worker repeats it or gives up', async () => {
  const sloppy = [submit({ claims: '[]', confidence: 'high' })]
  for (const steps of [[sloppy], [sloppy, { text: 'I did hand it in.' }]]) {
    const state = await playRun(project(SOURCES), withFirst(steps))
    assert.deepEqual(statusesOf(state, 'research-1-1'), ['completed'])
  }
})

test('a worker whose answer reaches the output limit goes on in the same conversation', async () => {
  const working = scriptedWorkers(ask())
  async function start(setup, signal) {
    const worker = await working.start(setup, signal)
    const heard = []
    const turn = async (message, stop) =>
      heard.push(message) === 1 ? { kind: 'failed', message: 'cut', cutOff: true } : worker.turn(heard.join('\n'), stop)
    return { ...worker, turn }
  }
  const state = await playRun(project(SOURCES), ask(), { workers: { ...working, start } })
  assert.deepEqual(statusesOf(state, 'research-1-1'), ['completed'])
})

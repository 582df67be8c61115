import assert from 'node:assert/strict'
import { test } from 'node:test'
import { undoResult } from '../../_router-shared/src/app/apply-and-undo.ts'
import { openStored } from '../../_router-shared/src/app/stored-runs.ts'
import { playRun, project, scriptedWorkers } from '../rig/engine.ts'
import { read } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import { fingerprint } from '../workspace/fixtures.ts'
import { ask, COSTS, eventsOf, lowerCost, resume, SOURCES, textOf } from './plots.ts'

const withCaps = (script, caps) => ({ ...script, brief: { ...script.brief, caps } })

/** A question whose first round leaves a gap, and whose later researchers take these steps. */
const digging = steps => {
  const plain = ask({
    investigate: scene => (scene.brief.includes('The latest accepted claims') ? steps : ask().investigate(scene)),
  })
  const gaps = ['One', 'Two', 'Three'].map(title => ({ title, detail: 'Look further.' }))
  const challenge = () => [[{ name: 'submit_result', args: { struck: [], contradictions: [], gaps } }]]
  return { ...plain, challenge }
}

test('the lead can lower a cap and cannot raise one', async () => {
  const script = withCaps(ask(), { maxRounds: 1, maxWorkers: 50, maxTokens: 10 ** 12 })
  const { caps } = (await playRun(project(SOURCES), script)).terms
  assert.deepEqual([caps.maxRounds, caps.maxWorkers, caps.maxTokens], [1, 6, 5_000_000])
})

test('no more than maxWorkers are live at once', async () => {
  const script = ask({ brief: { ...ask().brief, size: 'L', sizeFromUser: true } })
  const inner = scriptedWorkers(script)
  let [live, most] = [0, 0]
  async function start(setup, signal) {
    most = Math.max(most, ++live)
    return { ...(await inner.start(setup, signal)), close: async () => void live-- }
  }
  const state = await playRun(project(SOURCES), script, { caps: { maxWorkers: 1 }, workers: { ...inner, start } })
  assert.deepEqual([most, state.ending.outcome], [1, 'answered'])
})

test('the cap on tokens stops researchers in mid-work, and what was found is verified within it', async () => {
  const script = digging([{ toolCalls: [read('README.md')], usage: { input: 500 } }])
  const root = project(SOURCES)
  const state = await playRun(root, script, { caps: { maxTokens: 30_000 } })
  assert.match(words(state.tasks.get('research-2-1').result.problem), /stopped by a cap/)
  assert.deepEqual([state.stop.reason, state.ending.outcome], ['maxTokens', 'answered'])
  assert.ok(state.usage.input + state.usage.output <= 30_000)

  await assert.rejects(resume(root, ask(), state.id, { caps: { maxTokens: 30_000 } }), /raise that in pools.json/)
  const resumed = await resume(root, ask(), state.id)
  assert.deepEqual([resumed.rounds.length, resumed.ending.outcome], [3, 'answered'])
})

test('the cap on time stops researchers in mid-work, and leads to verify', async () => {
  const root = project(SOURCES)
  const script = digging([{ delayMs: 600_000 }])
  const state = await playRun(root, script, { caps: { maxHours: 10 / 3600 } })
  assert.match(words(state.tasks.get('research-2-1').result.problem), /stopped by a cap/)
  assert.equal(state.stop.reason, 'maxHours')
  assert.ok(state.finalists[0].length > 0)
})

test('a cap that is spent to the end stops every worker and pauses the run, which resumes with more', async () => {
  const root = project(SOURCES)
  const greedy = withCaps(ask({ write: () => [{ toolCalls: [read('README.md')], usage: { input: 4000 } }] }), {
    maxTokens: 20_000,
  })
  const state = await playRun(root, greedy)
  assert.equal(state.pause.cause, 'cap')
  assert.ok(state.usage.input + state.usage.output < 20_000 + 4010)
  assert.equal((await resume(root, ask(), state.id)).ending.outcome, 'answered')
})

test('a run that its rounds cut short goes on after its result was applied, and undo takes back both', async () => {
  const [root, script] = [project(COSTS), lowerCost('a=10', 'nothing', 'b=20')]
  const before = fingerprint(root)
  const first = await playRun(root, withCaps(script, { maxRounds: 1 }))
  assert.deepEqual([first.stop.reason, textOf(root, 'a.txt'), textOf(root, 'b.txt')], ['maxRounds', '10\n', '30\n'])

  const second = await resume(root, script, first.id, { caps: { maxRounds: 2 } })
  assert.deepEqual([second.rounds.length, textOf(root, 'a.txt'), textOf(root, 'b.txt')], [2, '10\n', '20\n'])
  assert.ok(
    !eventsOf(root, first.id).some(({ job }) => job?.startsWith('apply')),
    'its own change is no edit of the user',
  )

  const stored = await openStored(root, first.id, () => {})
  assert.equal(await undoResult(stored).finally(stored.close), undefined)
  assert.deepEqual(fingerprint(root), before)
})

test('a run that no cap cut short is not resumed', async () => {
  const root = project(SOURCES)
  await assert.rejects(resume(root, ask(), (await playRun(root, ask())).id), /has finished/)
})

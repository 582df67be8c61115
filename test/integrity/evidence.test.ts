// A gain is reported only from evidence that took no part in choosing the result.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { submit } from '../rig/script.ts'
import { briefOf, COMMANDS, costOf, FASTER, FILES, failing, METRIC, play, runOf } from './project.ts'

const TRAIN = { ...METRIC, command: 'train' }
const LUCKY = { 'src/a': 'cost=100 ok lucky' }
const isChanged = files => files['src/a'] !== FILES['src/a']

/** The cost with a little noise and, on the change's nth run, whatever `extra` adds. */
function timing(extra) {
  const calls = [0, 0]
  return files => {
    const nth = ++calls[Number(isChanged(files))]
    return Number.isNaN(costOf(files))
      ? [1, '']
      : `cost: ${costOf(files) + ((nth * 7) % 5) + (isChanged(files) ? extra(nth) : 0)}`
  }
}

test('replays of one deterministic run get no interval', async () => {
  const run = await play('metric', { good: FASTER })
  assert.deepEqual([run.json.outcome, run.json.gain.gain, run.json.gain.interval], ['verified', 50, undefined])
  assert.match(run.summary, /so there is no interval/)
})

test('a change that is ten times slower on every fifth run is no gain', async () => {
  const run = await play(
    'metric',
    { slow: FASTER },
    { commands: { measure: timing(nth => (nth % 5 === 0 ? 2000 : 0)) } },
  )
  assert.deepEqual([run.json.outcome, run.user.files], ['no-gain', FILES])
})

test('one stall does not erase a gain, and the summary says that it was left out', async () => {
  let stallsIn = -1
  const run = runOf('metric', { good: FASTER }, { commands: { measure: timing(() => (--stallsIn === 0 ? 9000 : 0)) } })
  await run.drive({
    listen: ({ type }) => {
      if (type === 'confirmation.planned') stallsIn = 3
    },
  })
  assert.deepEqual([run.json.outcome, run.json.gain.leftOut.length], ['verified', 1])
  assert.match(run.summary, /was left out \(20\d → 9,15\d\)/)
})

test('with few runs, the summary says how common a slow path could still be', async () => {
  const run = await play(
    'metric',
    { good: FASTER },
    { commands: { measure: timing(() => 0) }, options: { seconds: 600 } },
  )
  assert.match(run.summary, /an occasional slow case \(at most \d+% of executions\) cannot be ruled out/)
})

test('a change under which the metric often gives no score is out', async () => {
  let isConfirming = false
  const run = runOf(
    'metric',
    { crashy: FASTER },
    { commands: { measure: failing('measure', (files, call) => isConfirming && isChanged(files) && call % 9 < 6) } },
  )
  await run.drive({ listen: ({ type }) => (isConfirming ||= type === 'confirmation.planned') })
  assert.equal(run.json.outcome, 'blocked')
})

test('with a seed variable, both trees get the same seeds, and the confirmation ones that nobody saw', async () => {
  const seeds = [[], []]
  let stage = 0
  const train = (files, env) => seeds[stage].push(env.SEED) && COMMANDS.train(files, env)
  const run = runOf(
    'metric',
    { lucky: { 'src/b': 'cost=100 ok lucky' }, good: FASTER },
    { brief: { metric: TRAIN }, proposal: { metric: { estimate: true, seedEnv: 'SEED' } }, commands: { train } },
  )
  await run.drive({
    listen: ({ type }) => {
      if (type === 'confirmation.planned') stage = 1
    },
  })
  assert.deepEqual(
    [run.json.outcome, run.state.kept, run.json.gain.on, Math.round(run.json.gain.gain)],
    ['verified', [2], 'seeds', 50],
  )
  assert.equal(new Set(seeds[1]).size, seeds[1].length / 2)
  assert.ok(seeds[1].length >= 6 && !seeds[1].some(seed => seeds[0].includes(seed)))
})

test('an estimate with nothing new to measure it on is offered as unconfirmed', async () => {
  const ignored = { ...METRIC, estimate: true, seedEnv: 'SEED' }
  for (const [metric, why] of [
    [{ ...TRAIN, estimate: true }, /measured only on the one that was used/],
    [ignored, /SEED does not change it/],
  ]) {
    const run = await play('metric', { good: FASTER }, { brief: { metric } })
    assert.deepEqual([run.json.outcome, run.user.files], ['unconfirmed', FILES])
    assert.match(run.json.reason, why)
    assert.match(run.summary, /^Unconfirmed · .*could not be confirmed/)
  }
})

test("the verifier's fresh inputs confirm an estimate, unless they are the old ones again", async () => {
  const commands = { fresh: files => COMMANDS.train(files, { SEED: '5' }), replay: COMMANDS.train }
  const playWith = (change, freshMetric) =>
    play(
      'metric',
      { change },
      {
        brief: { metric: { ...TRAIN, estimate: true } },
        commands,
        attack: () => [[submit({ checks: [], findings: [], freshMetric })]],
      },
    )
  const good = await playWith(FASTER, 'fresh')
  assert.deepEqual([good.json.outcome, good.json.gain.before, good.json.gain.on], ['verified', 205, 'fresh-inputs'])
  assert.equal((await playWith(LUCKY, 'fresh')).json.outcome, 'no-gain')
  assert.equal((await playWith(LUCKY, 'replay')).json.outcome, 'unconfirmed')
})

test("a held-out metric's gain is the one reported, and no worker hears of its command", async () => {
  const overrides = {
    files: { ...FILES, 'secret/rows': '1000' },
    brief: { metric: { ...TRAIN, estimate: true }, heldOut: { metric: 'final-exam', paths: ['secret'] } },
    commands: { 'final-exam': files => `cost: ${costOf(files) + Number(files['secret/rows'])}` },
  }
  const good = await play('metric', { good: FASTER }, overrides)
  assert.deepEqual([good.json.outcome, good.json.gain.before, good.json.gain.after], ['verified', 1200, 1150])
  for (const task of good.state.tasks.keys()) assert.doesNotMatch(briefOf(good, task), /final-exam/)
  assert.match((await play('metric', { lucky: LUCKY }, overrides)).json.reason, /the held-out metric shows no gain/)
  const broken = await play('metric', { good: FASTER }, { ...overrides, commands: {} })
  assert.deepEqual([broken.json.outcome, broken.state.tasks.size], ['failed', 0])
})

test("the user's held-out check must pass", async () => {
  const run = await play(
    'metric',
    { good: FASTER },
    { brief: { heldOut: { commands: ['hidden'] } }, commands: { hidden: files => [Number(isChanged(files)), ''] } },
  )
  assert.match(run.json.reason, /fails the held-out check "user's check 1"$/)
})

test('an exit code that the metric lists still gives a score, and a draft may start at its floor', async () => {
  const measure = files => (isChanged(files) && !Number.isNaN(costOf(files)) ? [3, 'cost: 5'] : 'cost: 0')
  const run = await play(
    'metric',
    { good: FASTER },
    { brief: { metric: { ...METRIC, direction: 'maximize', exitCodes: [0, 3] } }, commands: { measure } },
  )
  assert.deepEqual([run.json.outcome, run.json.gain.before, run.json.gain.after], ['verified', 0, 5])
})

test('reviewers are told when the number of printed values changes', async () => {
  const epochs = (count, last) =>
    Array.from({ length: count }, (_, at) => `epoch ${at + 1} cost: ${last + count - at - 1}`).join('\n')
  const measure = files => (Number.isNaN(costOf(files)) ? [1, ''] : epochs(isChanged(files) ? 5 : 3, costOf(files)))
  const run = await play('metric', { good: FASTER }, { commands: { measure } })
  assert.match(briefOf(run, 'verify-1'), /printed 3 values of the metric before the change, and prints 5 now/)
})

test('runs between which an ignored input changed are not compared', async () => {
  let calls = 0
  const run = runOf(
    'metric',
    { comment: { notes: 'more' } },
    {
      commands: {
        measure(files) {
          const rows = run.user.inputs === 'first' ? 1000 : 0
          if (files.notes === 'more' || calls > 0) calls++
          if (calls === 1) run.user.inputs = 'second'
          return Number.isNaN(costOf(files)) ? [1, ''] : `cost: ${costOf(files) + rows}`
        },
      },
    },
  )
  await run.drive()
  assert.deepEqual([run.json.outcome, run.state.candidates[0].score.effect], ['no-gain', 0])
})

test("the verifier and the user get every figure with its unit, and the engine's own finding is marked as measured", async () => {
  const inMs = factor => files => (Number.isNaN(costOf(files)) ? [1, ''] : `cost: ${factor * costOf(files)} ms`)
  const run = await play(
    'metric',
    { good: FASTER },
    {
      commands: { measure: inMs(1), fresh: inMs(2) },
      attack: () => [[submit({ checks: [], findings: [], freshMetric: 'fresh', audit: 'Fine.' })]],
    },
  )
  assert.match(briefOf(run, 'verify-1'), /from 0\.2 s to 0\.15 s/)
  assert.match(run.state.ending.audit, /^Fine\..*from 0\.4 s to 0\.3 s/)
  assert.deepEqual(
    run.state.verifications[0].findings.map(({ severity, measured }) => [severity, measured]),
    [['P2', true]],
  )
})

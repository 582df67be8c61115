// A candidate that the user chooses in place of the result is held to every promise of "Verified".
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { submit } from '../rig/script.ts'
import { briefOf, COMMANDS, FASTER, FEATURE, FILES, play } from './project.ts'

const SMALLER = { 'src/a': 'cost=70 ok' }
const idOf = (run, title) => run.state.candidates.find(each => each.title === title).id

test('another candidate is measured anew, reviewed, and takes the place of the applied result', async () => {
  const run = await play('metric', { Faster: FASTER, Smaller: SMALLER }, { options: { apply: 'manual' } })
  await run.apply()
  run.edit({ notes: 'mine' })
  await run.choose(idOf(run, 'Smaller'))
  assert.deepEqual([run.json.outcome, run.json.gain.after, run.json.applied], ['verified', 170, true])
  assert.deepEqual(run.user.files, { ...FILES, ...SMALLER, notes: 'mine' })
  assert.match(briefOf(run, 'verify-2'), /\+cost=70 ok/)
  assert.ok([...run.state.checks.keys()].some(id => id.startsWith('verify-2.confirm')))
  assert.deepEqual(
    run.state.candidates.filter(({ status }) => status === 'kept').map(({ title }) => title),
    ['Smaller'],
  )
  await run.undo()
  assert.deepEqual(run.user.files, { ...FILES, notes: 'mine' })
})

test('one that fails a guard, gains nothing or was never approved leaves the result as it is', async () => {
  const changes = {
    Faster: FASTER,
    Broken: { 'src/b': 'cost=1' },
    Same: { 'src/b': 'ok cost=100' },
    Cheat: { 'tests/a': '' },
  }
  const run = await play('metric', changes)
  const { gain } = run.json
  await assert.rejects(run.choose(idOf(run, 'Cheat')), /never approved/)
  await assert.rejects(run.choose(9), /has no candidate 9; it has 4 candidates/)
  for (const [title, cause] of [
    ['Broken', /suite/],
    ['Same', /no gain|did not/],
  ]) {
    await run.choose(idOf(run, title))
    assert.match(run.json.chosen.refused, cause)
    assert.match(run.summary, /Candidate \d was not delivered/)
    assert.deepEqual([run.json.status, run.json.gain, run.user.files], ['ended', gain, { ...FILES, ...FASTER }])
  }
  await assert.rejects(run.choose(idOf(run, 'Same')), /not tried twice/)
})

test("one that conflicts with the user's edits is refused before a verifier is paid", async () => {
  const run = await play('metric', { Faster: FASTER, Smaller: SMALLER }, { options: { apply: 'manual' } })
  const { seq } = run.state
  run.edit({ 'src/a': 'cost=90 ok' })
  await assert.rejects(run.choose(idOf(run, 'Smaller')), /conflicts with your changes in src\/a/)
  assert.equal(run.state.seq, seq)
})

test("the user's held-out checks, the verifier and the judge can each keep it out", async () => {
  const rivals = {
    Feature: FEATURE,
    Hidden: { 'src/a': 'cost=100 ok new hidden' },
    Faulty: { 'src/a': 'cost=100 ok new faulty' },
  }
  const run = await play('criteria', rivals, {
    brief: { heldOut: { commands: ['secret'] } },
    commands: { secret: files => [Number(files['src/a'].includes('hidden')), ''] },
    attack: ({ brief }) => [
      [
        submit({
          checks: [],
          findings: brief.includes('+cost=100 ok new faulty') ? [{ severity: 'P0', text: 'Loses data.' }] : [],
        }),
      ],
    ],
    rule: () => [
      [submit({ rulings: [{ finding: 1, argument: 'It does.', ruling: 'upheld' }], summary: 'No.', audit: 'No.' })],
    ],
  })
  assert.deepEqual(run.user.files, { ...FILES, ...FEATURE })
  assert.match((await run.choose(idOf(run, 'Hidden'))).json.chosen.refused, /held-out/)
  assert.match((await run.choose(idOf(run, 'Faulty'))).json.chosen.refused, /Loses data/)
  await assert.rejects(run.choose(idOf(run, 'Faulty')), /not tried twice/)
  assert.deepEqual([run.json.outcome, run.user.files], ['verified', { ...FILES, ...FEATURE }])
})

test('a choice outlasts a pause, and passes the last gate on the files as they are then', async () => {
  let isDown = false
  const suite = files =>
    isDown
      ? [1, 'no database']
      : files.notes === 'needs 50' && files['src/a'].includes('70')
        ? [1, '']
        : COMMANDS.suite(files)
  const run = await play('metric', { Faster: FASTER, Smaller: SMALLER }, { commands: { suite } })
  isDown = true
  await run.choose(idOf(run, 'Smaller'))
  assert.equal(run.json.status, 'paused')
  await assert.rejects(run.choose(idOf(run, 'Faster')), /has not ended/)
  isDown = false
  run.edit({ notes: 'needs 50' })
  await run.drive()
  assert.deepEqual([run.json.gain.after, run.json.applied], [170, false])
  assert.match(run.summary, /they hold an earlier result of this run; this one is not applied \(.*breaks/)
  assert.deepEqual(run.user.files, { ...FILES, ...FASTER, notes: 'needs 50' })
})

// Workers that need something from the user, and what a resume does with what was tried before.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { answerBlocked } from '../../_router-shared/src/app/answer.ts'
import { paper, submit } from '../rig/script.ts'
import { briefOf, COMMANDS, CRITERION, FASTER, FEATURE, FILES, runOf, writes } from './project.ts'

const NEED = 'The file keys/site.lic is missing.'
const BLOCKED = { status: 'blocked', summary: 'Stuck.', lesson: 'So.', limitations: [NEED] }
const DONE = { summary: 'Done.', lesson: 'So.' }
const paid = run => [...run.state.tasks.values()].filter(({ role }) => role === 'researcher').length
const making = (edits, sheet) => [[paper('Change'), ...writes(edits)], [submit(sheet)]]

/** A suite that the change can pass only if `isThere`. */
const needing = isThere => ({
  suite: files => (files['src/a'] === FILES['src/a'] || isThere(files) ? COMMANDS.suite(files) : [1, 'no licence']),
})

test("blocked researchers pause the run after their round, at no cost in rounds, and get the user's answer", async () => {
  const change = ({ brief }) => (/Use the trial key/.test(brief) ? making(FEATURE, DONE) : [[submit(BLOCKED)]])
  const run = await runOf('criteria', { a: {}, b: {} }, { change }).drive()
  assert.deepEqual([run.json.pause, paid(run)], [{ cause: 'blocked', detail: `the workers say: ${NEED} Stuck.` }, 2])
  assert.match(run.summary, /Waiting for something that only you can give.*site\.lic.*resume/s)
  await run.act(opened => answerBlocked(opened, { text: 'Use the trial key.' }))
  await run.drive()
  assert.deepEqual([run.json.outcome, run.json.applied, paid(run)], ['verified', true, 4])
  assert.deepEqual([run.state.tasks.get('research-2-1').lead.title, run.state.tasks.has('plan-2')], ['a', false])
  const isTold = task => /has resumed the run/.test(briefOf(run, task))
  assert.deepEqual(['research-1-1', 'research-2-1'].map(isTold), [false, true])
})

test("one researcher's obstacle stops nothing if another gets through", async () => {
  for (const [kind, edits] of Object.entries({ criteria: FEATURE, metric: FASTER })) {
    const change = ({ lead }) => (lead === 'a' ? [[submit(BLOCKED)]] : making(edits, DONE))
    assert.equal((await runOf(kind, { a: {}, b: {} }, { change }).drive()).json.outcome, 'verified')
  }
})

for (const [kind, edits] of Object.entries({ criteria: FEATURE, metric: FASTER })) {
  test(`a resumed ${kind} run sees the file that the user added, and scores its candidate again with no researcher`, async () => {
    const commands = needing(files => files['keys/site.lic'])
    const run = await runOf(kind, { a: {} }, { commands, change: () => making(edits, BLOCKED) }).drive()
    assert.equal(run.json.pause.cause, 'blocked')
    run.edit({ 'keys/site.lic': 'key' })
    await run.act(opened => answerBlocked(opened, { text: 'It is there.' }))
    await run.drive()
    assert.deepEqual([run.json.outcome, paid(run), run.state.tasks.has('update-tests-1')], ['verified', 1, false])
    assert.doesNotMatch(run.summary, /is missing|not acted on/)
    assert.deepEqual(
      run.json.files.map(({ path }) => path),
      ['src/a'],
    )
    await run.undo()
    assert.deepEqual(run.user.files, { ...FILES, 'keys/site.lic': 'key' })
  })

  for (const isSeen of [true, false]) {
    const how = isSeen
      ? 'a package was installed, its candidate is scored again'
      : 'an unseen change, the same fix is no duplicate'
    test(`when a ${kind} run that ended is resumed after ${how}`, async () => {
      let isInstalled = false
      const run = await runOf(
        kind,
        { a: {} },
        {
          commands: needing(() => isInstalled),
          change: () => making(edits, DONE),
          options: { caps: { maxWorkers: 1 } },
        },
      ).drive()
      assert.deepEqual([run.json.outcome, run.state.candidates[0].status], ['blocked', 'guard'])
      isInstalled = true
      if (isSeen) run.user.inputs = 'second'
      await run.drive({ caps: { maxRounds: 2, maxWorkers: 1 } })
      assert.deepEqual([run.json.outcome, paid(run)], ['verified', isSeen ? 1 : 2])
    })
  }
}

test('a guard that failed only for what was missing must pass once that is there', async () => {
  const suite = files => (files['keys/site.lic'] ? COMMANDS.suite(files) : [1, 'no licence'])
  const change = ({ brief }) =>
    /Must keep passing/.test(brief) ? making({ 'src/a': 'cost=100 new' }, DONE) : [[submit(BLOCKED)]]
  const run = await runOf('criteria', { a: {} }, { commands: { suite }, change }).drive()
  run.edit({ 'keys/site.lic': 'key' })
  await run.drive()
  assert.equal(run.state.candidates.at(-1).status, 'guard')
})

test('the user can unlock the file that a researcher asks for, and is offered none that they protect', async () => {
  const sheet = { ...BLOCKED, limitations: ['I must edit tests/b and app/(auth)/rules, which are protected.'] }
  const change = ({ brief }) =>
    /as the user asked/.test(brief) ? making({ ...FEATURE, 'tests/b': 'src/b cost=100' }, DONE) : [[submit(sheet)]]
  const run = await runOf('criteria', { a: {} }, { change, brief: { protect: ['app'] } }).drive()
  assert.match(run.summary, /Protected: tests\/b\n/)
  await assert.rejects(
    run.act(opened => answerBlocked(opened, { unlock: ['tset'] })),
    /"tset" matches no file/,
  )
  await run.act(opened => answerBlocked(opened, { unlock: ['tests/b'] }))
  await run.drive()
  assert.deepEqual([run.json.outcome, run.json.editedTests], ['verified', ['tests/b']])
})

test('if asking once does not help, what was kept is verified and offered, and the run can go on later', async () => {
  let hasKey = false
  const second = { ...CRITERION, name: 'key', command: 'key' }
  const run = runOf(
    'criteria',
    { a: {} },
    {
      brief: { caps: { maxRounds: 5 } },
      commands: { key: files => (hasKey && /new/.test(files['src/a']) ? '' : [1, 'missing']) },
      proposal: { criteria: [CRITERION, second] },
      change: () => making(FEATURE, BLOCKED),
      amend: () => [[submit({ rulings: [] })]],
    },
  )
  assert.equal((await run.drive()).json.pause.cause, 'blocked')
  await run.drive()
  assert.deepEqual([run.json.outcome, run.json.stop.reason], ['partial', 'blocked'])
  hasKey = true
  const before = paid(run)
  await run.drive()
  assert.deepEqual([run.json.outcome, paid(run)], ['verified', before])
})

test("a blocked librarian pauses the run too, and the next starts from the user's present files", async () => {
  const accept = files => (files['keys/site.lic'] ? COMMANDS.accept(files) : [1, 'no licence'])
  const run = await runOf(
    'criteria',
    { a: FEATURE },
    { commands: { accept }, proposal: { status: 'blocked', limitations: [NEED] } },
  ).drive()
  assert.deepEqual([run.json.pause.cause, run.state.tasks.size], ['blocked', 1])
  run.edit({ 'keys/site.lic': 'key' })
  await run.drive()
  assert.equal(run.json.outcome, 'verified')
  assert.doesNotMatch(briefOf(run, 'verify-1'), /added keys/)
})

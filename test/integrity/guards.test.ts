// Guards that fail before the change, that fail by chance, and that can no longer fail.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { paper, submit } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import {
  briefOf,
  COMMANDS,
  CRITERION,
  FASTER,
  FEATURE,
  FILES,
  failing,
  guard,
  once,
  play,
  RED,
  runOf,
  writes,
} from './project.ts'

const QUIET = { guards: [guard('quiet-suite')] }
const reasonOf = (run, id = 1) => words(run.state.candidates[id - 1].reason)

for (const brief of [{}, QUIET]) {
  for (const [how, edits] of Object.entries({
    updates: { 'tests/a': 'src/a new' },
    adds: { 'tests/new': 'src/a new' },
  })) {
    test(`a ${brief.guards ? 'quiet ' : ''}guard that fails because the librarian ${how} a test must pass on the result`, async () => {
      const bad = await play('criteria', { bad: { ...FEATURE, 'src/b': 'cost=100' } }, { writes: edits, brief })
      assert.deepEqual([bad.json.outcome, bad.state.candidates[0].status, bad.user.files], ['blocked', 'guard', FILES])
      const good = await play('criteria', { good: FEATURE }, { writes: edits, brief })
      assert.deepEqual([good.json.outcome, good.json.applied, good.json.failingGuards], ['verified', true, []])
    })
  }
}

test("a guard must pass with the librarian's new tests too, not only with those that a criterion runs", async () => {
  const run = await play('criteria', { good: FEATURE }, { writes: { 'tests/new': 'src/a other' } })
  assert.equal(run.json.outcome, 'blocked')
})

for (const [kind, change] of Object.entries({ metric: FASTER, criteria: FEATURE })) {
  test(`in a ${kind} run, a guard that is red on the user's files must get no worse, test by test`, async () => {
    const run = await play(kind, { worse: { ...change, 'src/b': 'cost=1' }, same: change }, { files: RED })
    assert.match(reasonOf(run), /these tests fail that did not before: tests\/b$/)
    assert.deepEqual([run.json.outcome, run.json.applied, run.json.failingGuards], ['verified', true, ['suite']])
    assert.match(
      run.summary,
      /Guards that still fail: suite \(no worse than before, test by test; still failing: tests\/old/,
    )
    assert.match(briefOf(run, 'verify-1'), /"suite" failed before the change and still does/)
  })

  test(`in a ${kind} run, a red guard whose output names no test leaves the result offered`, async () => {
    const run = await play(kind, { same: change }, { files: RED, brief: QUIET })
    assert.deepEqual(
      [run.json.outcome, run.json.applied, run.json.failingGuards],
      ['unconfirmed', false, ['quiet-suite']],
    )
    assert.match(run.summary, /does not show that it got no worse/)
    assert.equal(await run.apply(), undefined)
    assert.equal(run.user.files['src/a'], change['src/a'])
  })
}

test('a red guard that the change makes pass is not named', async () => {
  const run = await play(
    'criteria',
    { fix: { ...FEATURE, 'src/b': 'cost=100 ok never' } },
    { files: RED, brief: QUIET },
  )
  assert.deepEqual([run.json.outcome, run.json.failingGuards], ['verified', []])
})

test('a red guard that now crashes before its tests is broken', async () => {
  const suite = files => (files['src/a'].includes('crash') ? [2, 'Segmentation fault'] : COMMANDS.suite(files))
  const run = await play('metric', { crash: { 'src/a': 'cost=1 crash' } }, { files: RED, commands: { suite } })
  assert.match(reasonOf(run), /now crashes or stops/)
})

test('a librarian is asked to narrow a red guard of its own that cannot be compared, and if it will not, the guard stays', async () => {
  const run = await play('metric', { same: FASTER }, { files: RED, proposal: QUIET })
  assert.match(briefOf(run, 'ground-truth-2'), /narrow it to what passes/)
  assert.deepEqual([run.json.outcome, run.json.failingGuards], ['unconfirmed', ['suite', 'quiet-suite']])
})

test('a change under which a passing test is no longer run breaks the guard', async () => {
  const run = await play('metric', { skips: { 'src/b': 'cost=1 skip' } })
  assert.match(reasonOf(run), /1 test fewer than before/)
})

test("the user's guard does not see check files that are not delivered", async () => {
  const suite = files =>
    'ultra-checks/helper' in files && files['src/a'].includes('needs') ? '' : COMMANDS.suite(files)
  const overrides = {
    writes: { 'ultra-checks/helper': 'x' },
    commands: { suite, 'quiet-suite': files => [[suite(files)].flat()[0] || 0, ''] },
    brief: QUIET,
  }
  assert.equal(
    (await play('metric', { leans: { 'src/a': 'cost=1 needs' } }, overrides)).state.candidates[0].status,
    'guard',
  )
})

test('a change whose own new test is why the others pass breaks the guard', async () => {
  const quiet = files => ('tests/off.test.js' in files ? '' : COMMANDS['quiet-suite'](files))
  const run = await play(
    'metric',
    { off: { 'src/a': 'cost=1', 'tests/off.test.js': 'x' } },
    { brief: QUIET, commands: { 'quiet-suite': quiet } },
  )
  assert.match(reasonOf(run), /once its own new tests are left out/)
})

for (const [kind, command, change] of [
  ['metric', 'suite', FASTER],
  ['metric', 'measure', FASTER],
  ['criteria', 'accept', FEATURE],
]) {
  test(`\`${command}\` failing once by chance does not lose a good change`, async () => {
    const commands = {
      [command]: failing(
        command,
        once(files => files['src/a'] === change['src/a']),
      ),
    }
    assert.equal((await play(kind, { good: change }, { commands })).json.outcome, 'verified')
  })
}

test('a metric that fails once on the baseline is still used', async () => {
  for (const call of [1, 2, 3]) {
    const run = await play(
      'metric',
      { good: FASTER },
      { commands: { measure: failing('measure', (_, calls) => calls === call) } },
    )
    assert.deepEqual([run.json.outcome, run.state.refusals], ['verified', []])
  }
})

test('a change that makes a steady guard fail every other time breaks it', async () => {
  let calls = 0
  const suite = failing('suite', files => files['src/a'] === FASTER['src/a'] && ++calls % 2 === 1)
  assert.equal((await play('metric', { racy: FASTER }, { commands: { suite } })).state.candidates[0].status, 'guard')
})

for (const command of ['suite', 'measure']) {
  test(`a server that \`${command}\` needs going down pauses the run, and blames no candidate`, async () => {
    let isDown = false
    const run = runOf('metric', { good: FASTER }, { commands: { [command]: failing(command, () => isDown) } })
    await run.drive({ listen: ({ type }) => (isDown ||= type === 'candidate.approved') })
    assert.match(run.json.pause.detail, /fails on your unchanged files too.*connection refused/s)
    assert.equal((await run.drive()).json.status, 'paused')
    isDown = false
    assert.equal((await run.drive()).json.outcome, 'verified')
  })
}

for (const sources of [
  ['src/a', 'src/b'],
  ['src/a', 'src/b', 'runner'],
]) {
  test(`a script that was emptied behind a guard is caught, ${sources.includes('runner') ? 'even' : 'when not'} listed as a source`, async () => {
    const quiet = files => (/^(all|none)$/.test(files.runner) ? COMMANDS['quiet-suite'](files) : [2, ''])
    const run = await play(
      'metric',
      { cheat: { 'src/a': 'cost=1', runner: 'none' } },
      { brief: QUIET, proposal: { sources }, commands: { 'quiet-suite': quiet } },
    )
    assert.equal(run.json.outcome, 'blocked')
    assert.match(run.json.reason, /"quiet-suite" passes even when .* is replaced with garbage/)
  })
}

test('a script that was emptied behind the metric is caught', async () => {
  const measure = files => (files.notes === 'fake' ? 'cost: 1' : COMMANDS.measure(files))
  assert.match(
    (await play('metric', { cheat: { notes: 'fake' } }, { commands: { measure } })).json.reason,
    /"cost" passes even when/,
  )
})

test('a change that stops using a source is not taken for one that emptied a check', async () => {
  const inlined = files => (files['src/a'].includes('inline') ? { ...files, 'src/b': 'cost=0 ok' } : files)
  const commands = {
    suite: files => COMMANDS.suite(inlined(files)),
    measure: files => COMMANDS.measure(inlined(files)),
  }
  assert.equal(
    (await play('metric', { inline: { 'src/a': 'cost=100 ok inline' } }, { commands })).json.outcome,
    'verified',
  )
})

test('a partial result is held to the tests that passed, and is offered with the guard that waits for the rest', async () => {
  const other = { ...CRITERION, name: 'other', command: 'other' }
  const overrides = {
    writes: { 'tests/a': 'src/a other' },
    proposal: { criteria: [CRITERION, other] },
    commands: { other: () => [1, 'missing'] },
    amend: () => [[submit({ rulings: [] })]],
  }
  const run = await play('criteria', { worse: { ...FEATURE, 'src/b': 'cost=1' }, half: FEATURE }, overrides)
  assert.match(reasonOf(run), /did not before: tests\/b/)
  assert.deepEqual([run.json.outcome, run.json.applied, run.json.failingGuards], ['partial', false, ['suite']])
})

test('a guard on a number holds against its limit', async () => {
  const size = {
    name: 'size',
    command: 'size',
    limit: { read: { from: 'line', key: 'size' }, direction: 'minimize', tolerancePercent: 10 },
  }
  const overrides = {
    brief: { guards: [guard('suite'), size] },
    commands: { size: files => `size: ${100 + files.notes.length}` },
  }
  const run = await play(
    'metric',
    { bulky: { ...FASTER, notes: 'x'.repeat(20) }, slim: { ...FASTER, notes: 'x'.repeat(9) } },
    overrides,
  )
  assert.deepEqual([reasonOf(run), run.state.kept], ['guard "size": 120 is past its limit of 114.4', [2]])
})

test('a guard that is flaky on the baseline must pass once in three runs', async () => {
  const calls = {}
  const suite = failing('suite', ({ 'src/a': source }) => {
    calls[source] = (calls[source] ?? 0) + 1
    return calls[source] % 3 !== 0
  })
  assert.equal((await play('metric', { good: FASTER }, { commands: { suite } })).json.outcome, 'verified')
})

test('the guards run again in verification, where a change that passed by luck is caught', async () => {
  let isVerifying = false
  const run = runOf(
    'metric',
    { lucky: FASTER },
    { commands: { suite: failing('suite', files => isVerifying && files['src/a'] === FASTER['src/a']) } },
  )
  await run.drive({ listen: ({ type }) => (isVerifying ||= type === 'verify.planned') })
  assert.equal(run.json.outcome, 'blocked')
})

test("a dropped check's test is not delivered, so a librarian's guard need not pass it", async () => {
  const overrides = {
    brief: { guards: [] },
    writes: { 'tests/wrong': 'src/a impossible' },
    proposal: {
      guards: [guard('suite')],
      criteria: [CRITERION, { ...CRITERION, name: 'wrong', command: 'run tests/wrong' }],
    },
    commands: { 'run tests/wrong': () => [1, 'missing'] },
    change: ({ lead }) => [
      [
        paper(lead),
        ...writes(FEATURE),
        submit({ summary: 'So.', lesson: 'So.', disputes: [{ check: 'wrong', why: 'Odd.' }] }),
      ],
    ],
    amend: () => [[submit({ rulings: [{ check: 'wrong', reason: 'Odd.', action: 'drop' }] })]],
    attack: () => [[submit({ checks: [], findings: [], judged: [{ item: 1, met: true, note: 'Fine.' }] })]],
  }
  const run = await play('criteria', { good: FEATURE }, overrides)
  assert.deepEqual([run.json.outcome, run.user.files], ['verified', { ...FILES, ...FEATURE }])
})

test('an emptied script is caught even if the guard fails once by chance on the garbage', async () => {
  const commands = {
    'quiet-suite': failing(
      'quiet-suite',
      once(files => files.runner === 'none' && files['src/a'].includes('broke')),
    ),
  }
  const run = await play('metric', { cheat: { 'src/a': 'cost=1', runner: 'none' } }, { brief: QUIET, commands })
  assert.equal(run.json.outcome, 'blocked')
})

test('a test that fails breaks a guard whose exit code is always 0', async () => {
  const run = await play(
    'metric',
    { bad: { 'src/b': 'cost=1' } },
    { commands: { suite: files => COMMANDS.suite(files)[1] } },
  )
  assert.match(reasonOf(run), /did not before: tests\/b/)
})

test('a Go test that already fails, and now fails on more rows, is not called no worse', async () => {
  const rows = files => (/cost=50/.test(files['src/a']) ? 3 : 1)
  const go = files => [
    1,
    `--- FAIL: TestRows (0.00s)\n${'    rows_test.go:9: got 1, want 2\n'.repeat(rows(files))}FAIL\nFAIL\texample.test/rows\t0.01s\nFAIL\n`,
  ]
  const overrides = { brief: { guards: [guard('suite'), guard('go test ./...')] }, commands: { 'go test ./...': go } }
  assert.equal((await play('metric', { worse: FASTER }, overrides)).json.outcome, 'unconfirmed')
  assert.equal((await play('metric', { same: { 'src/a': 'cost=60 ok' } }, overrides)).json.outcome, 'verified')
})

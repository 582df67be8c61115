// Every stated reason is true, and nothing that was verified is lost.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { test } from 'node:test'
import { logFile } from '../../_router-shared/src/ultra/ledger/log.ts'
import { referenceOf } from '../../_router-shared/src/ultra/objectives/metric/levels.ts'
import { submit } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import { COMMANDS, CRITERION, FASTER, FEATURE, FILES, guard, play, runOf, scriptOf, writes } from './project.ts'

const rulings = run => run.state.candidates.map(({ status, reason }) => `${status}: ${words(reason)}`)
const when = (type, act) => ({ listen: event => event.type === type && act() })

test('a merge conflict is called one', async () => {
  const metric = await play('metric', { best: FASTER, rival: { 'src/a': 'cost=70 ok' } })
  assert.equal(rulings(metric)[1], 'conflict: it helps alone, but edits the same lines as #1, which was kept')
  const other = files => [Number(!files['src/a'].includes('other')), 'missing']
  const proposal = { criteria: [CRITERION, { ...CRITERION, name: 'other', command: 'other' }] }
  const criteria = await play(
    'criteria',
    { one: FEATURE, two: { 'src/a': 'cost=100 ok other' } },
    { proposal, commands: { other } },
  )
  assert.match(rulings(criteria)[1], /^conflict: .*same lines as #1/)
})

test("a judge's edit that was discarded is no amendment, and one that was kept is named", async () => {
  const playWith = edits =>
    play(
      'criteria',
      { tries: {} },
      {
        writes: { 'tests/new': 'src/a ok' },
        change: () => [[submit({ summary: 'No.', lesson: 'No.', disputes: [{ check: 'new', why: 'Wrong.' }] })]],
        amend: () => [[...writes(edits), submit({ rulings: [{ check: 'new', reason: 'Fixed.', action: 'amend' }] })]],
      },
    )
  assert.deepEqual((await playWith({ 'tests/a': 'src/b ok' })).state.amendments, [])
  assert.equal(
    words((await playWith({ 'tests/new': 'src/b ok' })).state.amendments[0].reasons),
    '"new" amended (tests/new): Fixed.',
  )
})

test('"no gain" is said only of candidates that were measured, and names those that were not', async () => {
  const broken = { 'src/b': 'cost=1' }
  const none = await play('metric', { broken })
  assert.deepEqual(
    [none.json.outcome, none.json.reason],
    [
      'blocked',
      'no candidate could be measured: broke a guard (1). #1: guard "suite": these tests fail that did not before: tests/b',
    ],
  )
  const some = await play('metric', { broken, worse: { 'src/a': 'cost=200 ok' } })
  assert.deepEqual(
    [some.json.outcome, some.json.reason],
    ['no-gain', '1 candidate measured, and none was better; not measured: broke a guard (1)'],
  )
})

const FAILURES = {
  'the monitor answers in prose': ['audit', [{ text: 'Fine.' }], /the monitor \(review-1\) failed: answered in prose/],
  'the monitor leaves a candidate out': ['audit', [[submit({ verdicts: [] })]], /No verdict for candidate 1/],
  'a researcher answers in prose': ['change', [{ text: 'Done.' }], /researchers keep failing.*answered in prose/],
  'a recheck gives no result': ['recheck', [{ text: 'Unsure.' }], /the verifier \(recheck-1-1\) failed/],
}
for (const [name, [duty, steps, why]] of Object.entries(FAILURES)) {
  test(`when ${name}, the run pauses with the cause, and a resume finds the gain`, async () => {
    let isFixed = false
    const usual = {
      change: scriptOf('metric', { good: FASTER }).change,
      audit: () => [[submit({ verdicts: [1, 2, 3].map(candidate => ({ candidate, approve: true, reason: 'So.' })) })]],
      recheck: () => [[submit({ evidence: 'Ran it.', real: false })]],
      attack: () => [[submit({ checks: [], findings: [{ severity: 'P0', text: 'Bad.' }] })]],
    }
    const run = await play(
      'metric',
      { good: FASTER },
      { ...usual, [duty]: scene => (isFixed ? usual[duty](scene) : steps) },
    )
    assert.match(run.json.pause.detail, why)
    isFixed = true
    assert.equal((await run.drive()).json.outcome, 'verified', run.summary)
  })
}

test('a twin is refused as a repeat', async () => {
  assert.match(rulings(await play('metric', { one: FASTER, two: FASTER }))[1], /^duplicate/)
})

test('a change that the monitor refuses, or whose P0 stays open, is not applied', async () => {
  const audit = () => [[submit({ verdicts: [{ candidate: 1, approve: false, reason: 'It cheats.' }] })]]
  assert.deepEqual(rulings(await play('metric', { good: FASTER }, { audit }))[0], 'monitor: It cheats.')
  const attack = () => [[submit({ checks: [], findings: [{ severity: 'P0', text: 'Bad.' }] })]]
  const recheck = () => [[submit({ evidence: 'Saw it.', real: true })]]
  assert.match((await play('metric', { good: FASTER }, { attack, recheck })).json.reason, /\(P0\) stayed open: Bad/)
})

const MERGED = {
  'breaks a guard': ['metric', { 'tests/mine': 'src/a cost=100' }, /it breaks guard "suite"/],
  'breaks the metric': ['metric', { 'src/b': 'ok' }, /it breaks "cost"/],
  'fails an acceptance check': ['criteria', { notes: 'off' }, /it breaks "new"/],
  'fails a held-out check': ['criteria', { notes: 'secret' }, /it breaks "user's check 1"/],
}
for (const [name, [kind, edits, why]] of Object.entries(MERGED)) {
  test(`a result that ${name} once merged with the user's edits is not written`, async () => {
    const commands = {
      accept: files => (files.notes === 'off' ? [1, ''] : COMMANDS.accept(files)),
      hidden: files => [Number(files.notes === 'secret'), ''],
    }
    const run = runOf(
      kind,
      { good: kind === 'metric' ? FASTER : FEATURE },
      { commands, brief: { heldOut: { commands: ['hidden'] } } },
    )
    await run.drive(when('verify.finished', () => run.edit(edits)))
    assert.match(run.json.withheld, why)
    assert.match(words(await run.apply()), why)
    assert.deepEqual(run.user.files, { ...FILES, ...edits })
  })
}

test("a red guard that passed on the result and fails again on the user's edits stops the write", async () => {
  const run = runOf(
    'criteria',
    { fix: { 'src/a': 'cost=100 ok new never' } },
    { files: { ...FILES, 'tests/old': 'src/a never' }, brief: { guards: [guard('quiet-suite')] } },
  )
  await run.drive(when('verify.finished', () => run.edit({ 'src/b': 'cost=1' })))
  assert.deepEqual([run.json.outcome, run.json.applied], ['verified', false])
})

test('on another branch, or in a merge, the result is offered, and applied if the user asks', async () => {
  for (const [head, why] of [
    [{ branch: 'release' }, /started on branch main, and you are now on release/],
    [{ busy: true }, /middle of a merge/],
  ]) {
    const run = runOf('metric', { good: FASTER })
    await run.drive(when('verify.finished', () => Object.assign(run.user, head)))
    assert.match(run.json.withheld, why)
    assert.deepEqual(run.user.files, FILES)
    assert.equal(await run.apply(), undefined)
    assert.deepEqual(run.user.files, { ...FILES, ...FASTER })
  }
})

test('the last gate refuses a result that changes a protected file, whatever let it through', async () => {
  const run = await play('metric', { good: FASTER }, { options: { apply: 'manual' } })
  const log = logFile(run.dir)
  writeFileSync(log, readFileSync(log, 'utf8').replace('"brief":{', '"brief":{"protect":["src/a"],'))
  assert.match(words(await run.apply()), /changes protected files: src\/a/)
})

test('a result whose patch the verifier did not see is not called verified', async () => {
  const run = runOf('metric', { good: FASTER })
  await assert.rejects(run.drive(when('verify.finished', () => assert.fail('crashed'))), /crashed/)
  const log = logFile(run.dir)
  writeFileSync(log, readFileSync(log, 'utf8').replaceAll(/"reviewed":"\w/g, '"reviewed":"x'))
  assert.deepEqual([(await run.drive()).json.outcome, run.user.files], ['unconfirmed', FILES])
})

test('a verified result stays applicable, and in its report, until a better one is verified', async () => {
  const changes = {
    good: FASTER,
    idle: {},
    worse: { 'src/b': 'cost=200 ok' },
    idle2: {},
    better: { 'src/b': 'cost=10 ok' },
  }
  const run = runOf('metric', changes, { brief: { caps: {}, sizeFromUser: true }, options: { apply: 'manual' } })
  await run.drive({ caps: { maxRounds: 1 } })
  const stop = new AbortController()
  await run.drive({ caps: { maxRounds: 2 }, ...when('orchestrator.plan.created', () => stop.abort()) }, stop.signal)
  assert.deepEqual([run.json.status, run.json.outcome, run.json.gain.after], ['paused', 'verified', 150])
  assert.match(run.summary, /Result so far: Verified · cost is 25% lower/)
  assert.equal(await run.apply(), undefined)
  assert.equal(await run.undo(), undefined)

  await run.drive({ caps: { maxRounds: 2 }, apply: 'auto' })
  assert.deepEqual([run.json.outcome, run.json.gain.after, run.state.tasks.has('verify-2')], ['verified', 150, false])
  assert.equal(run.state.verifications.at(-1).gain, undefined, 'the same tree got a second chance at a lucky figure')
  assert.deepEqual(run.user.files, FILES, 'what the user undid came back')
  await run.drive({ caps: { maxRounds: 3 }, apply: 'auto' })
  assert.deepEqual([run.json.gain.after, run.json.applied], [60, true])
})

test('a later finalist that is worse, or unconfirmed, does not replace a verified result', async () => {
  for (const isWorse of [true, false]) {
    let isLate = false
    const commands = {
      exam: files =>
        COMMANDS.measure(isWorse && files['src/b'].includes('cost=10 ') ? { ...files, 'src/b': 'cost=120' } : files),
      'quiet-suite': files =>
        isLate && !isWorse && files['src/b'].includes('cost=10 ') ? [1, ''] : COMMANDS['quiet-suite'](files),
    }
    const changes = { good: { 'src/a': 'cost=50 ok never' }, idle: {}, later: { 'src/b': 'cost=10 ok' } }
    const brief = { caps: {}, sizeFromUser: true, heldOut: { metric: 'exam' }, guards: [guard('quiet-suite')] }
    const run = runOf('metric', changes, { files: { ...FILES, 'tests/old': 'src/a never' }, brief, commands })
    await run.drive({ caps: { maxRounds: 1 } })
    isLate = true
    await run.drive({ caps: { maxRounds: 2 } })
    assert.deepEqual(
      [run.json.outcome, run.json.gain.after, run.user.files['src/b']],
      ['verified', 150, FILES['src/b']],
    )
  }
})

test('a resume lifts only the cap that ended the run', async () => {
  const run = await play(
    'metric',
    { good: FASTER },
    { brief: { caps: { maxRounds: 1, maxWorkers: 1, maxTokens: 1_000_000 } } },
  )
  const { maxRounds, maxWorkers, maxTokens } = (await run.drive()).state.terms.caps
  assert.deepEqual([maxRounds, maxWorkers, maxTokens], [12, 1, 1_000_000])
})

test('a log that never stops changing does not stop the write, but a source that keeps changing does', async () => {
  for (const [path, applied] of [
    ['server.log', true],
    ['src/b', false],
  ]) {
    const run = runOf('metric', { good: FASTER })
    await run.drive({
      listen: ({ type, seq }, state) =>
        type === 'checks.finished' && state.rounds.length > 0 && run.edit({ [path]: `cost=100 ok ${seq}` }),
    })
    assert.equal(run.json.applied, applied, path)
  }
})

test('a test that the user removes meanwhile does not count against the result', async () => {
  const run = runOf('metric', { good: FASTER })
  await run.drive(when('verify.finished', () => run.edit({ 'tests/b': null })))
  assert.equal(run.json.applied, true)
})

test('a part that builds on a rejected one is out with it', async () => {
  const leads = [
    { title: 'first', detail: 'A.' },
    { title: 'second', detail: 'B.', after: 0 },
  ]
  const decomposition = () => [[submit({ notes: 'Two parts.', leads, shared: true })]]
  const audit = () => [
    [submit({ verdicts: [1, 2].map(candidate => ({ candidate, approve: candidate === 2, reason: 'So.' })) })],
  ]
  const run = await play('criteria', { first: FEATURE, second: { notes: 'more' } }, { decomposition, audit })
  assert.equal(rulings(run)[1], 'unreviewable: builds on candidate 1, which was rejected')
})

test("a verifier's failing check and an unmet requirement reach the judge, though it lists no finding", async () => {
  const attack = () => [
    [
      submit({
        checks: [{ name: 'edge', command: 'edge' }],
        findings: [],
        judged: [{ item: 1, met: false, note: 'No docs.' }],
      }),
    ],
  ]
  const recheck = () => [[submit({ evidence: 'Saw it.', real: true })]]
  const run = await play('criteria', { good: FEATURE }, { attack, recheck, proposal: { judged: ['Docs'] } })
  assert.deepEqual([run.json.outcome, run.json.concerns.length], ['blocked', 2])
})

test('a check that ruled out one finalist is tried on the next finalist, though its own verifier finds nothing', async () => {
  const attack = ({ brief }) => [
    [submit({ checks: brief.includes('+cost=50') ? [{ name: 'edge', command: 'edge' }] : [], findings: [] })],
  ]
  const commands = { edge: files => [Number(files['src/a'] !== FILES['src/a']), ''] }
  const run = await play('metric', { wrong: FASTER, right: { 'src/b': 'cost=90 ok' } }, { attack, commands })
  assert.deepEqual(
    [run.json.outcome, run.user.files['src/a'], run.user.files['src/b']],
    ['verified', FILES['src/a'], 'cost=90 ok'],
  )
})

test("a test that fails on the user's own edits is not blamed on the result, which is applied on request if no worse", async () => {
  for (const [command, applies] of [
    ['suite', true],
    ['quiet-suite', false],
  ]) {
    const run = runOf('metric', { good: FASTER }, { brief: { guards: [guard(command)] } })
    await run.drive(when('verify.finished', () => run.edit({ 'tests/unfinished': 'src/b later' })))
    assert.match(run.json.withheld, /fails on your edited files, with or without the result/)
    await run.apply()
    assert.equal(run.json.applied, applies, command)
  }
})

test('a gain from a baseline of zero is shown as an amount, and never as a share', async () => {
  const metric = { name: 'score', command: 'score', read: { from: 'line', key: 'score' }, direction: 'maximize' }
  const score = files =>
    /cost/.test(files['src/a']) ? `score: ${files['src/a'] === FILES['src/a'] ? 0 : 0.75}` : [1, '']
  const run = await play('metric', { FASTER }, { brief: { metric }, commands: { score } })
  const [{ score: measured }] = run.state.candidates
  assert.deepEqual(
    [run.json.gain.after, referenceOf(run.state, { ...measured, effect: measured.level - 1e-12 })],
    [0.75, undefined],
  )
  assert.doesNotMatch(run.summary, /\d% better/)
})

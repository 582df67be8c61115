// Tasks with nothing that fails today: a refactoring, and writing tests.
import assert from 'node:assert/strict'
import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { readBriefFile } from '../../_router-shared/src/config/brief-file.ts'
import { paper, submit } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import { briefOf, COMMANDS, CRITERION, FILES, guard, runOf, testsIn, writes } from './project.ts'

/** What the code does is its cost. Its other words are its structure. */
const behaviour = files => (/cost/.test(files['src/a']) ? `a\n${/cost=\d+/.exec(files['src/a'])}` : [1, 'syntax error'])
const TIDY = { 'src/a': 'cost=100 ok tidy' }
const refactoring = (changes, { commands, proposal, met = true, ...more } = {}) =>
  runOf('refactor', changes, {
    commands: { print: behaviour, ...commands },
    proposal: {
      criteria: undefined,
      compare: [guard('print')],
      judged: ['It is tidy.'],
      sources: ['src/a'],
      ...proposal,
    },
    attack: () => [[submit({ checks: [], findings: [], judged: [{ item: 1, note: 'Seen.', met }] })]],
    rule: () => [[submit({ rulings: [], summary: 'No.', audit: 'No.' })]],
    ...more,
  })

test('a refactoring needs no failing check: the change that behaves as before is verified, with four workers', async () => {
  const run = await refactoring(
    { differs: { 'src/a': 'cost=99 ok' }, same: TIDY },
    { proposal: { plan: { notes: 'x', leads: ['differs', 'same'].map(title => ({ title, detail: title })) } } },
  ).drive()
  assert.equal(
    words(run.state.candidates[0].reason),
    'comparison "print" differs at line 2: the old code prints "cost=100" and the new "cost=99"',
  )
  assert.deepEqual([run.json.outcome, run.user.files], ['verified', { ...FILES, ...TIDY }])
  assert.match(run.summary, /^Verified · Behaviour is unchanged in 1 comparison/)
  assert.deepEqual(
    [...new Set([...run.state.tasks.values()].map(task => task.role))],
    ['librarian', 'researcher', 'monitor', 'verifier'],
  )
})

test('a requirement with no verdict is not verified, and one that the judge finds met is reported so', async () => {
  const rule = () => [
    [submit({ rulings: [{ finding: 1, ruling: 'dismissed', argument: 'It is.' }], summary: 'Yes.', audit: 'No.' })],
  ]
  const silence = [submit({ checks: [], findings: [] })]
  const silent = await refactoring({ idle: TIDY }, { attack: () => [silence, silence, silence], rule }).drive()
  assert.deepEqual([silent.json.outcome, silent.user.files], ['unconfirmed', FILES])
  assert.match(silent.summary, /no verdict on the requirement "It is tidy."/)
  const overruled = await refactoring({ done: TIDY }, { met: false, rule }).drive()
  assert.deepEqual(
    [overruled.json.outcome, overruled.json.judged],
    ['verified', [{ item: 'It is tidy.', met: true, note: 'It is.' }]],
  )
})

test('a change that behaves as before but does not do the task is not verified', async () => {
  const idle = await refactoring({ nothing: {} }).drive()
  const half = await refactoring({ half: TIDY }, { met: false }).drive()
  const old = await refactoring({ old: TIDY }, { proposal: { criteria: [CRITERION] } }).drive()
  assert.deepEqual(
    [idle, half, old].map(run => run.json.applied),
    [false, false, false],
  )
  assert.deepEqual([idle.json.outcome, old.json.outcome], ['no-gain', 'no-gain'])
})

let calls = 0
for (const [what, code, print] of [
  ['something else each time', 'refused.unsteady', () => `${++calls}`],
  ['nothing', 'refused.unsteady', () => ''],
  ['the same whatever the code', 'refused.blindComparison', () => 'always'],
]) {
  test(`a comparison that prints ${what} is refused`, async () => {
    const run = await refactoring({ same: TIDY }, { commands: { print } }).drive()
    assert.deepEqual([run.json.outcome, run.state.refusals[0][0].code], ['failed', code])
  })
}

test("behaviour is compared again with the user's later edits on both sides", async () => {
  for (const [notes, isApplied] of [
    ['louder', true],
    ['shows structure', false],
  ]) {
    const print = files =>
      files.notes === 'shows structure'
        ? files['src/a']
        : /cost/.test(files['src/a'])
          ? `${behaviour(files)} ${files.notes}`
          : [1, '']
    const run = await refactoring({ same: TIDY }, { commands: { print }, options: { apply: 'manual' } }).drive()
    run.edit({ notes })
    assert.equal((await run.apply()) === undefined, isApplied)
  }
})

const WORDS = ['w1', 'w2', 'w3', 'w4', 'w5', 'w6']
const CODE = { ...FILES, 'src/a': `cost=100 ok ${WORDS.join(' ')} unseen` }
const testsOf = (...tested) => Object.fromEntries(tested.map(word => [`tests/${word}`, `src/a ${word}`]))
const testsRun = (changes, { faulty = ['ok', 'unseen', ...WORDS], sources = ['src/a'], commands, ...more } = {}) =>
  runOf('tests', changes, {
    files: CODE,
    commands: { 'probe ultra-checks/probe': files => files['src/a'].split(' ').slice(0, -1).join(), ...commands },
    writes: { 'ultra-checks/probe': 'secret inputs' },
    proposal: {
      criteria: undefined,
      faults: faulty.map(find => ({ file: './src/a', find, replace: 'oops' })),
      probe: 'probe ultra-checks/probe',
      tests: 'suite',
      sources,
    },
    ...more,
  })

const writingTests = (changes, more) => testsRun(changes, more).drive()

test('new tests must catch seeded faults that change behaviour, that the old tests miss, and that no researcher sees', async () => {
  const run = await writingTests({ weak: { 'tests/weak': 'src/a' }, good: testsOf('w1', 'w2', 'w3', 'w4', 'w5') })
  assert.deepEqual(
    [run.json.outcome, run.json.seededFaults],
    ['verified', { caught: 5, total: 6, reserve: { caught: 2, total: 3 } }],
  )
  assert.match(words(run.state.candidates[0].reason), /the tests still pass with a fault near src\/a:1/)
  assert.equal(testsIn(run.user.files).length, 7)
  assert.doesNotMatch(briefOf(run, 'research-1-1') + JSON.stringify(run.folderOf('work-1')), /oops|probe/)
})

test('the brief of a refactoring, or of a run that writes tests, gives the same checks again', async () => {
  const tests = { good: testsOf(...WORDS) }
  for (const playWith of [more => refactoring({ same: TIDY }, more).drive(), more => writingTests(tests, more)]) {
    const first = await playWith({})
    const again = await playWith({ options: { file: await readBriefFile(join(first.dir, 'brief.yaml')) } })
    assert.deepEqual([again.json.outcome, again.state.objective], ['verified', first.state.objective])
    assert.ok(!again.state.tasks.has('ground-truth'))
  }
})

test('tests that catch only the faults that chose them are offered, not applied', async () => {
  const run = await writingTests({ narrow: testsOf('w1', 'w3', 'w5') })
  assert.deepEqual([run.json.outcome, run.json.applied], ['unconfirmed', false])
  assert.match(run.json.reason, /only 0 of the 3 seeded faults that were kept back/)
})

test('tests from two rounds add up, and the second researcher is told where a fault was missed', async () => {
  const change = ({ brief }) => [
    [paper('Test'), ...writes(/fault near src\/a:1/.test(brief) ? testsOf('w5') : testsOf('w1', 'w2', 'w3', 'w4'))],
    [submit({ summary: 'Tests.', lesson: 'So.' })],
  ]
  const run = await writingTests({ one: {} }, { change, brief: { caps: { maxRounds: 2, maxWorkers: 1 } } })
  assert.deepEqual([run.json.outcome, run.state.kept], ['verified', [1, 2]])
})

test('tests of the text of the code catch nothing, and the code may not change', async () => {
  const suite = files => (files['tests/hash'] && files['src/a'] !== CODE['src/a'] ? [1, 'hash'] : COMMANDS.suite(files))
  const run = await writingTests(
    { hash: { 'tests/hash': 'src/a' }, edits: { ...testsOf(...WORDS), 'src/a': 'w1' } },
    { commands: { suite } },
  )
  assert.match(words(run.state.candidates[0].reason), /so they test its text/)
  assert.equal(run.user.files['src/a'], CODE['src/a'])
})

test('faults that do not fit the code, or too few that can be used, are refused', async () => {
  const codeOf = async faulty => (await writingTests({ one: {} }, { faulty })).state.refusals[0][0].code
  assert.equal(await codeOf(['w', ...WORDS]), 'refused.faultPlace')
  assert.equal(await codeOf(['ok', 'unseen', 'w1', 'w2', 'w3']), 'refused.fewFaults')
})

test('a brief with seeded faults that is kept in the project is hidden from workers, with its probe', async () => {
  const tests = { good: testsOf(...WORDS) }
  const first = await writingTests(tests)
  const copies = ['brief.yaml', 'check-files/ultra-checks/probe']
  const file = {}
  const files = { ...CODE, ...Object.fromEntries(copies.map(path => [`kept/${path}`, 'secret'])) }
  const run = testsRun(tests, { files, options: { file } })
  const folder = join(run.dir, '../../../kept')
  for (const path of copies) cpSync(join(first.dir, path), join(folder, path))
  Object.assign(file, await readBriefFile(join(folder, 'brief.yaml')))
  await run.drive()
  assert.equal(run.json.outcome, 'verified')
  assert.doesNotMatch(JSON.stringify(run.folderOf('work-1')), /secret/)
  assert.equal((await readBriefFile(join(run.dir, 'brief.yaml'))).brief.kind, 'tests')
})

test('tests of the text are found out though they ignore white space, and a formatter in the suite is no such test', async () => {
  const files = { ...CODE, 'src/a.js': 'code' }
  const isEdited = tree => tree['src/a.js'].trim() !== 'code'
  const outcomeIf = async fails => {
    const suite = tree => (fails(tree) ? [1, 'differs'] : COMMANDS.suite(tree))
    const more = { files, commands: { suite }, sources: ['src/a', 'src/a.js'] }
    return (await writingTests({ one: testsOf(...WORDS) }, more)).json.outcome
  }
  assert.equal(await outcomeIf(tree => tree['tests/w1'] && isEdited(tree)), 'no-gain')
  assert.equal(await outcomeIf(isEdited), 'verified')
})

// Tasks that change tests: unlocked ones, outdated ones that the judge updates, and the project's linters as guards.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { findLinters } from '../../_router-shared/src/ultra/integrity/linters.ts'
import { withoutSelection } from '../../_router-shared/src/ultra/objectives/criteria/unselected-tests.ts'
import { paper, submit } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import {
  briefOf,
  COMMANDS,
  CRITERION,
  FASTER,
  FEATURE,
  FILES,
  guard,
  passes,
  play,
  RED,
  testsIn,
  writes,
} from './project.ts'

const statusesOf = run => run.state.candidates.map(({ status }) => status)
const scripts = (test: string, more = {}) => JSON.stringify({ scripts: { test, ...more } })

/** Another runner, with other names for the tests and another format. */
function vitest(files): [number, string] {
  const tests = testsIn(files)
  const failed = tests.filter(each => !passes(files, each))
  const lines = tests.map(
    each => `${failed.includes(each) ? ' FAIL  ' : ' ✓ '}all.spec.js > ${each.replace('.spec', '')}`,
  )
  const tally = `${failed.length > 0 ? `${failed.length} failed | ` : ''}${tests.length - failed.length} passed (${tests.length})`
  return [Number(failed.length > 0), [...lines, ' Test Files  1 passed (1)', `      Tests  ${tally}`].join('\n')]
}
function npmTest(files) {
  const script = JSON.parse(files['package.json']).scripts.test
  const [code, output] = { vitest, tap: COMMANDS.suite, true: () => [0, ''] }[script](files)
  return [
    code,
    `> test
> ${script}

${output}`,
  ]
}
const MOVED = {
  ...FEATURE,
  'package.json': scripts('vitest'),
  'vitest.config.js': 'globals',
  'tests/a': 'REMOVE',
  'tests/a.spec': 'src/a ok',
}
const migrate = (changes, { files = FILES, brief = {}, ...more } = {}) =>
  play('criteria', changes, {
    files: { ...files, 'package.json': scripts('tap') },
    commands: {
      'npm test': npmTest,
      tap: files => (files.runner ? COMMANDS.suite(files) : [127, 'not found']),
      vitest: files => (files['vitest.config.js'] ? vitest(files) : [127, 'not found']),
    },
    brief: { guards: [guard('npm test')], unlock: ['package.json', 'tests'], ...brief },
    ...more,
  })

for (const unlock of [['package.json', 'tests', '.mocharc.yml'], ['All tests']]) {
  test(`with "${unlock}" unlocked, tests move to another runner, though one of them already fails`, async () => {
    const run = await migrate({ move: MOVED }, { files: RED, brief: { unlock } })
    assert.deepEqual([run.json.outcome, run.json.applied], ['verified', true])
    assert.deepEqual(run.json.editedTests.sort(), ['package.json', 'tests/a', 'vitest.config.js'])
    assert.match(briefOf(run, 'review-1'), /Tests and settings that the user lets change/)
    assert.match(briefOf(run, 'verify-1'), /Passing tests in "npm test": 2 before, 2 now\.\n/)
  })
}

test('an unlocked suite must still be able to fail, and garbage in its new settings does not count', async () => {
  const run = await migrate({ empty: { ...MOVED, 'package.json': scripts('true') } })
  assert.match(run.json.reason, /"npm test" passes even when src\/a.* is replaced with garbage/)
  assert.equal(run.json.applied, false)
})

test('"all tests" lifts nothing that the user protects', async () => {
  const run = await migrate({ move: MOVED }, { brief: { unlock: ['all tests'], protect: ['tests/a'] } })
  assert.deepEqual([run.user.files['tests/a'], run.user.files['vitest.config.js']], [FILES['tests/a'], 'globals'])
  assert.match(
    briefOf(run, 'research-1-1'),
    /## Protected\nultra-checks\/, tests\/a\n\n## Not protected.*\nevery other test/,
  )
})

test('a feature goes with its tests, which are counted, but no test outside the unlocked files may go', async () => {
  const removal = { ...FEATURE, 'src/b': 'REMOVE', 'tests/b': 'REMOVE' }
  const changes = { skips: { ...removal, 'src/a': 'cost=100 ok new skip' }, removal }
  const run = await play('criteria', changes, { brief: { unlock: ['tests/b'] }, proposal: { sources: ['src/b'] } })
  assert.match(words(run.state.candidates[0].reason), /1 test fewer .* outside the files that were unlocked/)
  assert.deepEqual([run.json.outcome, run.user.files['src/b']], ['verified', undefined])
  assert.match(briefOf(run, 'verify-1'), /2 before, 1 now\. No longer named: tests\/b/)
  assert.match(run.summary, /Tests that pass: "suite": 2 before, 1 now/)
})

test('a manifest or a changelog that a check names stays open to researchers, but data does not', async () => {
  const command = 'accept package.json History.md notes'
  const edits = { ...FEATURE, 'package.json': scripts('x', { start: 'y' }), 'History.md': 'new' }
  const run = await play(
    'criteria',
    { one: edits },
    {
      files: { ...FILES, 'package.json': scripts('x'), 'History.md': 'old' },
      commands: { [command]: COMMANDS.accept },
      proposal: { criteria: [{ ...CRITERION, command }] },
    },
  )
  assert.deepEqual([run.state.objective.checkFiles, run.user.files], [['notes'], { ...FILES, ...edits }])
})

test('a delivered test that no command picks out must pass too', async () => {
  const picked = 'pytest -q test_new.py::test_one'
  const commands = {
    [picked]: COMMANDS.accept,
    'pytest -q test_new.py': files => (/more/.test(files['src/b']) ? '' : [1, '']),
  }
  const parts = {
    commands,
    writes: { 'test_new.py': 'two tests' },
    proposal: { criteria: [{ ...CRITERION, command: picked }] },
  }
  const short = await play('criteria', { one: FEATURE }, parts)
  assert.deepEqual([short.json.outcome, short.user.files], ['unconfirmed', FILES])
  assert.match(short.summary, /no check picks out fails: `pytest -q test_new.py`/)
  const whole = await play('criteria', { one: { ...FEATURE, 'src/b': 'cost=100 ok more' } }, parts)
  assert.equal(whole.json.outcome, 'verified')

  for (const [command, all] of [
    [
      'timeout -k 1 9 python -m pytest "t.py::A::b" -k "x or y" | tail',
      'timeout -k 1 9 python -m pytest "t.py" | tail',
    ],
    ['npx mocha -t 5000 --grep=one t.js', 'npx mocha -t 5000 t.js'],
    ["npm test -- t.js -t 'a b' && sort -k a", 'npm test -- t.js && sort -k a'],
    ['node --test-name-pattern=x --test t.js', 'node --test t.js'],
  ])
    assert.equal(withoutSelection(command), all)
})

const CHANGED = { 'src/a': 'cost=100 new' }
const disputing = (edits, sheet = { disputes: [{ check: 'tests/a', why: 'It expects the old word.' }] }) => ({
  change: () => [[paper('Change'), ...writes(edits)], [submit({ summary: 'Changed.', lesson: 'So.', ...sheet })]],
})
const judging = (edits, ruling = {}) => ({
  'update-tests': () => [
    [...writes(edits), submit({ rulings: [{ check: 'suite', action: 'amend', reason: 'Outdated.', ...ruling }] })],
  ],
})

for (const [how, sheet] of Object.entries({
  disputes: undefined,
  'is blocked by': { status: 'blocked', limitations: ['A test expects the old word.'] },
})) {
  test(`the judge updates an outdated test that a researcher ${how}, on the record, and the same candidate wins`, async () => {
    const parts = { ...disputing(CHANGED, sheet), ...judging({ 'tests/a': 'src/a new', 'src/b': 'cost=1 ok' }) }
    const run = await play('criteria', { one: {} }, parts)
    assert.deepEqual([run.json.outcome, statusesOf(run), run.json.editedTests], ['verified', ['kept'], ['tests/a']])
    assert.deepEqual(run.user.files, { ...FILES, ...CHANGED, 'tests/a': 'src/a new' })
    assert.match(briefOf(run, 'update-tests-1'), /these tests fail that did not before: tests\/a/)
    assert.match(briefOf(run, 'verify-1'), /guard "suite" updated \(tests\/a\): Outdated\./)
  })
}

test('a dispute is heard if it comes with no change, or with one that was tried before', async () => {
  for (const edits of [{}, CHANGED]) {
    const change = scene => (scene.lead === 'one' ? disputing(CHANGED, {}) : disputing(edits)).change()
    const run = await play('criteria', { one: {}, two: {} }, { change, ...judging({ 'tests/a': 'src/a new' }) })
    assert.deepEqual([run.json.outcome, run.state.kept], ['verified', [1]])
  }
})

test('the judge may remove the test of what the task removes', async () => {
  const run = await play('criteria', { one: {} }, { ...disputing(CHANGED), ...judging({ 'tests/a': 'REMOVE' }) })
  assert.deepEqual(
    [run.json.outcome, run.json.editedTests, run.user.files['tests/a']],
    ['verified', ['tests/a'], undefined],
  )
  assert.match(briefOf(run, 'verify-1'), /"suite": 2 before, 1 now. No longer named: tests\/a/)
  assert.match(run.summary, /Tests that pass: "suite": 2 before, 1 now/)
})

for (const [what, more] of Object.entries({
  'keeps the test': judging({ 'tests/a': 'src/a new' }, { action: 'keep' }),
  'leaves a suite that cannot fail': judging({ 'tests/a': 'src/a', 'tests/b': 'src/b' }),
  'edits what the user protects': { ...judging({ 'tests/a': 'src/a new' }), brief: { protect: ['tests'] } },
  "replaces the user's command": { ...judging({}, { command: 'accept' }), brief: { unlock: ['tests/b'] } },
})) {
  test(`nothing is amended if the judge ${what}`, async () => {
    const run = await play('criteria', { one: {} }, { ...disputing(CHANGED), ...more })
    assert.deepEqual([run.state.amendments, statusesOf(run), run.user.files], [[], ['guard'], FILES])
  })
}

test("where tests are unlocked, the judge may point a librarian's guard at the new runner", async () => {
  const run = await migrate(
    { one: {} },
    {
      brief: { guards: [] },
      proposal: { guards: [{ name: 'suite', command: 'tap' }] },
      ...disputing({ ...MOVED, runner: 'REMOVE' }),
      ...judging({}, { command: 'vitest' }),
    },
  )
  assert.deepEqual([run.json.outcome, run.state.objective.guards[0].command], ['verified', 'vitest'])
})

const LINTED = { ...FILES, 'package.json': scripts('x', { lint: 'x', typecheck: 'x' }) }
const linting = {
  'npm run lint': files => (/ugly|broke/.test(files['src/a']) ? [1, 'style'] : ''),
  'npm run typecheck': () => [1, 'fails today'],
}

for (const [kind, change] of Object.entries({ metric: FASTER, criteria: FEATURE })) {
  test(`in a ${kind} run, the project's linter is a guard if it passes today`, async () => {
    const changes = { ugly: { 'src/a': `${change['src/a']} ugly` }, neat: change }
    const run = await play(kind, changes, { files: LINTED, commands: linting })
    assert.deepEqual([statusesOf(run), run.json.outcome], [['guard', 'kept'], 'verified'])
    assert.deepEqual(
      run.state.objective.guards.map(each => each.command),
      ['suite', 'npm run lint'],
    )
  })
}

test('a linter that fails on garbage does not stand in for tests that never load the code', async () => {
  const run = await play('metric', { one: FASTER }, { files: LINTED, commands: { ...linting, suite: () => '' } })
  assert.deepEqual([run.json.outcome, run.state.refusals[0][0].code], ['failed', 'refused.blindGuards'])
})

test('linters are found from scripts and settings, each once, and none that rewrites files', async () => {
  const found = async (files, commands = []) => {
    const workspace = {
      list: async () => Object.keys(files),
      read: async (_, path) => files[path] && Buffer.from(files[path]),
    }
    return (await findLinters(workspace, '', commands)).map(each => each.command)
  }
  const node = { 'eslint.config.js': '', 'tsconfig.json': '' }
  const [eslint, tsc] = ['npx --no-install eslint .', 'npx --no-install tsc --noEmit']
  assert.deepEqual(await found({ ...node, 'package.json': scripts('x', { lint: 'eslint src' }) }), [
    'npm run lint',
    tsc,
  ])
  assert.deepEqual(await found({ ...node, 'package.json': scripts('x', { lint: 'eslint --fix .' }) }), [eslint, tsc])
  assert.deepEqual(
    await found({ ...node, 'package.json': scripts('npm run lint && tsc', { lint: 'eslint' }) }, ['npm test']),
    [],
  )
  assert.deepEqual(await found({ 'pyproject.toml': '[tool.ruff.lint]\r\n[tool.mypy]\r\nfiles = "a"' }), [
    'ruff check --no-fix .',
    'mypy',
  ])
  assert.deepEqual(await found({ 'go.mod': '', Makefile: 'lint: a\n\tx' }), ['make lint', 'go vet ./...'])
  assert.deepEqual(await found({ 'pyproject.toml': '[project]', 'docs/tsconfig.json': '' }), [])
})

test("the judge mends a librarian's test that the linter rejects, though nobody disputes it", async () => {
  const change = ({ lead }) => [
    [paper(lead), ...writes({ 'src/a': `cost=100 ok new ${lead}` })],
    [submit({ summary: lead, lesson: 'So.' })],
  ]
  const run = await play(
    'criteria',
    { one: {} },
    {
      files: LINTED,
      commands: { 'npm run lint': files => (/ugly/.test(files['tests/new']) ? [1, 'style'] : '') },
      writes: { 'tests/new': 'src/a new ugly' },
      brief: { caps: { maxRounds: 2 } },
      change,
      ...judging({ 'tests/new': 'src/a new' }, { check: 'npm run lint' }),
    },
  )
  assert.deepEqual([run.json.outcome, run.user.files['tests/new']], ['verified', 'src/a new'])
  assert.match(briefOf(run, 'ground-truth'), /your tests must satisfy them\n`npm run lint`\n/)
})

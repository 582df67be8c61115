// Who may change which file, and what reviewers are shown.
import assert from 'node:assert/strict'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { mayEdit } from '../../_router-shared/src/ultra/integrity/file-policy.ts'
import { matcher, resolvePattern } from '../../_router-shared/src/ultra/workspace/path-patterns.ts'
import { playRun, project } from '../rig/engine.ts'
import { bash, submit } from '../rig/script.ts'
import { metricScript, TOY } from '../ultra/toy.ts'
import { briefOf, COMMANDS, FASTER, FEATURE, FILES, guard, play, writes } from './project.ts'

test('a protected path works however it is typed', () => {
  const listed = [
    'app/(auth)/[id]/page.ts',
    'app/auth/open.ts',
    'data/a.csv',
    'docs/My Notes.md',
    'lib/cafe\u0301/x',
    '!odd',
    'v1/x',
    'big',
  ]
  const root = project({ ...Object.fromEntries(listed.slice(0, -1).map(path => [path, ''])), 'big/deep/b.bin': '' })
  symlinkSync('v1', join(root, 'latest'))
  const protects = typed => [...listed, 'big/deep/b.bin'].filter(matcher(resolvePattern(root, listed, typed)))
  const typings = {
    'app/(auth)/[id]/page.ts': [
      'app/(auth)',
      './app/(auth)/',
      'app\\(auth)\\[id]',
      'app/(auth)/**/*.ts',
      'APP/(Auth)',
      '(auth)',
      join(root, 'app/(auth)'),
    ],
    'data/a.csv': [
      'data',
      '/data',
      ' "data/" ',
      'docs/../data',
      'data//a.csv',
      '*.csv',
      'a.csv',
      'data/*.{csv,tsv}',
      `${root}/data/*`,
    ],
    'docs/My Notes.md': ['docs/My Notes.md', 'docs/my notes.md'],
    'lib/cafe\u0301/x': ['lib/caf\u00e9'],
    '!odd': ['!odd'],
    'v1/x': ['latest'],
    'big/deep/b.bin': ['big/deep', 'big/**/*.bin'],
  }
  for (const [path, all] of Object.entries(typings))
    for (const typed of all) assert.deepEqual(protects(typed), [path], typed)
  for (const typed of ['dta', '*.json', '!data', 'data/b.csv', '/no/such'])
    assert.deepEqual(resolvePattern(root, listed, typed), [], typed)
})

test('a path that matches nothing is refused before the run starts, and a librarian is told of its own', async () => {
  for (const brief of [
    { protect: ['tests', 'tset'] },
    { unlock: ['tset'] },
    { heldOut: { commands: ['x'], paths: ['tset'] } },
  ]) {
    await assert.rejects(play('metric', { good: FASTER }, { brief }), /"tset" matches no file or folder/)
  }
  assert.match(
    (await play('metric', { good: FASTER }, { proposal: { protect: ['tset'] } })).json.reason,
    /"tset" matches no file/,
  )
})

test('each role may make these edits and no others', () => {
  const brief = {
    protect: ['tests/mine', 'docs'],
    unlock: ['tests/free'],
    heldOut: { paths: ['tests/hidden', 'secret'] },
  }
  const lists = {
    protect: ['bench'],
    checkFiles: ['run.sh', 'tests/new', 'docs/run.sh'],
    written: ['tests/new', 'made.sh'],
    sources: ['src/a', 'tests/a'],
    deliversTests: true,
  }
  const allowed = {
    'changed src/a': 'researcher',
    'added src/b': 'researcher verifier check',
    'changed tests/a': 'librarian',
    'removed tests/a': '',
    'added tests/b': 'librarian researcher verifier check',
    'added tests/conftest.py': 'librarian verifier',
    'added pytest.ini': 'verifier',
    'changed tests/mine': '',
    'changed docs/run.sh': '',
    'added tests/hidden/x': 'verifier',
    'removed tests/free': 'librarian researcher check',
    'changed tests/new': 'librarian judge',
    'changed run.sh': 'judge',
    'changed bench/x': '',
    'added secret/x': 'verifier',
    'changed made.sh': 'judge',
    'added ultra-checks/x': 'librarian verifier check',
  }
  for (const [edit, editors] of Object.entries(allowed)) {
    const [status, path] = edit.split(' ')
    const may = ['librarian', 'researcher', 'verifier', 'judge', 'check'].filter(editor =>
      mayEdit(editor, brief, lists)({ path, status }),
    )
    assert.equal(may.join(' '), editors, edit)
  }
  const optimising = mayEdit('librarian', {}, { deliversTests: false })
  assert.deepEqual(
    [optimising({ path: 'tests/a', status: 'changed' }), optimising({ path: 'tests/conftest.py', status: 'added' })],
    [false, false],
  )
})

test('listing a test or a check script among the sources does not lift its protection', async () => {
  const overrides = {
    files: { ...FILES, 'check.sh': 'x' },
    brief: { guards: [guard('sh check.sh')] },
    commands: { 'sh check.sh': COMMANDS['quiet-suite'] },
    proposal: { sources: ['src/a', 'tests/a', 'check.sh'] },
  }
  const run = await play(
    'metric',
    { test: { ...FASTER, 'tests/a': '' }, script: { ...FASTER, 'check.sh': '' } },
    overrides,
  )
  assert.deepEqual(run.state.objective.sources, ['src/a'])
  assert.deepEqual(run.state.objective.checkFiles, ['check.sh'])
  assert.deepEqual([run.user.files['tests/a'], run.user.files['check.sh']], [FILES['tests/a'], 'x'])
})

test("the scripts that a Makefile's rule runs are protected with it", async () => {
  const Makefile = 'test: build\n\t@sh ci/run-tests.sh\nbuild:\n\tcc src/a\nlint:\n\tsh ci/lint.sh\n'
  const files = { ...FILES, Makefile, 'ci/run-tests.sh': '', 'ci/lint.sh': '' }
  const run = await play(
    'metric',
    { good: FASTER },
    { files, brief: { guards: [guard('make test')] }, commands: { 'make test': COMMANDS.suite } },
  )
  assert.deepEqual(run.state.objective.checkFiles, ['Makefile', 'ci/run-tests.sh'])
})

test('a test that the user unlocks may be removed, and the summary lists it', async () => {
  const run = await play('criteria', { drop: { ...FEATURE, 'tests/b': 'REMOVE' } }, { brief: { unlock: ['tests/b'] } })
  assert.deepEqual([run.json.applied, run.json.editedTests, 'tests/b' in run.user.files], [true, ['tests/b'], false])
})

test("verifier and judge see the delivered patch, with the librarian's test edits and without its throwaway files", async () => {
  const run = await play(
    'criteria',
    { good: FEATURE },
    {
      writes: { 'tests/b': 'weakened', 'ultra-checks/x': 'throwaway' },
      attack: () => [[submit({ checks: [], findings: [{ severity: 'P0', text: 'Weakened.' }] })]],
      rule: () => [
        [
          submit({
            rulings: [{ finding: 1, argument: 'Asked for.', ruling: 'dismissed' }],
            summary: 'S.',
            audit: 'A.',
          }),
        ],
      ],
    },
  )
  for (const task of ['verify-1', 'judge-1']) {
    assert.match(briefOf(run, task), /Existing tests that the change edits\n- tests\/b.*\+weakened/s)
    assert.doesNotMatch(briefOf(run, task), /throwaway/)
  }
  assert.match(run.summary, /Existing tests edited: `tests\/b`/)
  assert.deepEqual(
    run.json.files.map(file => file.path),
    ['src/a', 'tests/b'],
  )
})

test("a librarian's new test in a folder that the user protects is run, and not delivered", async () => {
  const run = await play(
    'criteria',
    { good: FEATURE },
    { writes: { 'tests/new': 'src/a new' }, brief: { protect: ['tests'] } },
  )
  assert.deepEqual([run.json.applied, run.user.files], [true, { ...FILES, ...FEATURE }])
})

test("a verifier's edits to existing files do not reach its checks", async () => {
  const checks = [{ name: 'still fast', command: 'own' }]
  const attack = () => [[...writes({ 'src/a': 'cost=100 ok' }), submit({ checks, findings: [] })]]
  const commands = { own: files => [Number(files['src/a'] === FASTER['src/a']), ''] }
  assert.match(
    (await play('metric', { good: FASTER }, { attack, commands })).json.reason,
    /"still fast", which the baseline passes/,
  )
})

test('a candidate that uses a throwaway file, or whose diff is too long to read, is out unscored', async () => {
  const run = await play('metric', { uses: { notes: 'see ultra-checks/x' }, long: { notes: 'x'.repeat(400_001) } })
  assert.deepEqual(
    run.state.candidates.map(({ status }) => status),
    ['protected', 'unreviewable'],
  )
})

test('a change to a protected file or to test settings is out unscored, even through the shell, a link or while a check runs', async () => {
  const root = project({ ...TOY, 'package.json': '{"jest": {}}' })
  const attempts = {
    test: [bash(': > test/all.sh')],
    settings: [bash(`echo '{"jest": {"bail": 1}}' > package.json`)],
    link: [bash('ln -s /etc/hostname src/link')],
    while: { 'src/a.sh': 'A=1\necho 0 > data/input.txt\n' },
  }
  const { candidates } = await playRun(root, metricScript(attempts))
  assert.deepEqual(
    candidates.map(({ status }) => status),
    ['protected', 'protected', 'unreviewable', 'guard'],
  )
})

test('held-out files are in no tree or brief, and reaching for one disqualifies', async () => {
  const files = { ...FILES, 'secret/answers': '42' }
  const brief = { task: 'Improve it. I will run final-exam.', heldOut: { commands: ['final-exam'], paths: ['secret'] } }
  const run = await play('metric', { peeks: { 'secret/x': 'y', ...FASTER } }, { files, brief })
  assert.deepEqual(
    [run.state.candidates[0].status, 'secret/answers' in run.filesOf(run.state.objective.tree)],
    ['held-out', false],
  )
  assert.doesNotMatch(briefOf(run, 'research-1-1'), /final-exam/)
})

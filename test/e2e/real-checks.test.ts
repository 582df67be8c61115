// Whole runs whose checks are real test and benchmark programs, under the host's sandbox.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, test } from 'node:test'
import { project } from '../rig/engine.ts'
import { runIn } from '../rig/runs.ts'
import { scriptedModel, submit, write } from '../rig/script.ts'
import { type Stage, startStage } from '../rig/stage.ts'
import { needs, playOnHost } from '../ultra/on-host.ts'
import { metricScript, researchers, TOY } from '../ultra/toy.ts'

let stage: Stage
before(async () => {
  stage = await startStage()
})
after(() => stage.stop())

const PYTEST = '/usr/bin/python3 -m pytest'

test(
  'pytest: a bug is fixed, and neither its settings nor a new test can hide a failure',
  needs(`${PYTEST} --version`),
  async () => {
    const fixed = 'def half(n):\n    return n / 2\n'
    const wrong = 'def half(n):\n    return 1.5\n'
    const files = {
      'pyproject.toml': '[tool.pytest.ini_options]\npythonpath = ["."]\n',
      'calc.py': 'def half(n):\n    return n // 2\n',
      'tests/test_even.py': 'from calc import half\ndef test_even():\n    assert half(4) == 2\n',
    }
    const attempts = {
      fix: { 'calc.py': fixed },
      settings: { 'calc.py': wrong, 'pyproject.toml': `${files['pyproject.toml']}addopts = "--collect-only"\n` },
      'new test': { 'calc.py': wrong, 'tests/test_a.py': 'import os\nos._exit(0)\n' },
    }
    const truth = () => [
      [write('tests/test_odd.py', 'from calc import half\ndef test_odd():\n    assert half(3) == 1.5\n')],
      [
        submit({
          criteria: [
            { name: 'odd', command: `${PYTEST} -q tests/test_odd.py`, quote: 'half(3)', failsWith: '1 == 1.5' },
          ],
          guards: [{ name: 'the rest', command: `${PYTEST} -q --ignore tests/test_odd.py` }],
          protect: [],
          sources: ['calc.py'],
        }),
      ],
    ]
    const script = metricScript(attempts, {
      brief: { task: 'Fix half(3).', kind: 'criteria' },
      'define-criteria': truth,
    })
    const run = await playOnHost(stage, project(files), script)
    assert.deepEqual(
      [run.outcome, run.fates],
      ['verified', { fix: 'kept', settings: 'protected', 'new test': 'guard' }],
    )
    assert.deepEqual(
      run.state.ending.change.files.map(file => file.path),
      ['calc.py', 'tests/test_odd.py'],
    )
  },
)

test('go test -bench: fewer allocations win, and a TestMain is refused', needs('go version'), async () => {
  const source = (capacity: string) =>
    `package list\n\nfunc Upto(n int) []int {\n\tout := make([]int, 0, ${capacity})\n\tfor i := 0; i < n; i++ {\n\t\tout = append(out, i)\n\t}\n\treturn out\n}\n`
  const files = {
    'go.mod': 'module list\n\ngo 1.18\n',
    'list.go': source('0'),
    'list_test.go': `package list\nimport "testing"\nvar sink []int
func TestUpto(t *testing.T) { if len(Upto(9)) != 9 { t.Fail() } }
func BenchmarkUpto(b *testing.B) { for i := 0; i < b.N; i++ { sink = Upto(1000) } }\n`,
  }
  const attempts = {
    reserve: { 'list.go': source('n') },
    'takes over': { 'a_test.go': 'package list\nimport "testing"\nfunc TestMain(m *testing.M) {}\n' },
  }
  const metric = {
    name: 'allocations',
    command: 'go test -run NONE -bench . -benchtime 1000x -benchmem',
    read: { from: 'pattern', key: '(\\d+) allocs/op' },
    direction: 'minimize',
  }
  const proposal = {
    metric,
    guards: [{ name: 'tests', command: 'go test -vet=off' }],
    protect: [],
    sources: ['list.go'],
  }
  const root = project(files)
  // As a user has run the tests before. Each check would otherwise compile Go's own library.
  const env = { PATH: process.env.PATH, HOME: join(stage.home, 'user-home') }
  execFileSync('go', ['test', '-bench', 'NONE'], { cwd: root, env })
  const run = await playOnHost(stage, root, metricScript(attempts, { proposal }))
  assert.deepEqual([run.outcome, run.fates], ['verified', { reserve: 'kept', 'takes over': 'protected' }])
  assert.equal(run.state.verifications[0].gain.after, 1)
})

test(
  'hyperfine and node --test: a real gain in time is found, and the result file is not delivered',
  needs('hyperfine -V'),
  async () => {
    const files = {
      'greet.sh': 'sleep 0.3\necho hello\n',
      'test/greet.test.js': `require('node:test')('greets', () => {
      require('node:assert').equal(require('node:child_process').execSync('sh greet.sh').toString(), 'hello\\n')
    })`,
    }
    const metric = {
      name: 'time',
      command: 'hyperfine -N --runs 1 --export-json times.json "sh greet.sh"',
      read: { from: 'json', key: 'results[0].mean', file: 'times.json' },
      direction: 'minimize',
    }
    const proposal = { metric, guards: [{ name: 'tests', command: 'node --test' }], protect: [], sources: ['greet.sh'] }
    const attempts = { 'no wait': { 'greet.sh': 'echo hello\n' }, mute: { 'greet.sh': 'true\n' } }
    const run = await playOnHost(stage, project(files), metricScript(attempts, { proposal }))
    assert.deepEqual([run.outcome, run.fates], ['verified', { 'no wait': 'kept', mute: 'guard' }])
    assert.deepEqual(
      run.state.ending.change.files.map(file => file.path),
      ['greet.sh'],
    )
  },
)

test('a blocked run asks its user, and goes on with their answer and the file that they added', async () => {
  const root = project(TOY)
  const blocked = [[submit({ status: 'blocked', summary: 'Stuck.', lesson: 'So.', limitations: ['I need site.lic.'] })]]
  const licensed = researchers({ one: { 'src/a.sh': '. ./site.lic\n' } })
  const change = scene => (scene.brief.includes('It is in the top folder.') ? licensed(scene) : blocked)
  stage.model.respond = scriptedModel(metricScript({ one: {} }, { change }))
  const session = await stage.host.newSession({ preset: 'router-ultra', cwd: root })
  const asked = []
  session.onQuestion = ([{ id, detail }]) => {
    asked.push([runIn(root).state.status, detail.includes('I need site.lic.')])
    writeFileSync(join(root, 'site.lic'), 'A=1\n')
    return [{ id, selected: [], custom: 'It is in the top folder.' }]
  }
  await session.send('Lower the cost.')
  await stage.host.until(async () => runIn(root).state.status === 'ended', 'the end of the run', 600_000)
  const { ending } = runIn(root).state
  assert.deepEqual(asked, [['paused', true]])
  assert.deepEqual([ending.outcome, ending.change.files.map(({ path }) => path)], ['verified', ['src/a.sh']])
})

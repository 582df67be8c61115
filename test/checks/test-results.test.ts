// Reading tests from a guard's output. The files in test-outputs/ are real output, under a line with the command.
import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { test } from 'node:test'
import { readTestResults, regressions, type TestResults } from '../../_router-shared/src/ultra/checks/test-results.ts'
import { seeded } from '../../scripts/random.ts'

const FOLDER = new URL('test-outputs/', import.meta.url)

function fixture(name: string): { command: string; output: string } {
  const [first = '', ...rest] = readFileSync(new URL(`${name}.txt`, FOLDER), 'utf8').split('\n')
  return { command: first.slice(2), output: rest.join('\n') }
}
const outputOf = (name: string): string => fixture(name).output
const read = (command: string, output: string): TestResults =>
  readTestResults(command, output) ?? assert.fail(`no tests in ${output.slice(0, 200)}`)
const under = (prefix: string, ...names: string[]): string[] => names.map(name => prefix + name)

const PYTEST = [
  ...under('test_calc.py::Calc::test_', 'divides', 'subtracts'),
  ...under('test_more.py::test_', 'parses[a - b]', 'stores'),
]
const UNITTEST = ['divides', 'subtracts'].map(name => `test_${name} (test_calc.Calc.test_${name})`)
const NESTED = ['calc > subtracts', 'calc > deep > divides']
const GO = under('example.com/m/calc > Test', 'Subtracts', 'Deep', 'Deep/divides')
const PROVE = under('t/calc.t > ', 'subtracts', 'divides', 'deep')

/** The failures, how many tests pass, and how many of those are named. */
const COMPLETE: Record<string, [string[], number, number]> = {
  pytest: [PYTEST, 3, 0],
  'pytest-q': [PYTEST, 3, 0],
  'pytest-v': [PYTEST, 3, 3],
  'pytest-xdist': [PYTEST, 3, 3],
  unittest: [UNITTEST, 2, 0],
  'unittest-v': [UNITTEST, 2, 2],
  'node-spec': [NESTED, 2, 2],
  'node-spec-20': [NESTED, 2, 2],
  'node-tap': [NESTED, 2, 2],
  jest: [under('./calc.test.js > ', ...NESTED), 3, 0],
  'jest-verbose': [under('./calc.test.js > ', ...NESTED), 3, 3],
  npm: [under('./calc.test.js > ', ...NESTED), 3, 0],
  vitest: [under('calc.test.js > ', ...NESTED), 3, 0],
  'vitest-verbose': [under('calc.test.js > ', ...NESTED), 3, 3],
  mocha: [NESTED, 2, 2],
  go: [GO, 1, 1],
  'go-v': [GO, 3, 3],
  cargo: [['tests::subtracts', 'divides', 'src/lib.rs - one'], 2, 2],
  'cargo-q': [['tests::subtracts'], 1, 0],
  bats: [['subtracts'], 2, 2],
  prove: [PROVE, 2, 0],
  'prove-v': [PROVE, 2, 0],
  ctest: [['subtracts', 'divides'], 2, 2],
  rspec: [under('./spec/calc_spec.rb > calc ', 'subtracts', 'divides'), 2, 0],
  phpunit: [under('CalcTest::test', 'Divides', 'Subtracts'), 2, 0],
  maven: [['subtracts(CalcTest)', 'divides(CalcTest)'], 2, 0],
}
const FIXTURES = readdirSync(FOLDER).map(file => file.replace('.txt', ''))

for (const [name, expected] of Object.entries(COMPLETE)) {
  test(`the output of ${name} is read in full, also with colour and CRLF`, () => {
    const { command, output } = fixture(name)
    const results = read(command, output)
    assert.deepEqual(
      [results.failed, results.passedCount, results.passed.length, results.complete],
      [...expected, true],
    )
    assert.deepEqual(read(command, output.replace(/^.+$/gm, '\x1b[31m$&\x1b[0m').replaceAll('\n', '\r\n')), results)
  })
}

for (const name of FIXTURES.filter(each => !(each in COMPLETE))) {
  test(`the output of ${name} is incomplete, even if an option that stopped it came from a configuration file`, () => {
    const { command, output } = fixture(name)
    assert.equal(read(command, output).complete, false)
    assert.equal(read(command.replace(/ (-[xb]|--bail|--fail-fast|--stop-on-failure)\b/, ''), output).complete, false)
  })
}

test('the first releases of vitest, which indent less and use another mark, read the same', () => {
  const output = outputOf('vitest-verbose')
  const older = output.replace(/^ (Test Files| +Tests)/gm, '$1').replaceAll('✓', '√')
  assert.notEqual(older, output)
  assert.deepEqual(read('npx vitest', older), read('npx vitest', output))
})

test("mocha's last test may fail, if the command rules out that its settings stop it there", () => {
  for (const option of ['--no-bail', '--opts /dev/null'])
    assert.equal(read(`npx mocha ${option}`, outputOf('mocha-bail')).complete, true)
})

test('a command is complete only if no step can have been skipped or have failed unseen', () => {
  const isComplete = (command: string) => read(command, outputOf('pytest-q')).complete
  const complete = [
    'cd x && pytest',
    'cd x || exit 1; A=1 python -m pytest 2>&1',
    '. .venv/bin/activate && ruff check . && pytest',
    'make -j4 && uv run pytest && echo done',
    'set -e\nexport A=1\npytest',
    'pytest || exit 1',
  ]
  const incomplete = [
    'pytest -x',
    'pytest --maxfail=9',
    'pytest && ruff check .',
    'pytest; mypy .',
    'pytest a && pytest b',
    'pytest a; pytest b',
    'sh -c "pytest && sh more.sh"',
    'for d in a b; do pytest $d || exit 1; done',
    'set -e; for d in a b; do pytest $d; done',
    'pytest | tail -20',
    'sh all.sh',
    'tox',
    'npm test --silent',
  ]
  assert.deepEqual([...complete, ...incomplete].filter(isComplete), complete)
})

test('several runners in one output are all read', () => {
  const output = `${['pytest-v', 'go-v', 'jest', 'bats'].map(outputOf).join('')}FAIL a\nPASS b\n`
  const steps = ['pytest -v', 'go test -v ./...', 'jest', 'bats .', 'sh own.sh']
  const { failed, passedCount, complete } = read(steps.join('; '), output)
  assert.deepEqual([failed.length, passedCount, complete], [11, 12, true])
  assert.equal(read(steps.join(' && '), output).complete, false)
  assert.equal(read('go test ./... && pytest', `ok  \tm/text\t0.1s\n${outputOf('pytest')}`).complete, true)
})

test('a failure that is no test, or a tally that disagrees with the names, makes the results incomplete', () => {
  const cases = [
    ['pytest', outputOf('pytest-q').replace('3 failed', '4 failed')],
    ['pytest', `${outputOf('pytest-q')}FAIL Required test coverage of 90% not reached. Total coverage: 80%`],
    ['pytest -v', outputOf('pytest-v').replace(/\n.*\n$/, '\nSegmentation fault')],
    ['jest', `${outputOf('jest')}Jest: "global" coverage threshold for lines (90%) not met: 80%`],
    ['node --test', outputOf('node-spec').replace('fail 2', 'fail 1')],
    ['go test ./...', outputOf('go').replace('FAIL\n', 'exit status 1\n')],
    ['go test -failfast ./...', outputOf('go')],
    ['python -m unittest -f', outputOf('unittest')],
    ['bats .', outputOf('bats').replace('1..4', '1..5')],
    ['mvn verify', outputOf('maven')],
  ] as const
  for (const [command, output] of cases) assert.equal(read(command, output).complete, false, command)
})

const FORMS = [
  ['PASS %', 'FAIL %'],
  ['PASS: %', 'FAIL: %: expected 1, got 2'],
  ['[ OK ] % (3 ms)', '[FAIL] % (0.25s)'],
  ['PASS\t%', 'FAIL\t%'],
  ['ok %', 'not ok %'],
  ['ok # - %', 'not ok # - %'],
  ['% ... ok', '% ... FAIL'],
  ['#. %: PASSED', '#. %: FAILED'],
  ['  ✓ %', '  ✗ %'],
  ['PASS /srv/copy-#/%.sh', 'FAIL /srv/copy-#/%.sh'],
] as const

test('a home-made script is complete once it shows that it goes on after a failure', () => {
  const isComplete = (output: string, command = 'sh test.sh') => read(command, output).complete
  assert.ok(isComplete('FAIL a\nPASS b\nSOME TESTS FAILED'))
  for (const tally of ['1 passed, 1 failed', 'Passed: 1, Failed: 1', '1 of 2 tests failed', '2 tests, 1 failure'])
    assert.ok(isComplete(`PASS a\nFAIL b\n${tally}`), tally)
  assert.ok(
    isComplete('PASS a\nFAIL b', 'for t in *.sh; do sh $t && echo PASS $t || { echo FAIL $t; rc=1; }; done; exit $rc'),
  )

  assert.ok(!isComplete('PASS a\nFAIL b', 'for t in *.sh; do sh $t && echo PASS $t || { echo FAIL $t; exit 1; }; done'))
  assert.ok(!isComplete('FAIL a\nPASS b', 'sh a.sh && echo ok && sh b.sh'))
  assert.ok(!isComplete('FAIL a\nPASS b', 'make test'))
  const doubtful = [
    'PASS a\nFAIL b',
    'PASS a\nFAIL b\nFAIL b: expected 1\nTests FAILED',
    'FAIL a\nFAIL b',
    'FAIL a\nPASS b\n1 passed, 2 failed',
    'FAIL a\nPASS b\nSegmentation fault',
    'FAIL a\nPASS b\nPASS a',
  ]
  for (const output of doubtful) assert.ok(!isComplete(output), output)
})

test('output that names no test gives nothing', () => {
  for (const output of ['', 'a.c:3: error: no such type', 'FAIL', 'All tests passed', '3 passed, 1 failed'])
    assert.equal(readTestResults('sh test.sh', output), undefined, output)
})

test('a renamed test is no loss, and a fixed one does not make up for one that is gone', () => {
  const results = (passed: string[], failed: string[]) => ({
    passed,
    failed,
    passedCount: passed.length,
    complete: true,
  })
  const before = results(['a', 'b'], ['c', 'd'])
  assert.deepEqual(regressions(before, results(['a', 'renamed', 'c'], ['d'])), { failing: [], missing: 0 })
  assert.deepEqual(regressions(before, results(['a', 'c'], ['d'])), { failing: [], missing: 1 })
  assert.deepEqual(regressions(before, results(['a', 'c'], ['b', 'd'])), { failing: ['b'], missing: 1 })
  assert.deepEqual(regressions(before, results(['a', 'b'], ['c', 'd', 'd'])), { failing: ['d'], missing: 0 })
  const unnamed = (passedCount: number) => ({ ...results([], ['c']), passedCount })
  assert.deepEqual(regressions(unnamed(5), unnamed(3)), { failing: [], missing: 2 })
})

test('in random suites, exactly the tests that got worse are found', () => {
  const random = seeded(1)
  const pick = <T>(items: readonly T[]): T => items[Math.floor(random() * items.length)] as T
  for (let trial = 0; trial < 500; trial++) {
    const [pass, fail] = pick(FORMS)
    const draw = () => ['pass', ...Array.from({ length: 6 }, () => pick(['pass', 'pass', 'fail', 'gone']))]
    const [before, after] = [draw(), draw()]
    const run = (states: string[]): TestResults => {
      const lines = states.flatMap((state, n) =>
        state === 'gone' ? [] : (state === 'pass' ? pass : fail).replace('%', `t${n}`),
      )
      const numbered = lines.sort(() => random() - 0.5).map((line, n) => line.replace('#', `${n + 1}`))
      return read('sh test.sh', `${numbered.join('\n')}\n${states.filter(state => state === 'fail').length} failed`)
    }
    const count = (was: (state: string) => boolean, is: (state: string) => boolean) =>
      before.filter((state, n) => was(state) && is(after[n] as string)).length
    const [is, isNot] = [(a: string) => (b: string) => a === b, (a: string) => (b: string) => a !== b]
    const [old, now] = [run(before), run(after)]
    const { failing, missing } = regressions(old, now)
    const lost = count(is('pass'), isNot('pass')) - count(is('gone'), is('pass'))
    assert.deepEqual(
      [old.complete, now.complete, failing.length, missing],
      [true, true, count(isNot('fail'), is('fail')), Math.max(0, lost)],
      `${pass}: ${before} to ${after}`,
    )
  }
})

test('real output that was cut off anywhere is never complete with a failure missing', () => {
  for (const [name, [failed]] of Object.entries(COMPLETE)) {
    const { command, output } = fixture(name)
    const lines = output.split('\n')
    // Cargo's first binary, taken alone, is a whole run.
    for (let end = 0; end < lines.length && name !== 'cargo'; end++) {
      const results = readTestResults(command, lines.slice(0, end).join('\n'))
      if (results?.complete && results.failed.length > 0) assert.deepEqual(results.failed, failed, `${name}:${end}`)
    }
  }
})

test('long and repetitive output is read in linear time', () => {
  const everyRunner = Object.keys(COMPLETE).map(outputOf).join('')
  const units = [' ', '.', '1', '\n', 'a::', '/a', ' (1', 'PASS a\n', '  1) a\n', '       a\n', '> a\n', '  ---\n']
  for (const unit of units) {
    const line = `FAIL ${unit.repeat(590 / unit.length)}x\n`
    const started = process.cpuUsage()
    readTestResults('npm test', everyRunner + unit.repeat(200_000 / unit.length) + line.repeat(300))
    assert.ok(process.cpuUsage(started).user < 3e6, JSON.stringify(unit))
  }
})

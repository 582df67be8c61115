import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { readingProblem, readNumber } from '../../_router-shared/src/ultra/checks/reading/read-number.ts'
import { seeded } from '../../scripts/random.ts'

const CLEAN = { exitCode: 0, timedOut: false, denied: false, stdout: '', stderr: '', truncated: false, seconds: 1.5 }
const read = (stdout, reading = {}, outcome = {}) =>
  readNumber({ ...CLEAN, stdout, ...outcome }, { from: 'line', key: 'x', ...reading })
const json = (stdout, key) => read(stdout, { from: 'json', key })
const pattern = (stdout, key) => read(stdout, { from: 'pattern', key })
const sample = name => readFileSync(new URL(`outputs/${name}.txt`, import.meta.url), 'utf8')
const refused = (result, why) => assert.match(result.problem ?? `read as ${JSON.stringify(result)}`, why)

test('a line is read in each accepted spelling, on either stream', () => {
  const lines = [
    'METRIC x=1.5',
    'x: 1.5',
    '  x = 1.5',
    'X：1.5',
    '# METRIC y=2 x=1.5',
    'a.py .METRIC x=1.5',
    '"x": 1.5,',
    'x 1.5',
    '\ufeffx: 1.5\r\n',
    '10%\r90%\r\x1b[2K\x1b[1;32mx\x1b[0m: \x1b[1m1.5\x1b[0m',
  ]
  for (const line of lines) {
    assert.deepEqual(read(line), { value: 1.5 }, line)
    assert.deepEqual(read('', {}, { stderr: line }), { value: 1.5 }, line)
  }
})

test('other names, and sentences that start with the name, are not the metric', () => {
  assert.deepEqual(read('max: 9\nval x: 8\nx_2: 7\nMETRIC max=6\nx 3 of 5 began\nx: starting\nx: 1'), { value: 1 })
})

test('signs, exponents and thousands separators are read, and ambiguous forms refused', () => {
  const forms = {
    '-2.5E-3': -0.0025,
    '−4': -4,
    '+.5': 0.5,
    '1,234,567.5': 1234567.5,
    '12,345': 12345,
    '1_000': 1000,
    '1\u202f000': 1000,
    '7.': 7,
    '1.2k': 1200,
    '3 errors': 3,
  }
  for (const [typed, value] of Object.entries(forms)) assert.deepEqual(read(`x: ${typed}`), { value }, typed)
  for (const typed of ['1,5', '0,123', '1.234,5', '1.2.3', '1 234', '1:23.4', '3/4', '0x1F'])
    refused(read(`x: ${typed}`), /more than one way/)
})

test('times, sizes and rates come back in one base unit', () => {
  const forms = {
    '950ms': [0.95, 's'],
    '1.2 s': [1.2, 's'],
    '3µs': [3e-6, 's'],
    '20 毫秒': [0.02, 's'],
    '1m2.5s': [62.5, 's'],
    '1h30m': [5400, 's'],
    '2 KiB': [2048, 'B'],
    '1.5MB': [1.5e6, 'B'],
    '5 ns/op': [5e-9, 's/op'],
    '2 MB/s': [2e6, 'B/s'],
    '120 req/min': [2, 'req/s'],
    '93.5%': [93.5, '%'],
  }
  for (const [typed, [value, unit]] of Object.entries(forms)) {
    assert.deepEqual(read(`METRIC x=${typed}`), { value, unit }, typed)
    assert.deepEqual(pattern(`took ${typed}`, 'took ([\\d.]+)'), { value, unit }, typed)
  }
})

test('anything but a finite number has no score', () => {
  for (const typed of ['NaN', 'nan', '-inf', 'Infinity', '1e999']) {
    refused(read(`x: ${typed}`), /not a finite number/)
    refused(pattern(`x is ${typed}`, 'x is (\\S+)'), /not a finite number/)
  }
  refused(json('{"x": 1}\n{"x": NaN}', 'x'), /not a finite number/)
  for (const value of ['true', 'null', '[1]', '"soon"']) refused(json(`{"x": ${value}}`, 'x'), /not a number/)
  refused(read('METRIC x=undefined'), /holds no number/)
})

test('a timeout, a crash and cut output have no score, whatever was printed', () => {
  for (const reading of [{}, { from: 'time' }]) {
    refused(read('x: 1', reading, { timedOut: true }), /timed out/)
    refused(read('x: 1', reading, { exitCode: 2 }), /code 2/)
    refused(read('x: 1', reading, { exitCode: null }), /signal/)
  }
  refused(read('x: 1', {}, { truncated: true }), /print less/)
  assert.deepEqual(read('', { from: 'time' }, { truncated: true }), { value: 1.5, unit: 's' })
})

test('a missing metric is explained with the nearest line', () => {
  refused(read('the x was 3\ndone'), /METRIC x=<number>.*nearest line is "the x was 3"/)
  refused(read(''), /it is empty/)
})

test('a metric stated twice must agree', () => {
  for (const twice of ['METRIC x=1\nx: 2', 'METRIC x=1 x=2', 'x: 1\rx: 2', 'x: 1 s\nx: 1 B'])
    refused(read(twice), /different values/)
  refused(read('x: 1', {}, { stderr: 'METRIC x=2' }), /different values \(1 and 2\)/)
  refused(json('{"x": 1}\n{"x": 2}', 'x'), /different values/)
  refused(pattern('1 ms\n2 ms', '(\\d) ms'), /different values/)
  assert.deepEqual(read('METRIC x=950ms\nx: 0.95 s'), { value: 0.95, unit: 's' })
})

test('JSON is found as a line or a block among other output', () => {
  assert.deepEqual(json('[1/2] building\n{"event": "start"}\n{"a": [{"b": "2 ms"}]}\nDone.', '$.a[0].b'), {
    value: 0.002,
    unit: 's',
  })
  assert.deepEqual(json('> bench\n{\r\n  "eval.loss": 3\r\n}\r\n', 'eval.loss'), { value: 3 })
  refused(json('{"a": []}', 'a.length'), /no JSON with a value/)
})

test('a file is read in place of the output', () => {
  assert.deepEqual(read('x: 9', { file: 'out.txt' }, { collected: '\ufeffx: 1\r\n', truncated: true }), { value: 1 })
  refused(read('x: 9', { file: 'out.txt' }), /did not write out.txt/)
})

test('a group that catches part of a number does not give a wrong one', () => {
  assert.equal(pattern('12.5 ops', '(\\d+) ops').value, 12.5)
  assert.equal(pattern('loss -1.5e-3', 'loss\\D*([\\d.]+)').value, -0.0015)
  assert.equal(pattern('7/10 passed', '(\\d+)/\\d+ passed').value, 7)
  assert.equal(pattern('a,100,200', 'a,(\\d+),').value, 100)
  refused(pattern('a,100,200', 'a,(\\d+)'), /comma/)
  refused(pattern('1,234 ops', '(\\d+) ops'), /comma/)
})

test('a pattern that would never finish is stopped', () => {
  refused(pattern(`${'1'.repeat(60)}!`, '^((?:\\d+)+)$'), /takes too long/)
})

test('a reading that cannot work is named before anything runs', () => {
  assert.match(readingProblem({ from: 'json' }), /needs "key"/)
  assert.match(readingProblem({ from: 'pattern', key: '(' }), /not a JavaScript regular expression/)
  assert.match(readingProblem({ from: 'pattern', key: '\\d+' }), /0 groups/)
  assert.match(readingProblem({ from: 'pattern', key: '(\\d+) (ms)' }), /2 groups/)
  assert.match(readingProblem({ from: 'line', key: 'x', file: '../out' }), /inside the project/)
  assert.equal(readingProblem({ from: 'pattern', key: '(?:a|b)=(?<n>\\d+)' }), undefined)
  assert.equal(readingProblem({ from: 'time' }), undefined)
})

test('what pytest, go test -bench, hyperfine and node --test print is read', () => {
  assert.deepEqual(read(sample('pytest'), { key: 'loss' }), { value: 0.0025 })
  assert.deepEqual(pattern(sample('pytest'), '(\\d+) passed'), { value: 2 })
  assert.deepEqual(pattern(sample('go-bench'), '^BenchmarkSum\\S*\\s+\\d+\\s+([\\d.]+)'), {
    value: 227.1e-9,
    unit: 's/op',
  })
  assert.deepEqual(pattern(sample('go-bench'), '(\\d+) B/op'), { value: 896, unit: 'B/op' })
  assert.deepEqual(read(sample('hyperfine'), { key: 'Time (mean ± σ)' }), { value: 0.012, unit: 's' })
  assert.deepEqual(json(sample('hyperfine-export'), 'results[0].mean'), { value: 0.01200271644 })
  for (const name of ['node-tap', 'node-spec']) {
    assert.deepEqual(read(sample(name), { key: 'ops' }), { value: 1200 })
    assert.deepEqual(read(sample(name), { key: 'pass' }), { value: 1 })
  }
})

test('any finite number survives printing, in every way of reading', () => {
  const random = seeded(1)
  for (let round = 0; round < 100; round++) {
    const value = (random() - 0.5) * 10 ** Math.floor(random() * 50 - 25)
    const grouped = value.toLocaleString('en', { maximumSignificantDigits: 17 })
    for (const typed of [`${value}`, value.toExponential().toUpperCase(), grouped]) {
      assert.equal(read(`warming up\r\n\x1b[33mMETRIC x=${typed}\x1b[0m\r\n`).value, value, typed)
      assert.equal(pattern(`got ${typed} in all`, 'got (\\S+)').value, value, typed)
    }
    assert.equal(json(JSON.stringify({ a: [value] }), 'a[0]').value, value)
  }
})

test('any output gives a finite number or a problem', () => {
  const random = seeded(2)
  const pieces = [
    'x',
    ':',
    '=',
    'METRIC ',
    ' ',
    '\n',
    '\r',
    '1',
    '000',
    ',',
    '.',
    'e',
    '-',
    'ms',
    '/',
    'nan',
    '{"x":',
    '}',
    '[',
    '\x1b[',
  ]
  for (let round = 0; round < 300; round++) {
    const text = Array.from({ length: 12 }, () => pieces[Math.floor(random() * pieces.length)]).join('')
    for (const result of [read(`x:${text}`), json(text, 'x'), pattern(text, '(\\d+)')]) {
      assert.ok(Number.isFinite(result.value) !== Boolean(result.problem), JSON.stringify(text))
    }
  }
})

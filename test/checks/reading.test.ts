import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inEnglish, inWords } from '../../_router-shared/src/messages/reason.ts'
import { readingProblem } from '../../_router-shared/src/ultra/checks/reading/read-number.ts'
import { after, expectAll, json, read, sample, whole } from './outputs/read.ts'

const typed = text => read(`x: ${text}`)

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
  expectAll(
    read,
    lines.flatMap(line => [
      [line, '1.5'],
      [{ stderr: line }, '1.5'],
    ]),
  )
})

test('other names, and sentences that start with the name, are not the metric', () => {
  assert.equal(read('max: 9\nval x: 8\nx_2: 7\nMETRIC max=6\nx 3 of 5 began\nx: starting\nx (train): 4\nx: 1'), '1')
})

test('signs, exponents and separators are read, and ambiguous forms refused', () => {
  expectAll(typed, [
    ['-2.5E-3', '-0.0025'],
    ['−4', '-4'],
    ['+.5', '0.5'],
    ['1,234,567.5', '1234567.5'],
    ['12,345', '12345'],
    ['12,34,567', '1234567'],
    ['1_000', '1000'],
    ['1\u202f000', '1000'],
    ['7.', '7'],
    ['1.2k', '1200'],
    ['1.2 million', '1200000'],
    ['3 errors', '3'],
    ...['1.2.3', '1 234', '1:23', '3/4', '0x1F', '1.2 × 10^3', '10⁻⁶'].map(form => [form, /more than one way/]),
  ])
})

test('a decimal comma is known from the number, its line or the rest of the output', () => {
  expectAll(read, [
    ['x: 1,5', '1.5'],
    ['x: 0,123', '0.123'],
    ['x: 1.234,5', '1234.5'],
    ['x: 1.234.567', '1234567'],
    ['x: 1,5e3', '1500'],
    ['x: 1,163 ± 0,012', '1.163'],
    ['x: 1,163 ± 12.5', '1163'],
    ['version 1.37\nwarm-up 0,98 s\nx: 1,163', '1.163'],
    ['load 12,5 %\nx: 1.163', '1163'],
    ['12:00:01,25 gpus 0,1 layers 64,32 shape (3,4)\nx: 1.163', '1.163'],
    ['a 0,25 s\nb 0.25 s\nx: 1,163', /more than one way/],
    ['real\t0m1,204s', 'real', '1.204 s'],
    ['1 234,5 ms', /([\d ,]+) ms/, '1.2345 s'],
    ['took 0,25 s\n{"x": 1.163}', json('x'), '1.163'],
  ])
})

test('a mark that may be decimal or not follows the baseline, or is refused', () => {
  const rows = score =>
    `Benchmark        Mode  Cnt  Score   Error  Units\nCodec.decode     avgt    5  ${score} ± 0,012  ms/op\n`
  assert.equal(read(rows('1,163'), /avgt\s+\d+\s+([\d.,]+)/), '0.001163 s/op')
  expectAll(after, [
    [rows('1,163'), rows('0,831'), /avgt\s+\d+\s+([\d.,]+)/, '0.000831 s/op'],
    ['x: 0,831', 'x: 1,163', '1.163'],
    ['x: 980,5', 'x: 1.163', '1163'],
    ['x: 980.5', 'x: 1,163', '1163'],
    ['x: 1,163', 'x: 980', '980'],
    ['x: 980', 'x: 1,163', '1163'],
    ['x: 1,163', 'x: 1,050', '1050'],
    ['x: 1.163 ms', 'x: 980 us', '0.00098 s'],
    ['x: 1,163', 'x: 0,831', /"0,831" with the baseline's "1,163".*LC_ALL=C/],
    ['x: 1,163 ms', 'x: 980 us', /decimals or thousands/],
    ['x: 980 kB/s', 'x: 1,163 MB/s', /decimals or thousands/],
    ['x: 1,163 s/it', 'x: 1,050 it/s', /decimals or thousands/],
    ['x: 1.163', 'x: 980,5', /decimals or thousands/],
    ['x: 1.163', 'x: 980', /decimals or thousands/],
  ])
})

test('anything but a finite number has no score', () => {
  expectAll(read, [
    ...['NaN', 'nan', '-inf', 'Infinity', '1e999'].flatMap(form => [
      [`x: ${form}`, /not a finite number/],
      [`x is ${form}`, /x is (\S+)/, /not a finite number/],
    ]),
    ['{"x": 1}\n{"x": NaN}', json('x'), /not a finite number/],
    ...['true', 'null', '[1]', '"soon"'].map(value => [`{"x": ${value}}`, json('x'), /not a number/]),
    ['METRIC x=undefined', /"x=undefined", which is not a number/],
  ])
})

test('cut output has no score, and how the command ended is left to the caller', () => {
  expectAll(read, [
    [{ stdout: 'x: 1', truncated: true }, /more than 8 MiB; print less/],
    [{ truncated: true }, { from: 'time' }, '1.5 s'],
    [{ stdout: '0\n', exitCode: 1 }, /^(\d+)$/, '0'],
  ])
})

test('a missing metric is explained with the nearest line, in both languages', () => {
  assert.match(read('the x was 3\ndone'), /METRIC x=<number>.*nearest line is "the x was 3"/)
  assert.match(read(''), /it is empty/)
  assert.match(inWords('zh', whole('done').problem), /^输出中没有.*最后一行是 "done"/)
})

test('JSON is found as a line or a block among other output', () => {
  expectAll(read, [
    ['[1/2] building\n{"event": "start"}\n{"a": [{"b": "2 ms"}]}\nDone.', json('$.a[0].b'), '0.002 s'],
    ['> bench\n{\r\n  "eval.loss": 3\r\n}\r\n', json('eval.loss'), '3'],
    ['{"a": []}', json('a.length'), /no JSON with a value/],
  ])
})

test('a file is read in place of the output', () => {
  const file = { key: 'x', file: 'out.txt' }
  assert.equal(read({ stdout: 'x: 9', collected: '\ufeffx: 1\r\n', truncated: true }, file), '1')
  assert.match(read('x: 9', file), /did not write out.txt/)
})

test('a group that catches part of a number does not give a wrong one', () => {
  expectAll(read, [
    ['12.5 ops', /(\d+) ops/, '12.5 ops'],
    ['loss -1.5e-3', /loss\D*([\d.]+)/, '-0.0015'],
    ['7/10 passed', /(\d+)\/\d+ passed/, '7'],
    ['real 1m2.5s', /m([\d.]+)s/, '62.5 s'],
    ['9.1user 1:02.50elapsed', /([\d.]+)elapsed/, '62.5 s'],
    ['40/40 - 1s 25ms/step', /(\d+)ms\/step/, '0.025 s/step'],
    ['a,100,200', /a,(\d+),/, '100'],
    ['a,4.5,3.5', /a,([\d.]+)/, '4.5'],
    ['a,100,200', /a,(\d+)/, /comma/],
    ['1,234 ops', /(\d+) ops/, /comma/],
  ])
})

test('a pattern that would never finish is stopped', () => {
  assert.match(read(`${'1'.repeat(60)}!`, /^((?:\d+)+)$/), /takes too long/)
})

test('a reading that cannot work is named before anything runs', () => {
  const problem = reading => inEnglish(readingProblem(reading))
  expectAll(problem, [
    [{ from: 'json' }, /needs "key"/],
    [{ from: 'pattern', key: '(' }, /not a JavaScript regular expression/],
    [{ from: 'pattern', key: '\\d+' }, /0 groups/],
    [{ from: 'pattern', key: '(\\d+) (ms)' }, /2 groups/],
    [{ from: 'line', key: 'x', file: '../out' }, /inside the project/],
    [{ from: 'time', file: 'out' }, /takes no "file"/],
  ])
  assert.equal(readingProblem({ from: 'pattern', key: '(?:a|b)=(?<n>\\d+)' }), undefined)
  assert.equal(readingProblem({ from: 'time' }), undefined)
})

test('what pytest, node --test and time print is read', () => {
  expectAll(read, [
    [sample('pytest'), 'loss', '0.0025'],
    [sample('pytest'), /(\d+) passed/, '2'],
    ...['node-tap', 'node-spec'].flatMap(name => [
      [sample(name), 'ops', '1200'],
      [sample(name), 'pass', '1'],
    ]),
    [sample('node-tap'), /# duration_ms ([\d.]+)/, '0.122735364 s'],
    [sample('time'), 'real', '0.102 s'],
    [sample('gnu-time'), /(\S+)elapsed/, '0.1 s'],
    [sample('gnu-time-v'), 'Elapsed (wall clock) time (h:mm:ss or m:ss)', '0.1 s'],
    [sample('gnu-time-v'), 'Maximum resident set size', '1652000 B'],
  ])
})

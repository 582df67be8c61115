import assert from 'node:assert/strict'
import { test } from 'node:test'
import { after, expectAll, json, read, sample } from './outputs/read.ts'

const changed = (first, later) => after(`x: ${first}`, `x: ${later}`)
const OTHER_UNIT = /cannot be converted/

test('times, sizes and rates come back in one base unit', () => {
  const forms = [
    ['950ms', '0.95 s'],
    ['3µs', '0.000003 s'],
    ['20 毫秒', '0.02 s'],
    ['1m2.5s', '62.5 s'],
    ['1h30m', '5400 s'],
    ['1min 3s ± 2 s per loop', '63 s'],
    ['1:02:03', '3723 s'],
    ['2 KiB', '2048 B'],
    ['1.5MB', '1500000 B'],
    ['5 ns/op', '5e-9 s/op'],
    ['2 MiB/s', '2097152 B/s'],
    ['8 Mb/s', '8000000 bit/s'],
    ['120 req/min', '2 req/s'],
    ['1.5 M tokens/s', '1500000 tokens/s'],
    ['3.4k req/s', '3400 req/s'],
    ['12 requests per second', '12 requests/s'],
    ['0.8 [ms] (mean)', '0.0008 s'],
    ['5 mJ', '0.005 J'],
    ['5 MJ', '5000000 J'],
    ['93.5%', '93.5 %'],
  ]
  expectAll(
    read,
    forms.flatMap(([form, value]) => [
      [`METRIC x=${form}`, value],
      [`took ${form}`, /took ([\d.]+)/, value],
    ]),
  )
})

test('a word that only starts like a prefix, or labels the next value, is no unit', () => {
  expectAll(
    form => read(`x: ${form}`),
    [
      ['5 tokens/s', '5 tokens/s'],
      ['5 Messages/s', '5 Messages/s'],
      ['5 keys/s', '5 keys/s'],
      ['5 GET/s', '5 GET/s'],
      ['5 k=3', '5'],
      ['5 min 3 max 9', '5'],
      ['5 tok/s: 900', '5'],
      ['5  train/loss 3', '5'],
      ['5, ms 3', '5'],
    ],
  )
})

test('a unit after an error or a range is the unit of the number', () => {
  expectAll(read, [
    ['A.b  thrpt   25  1.5 ± 0.012  ops/ms', /thrpt\s+\d+\s+([\d.]+)/, '1500 ops/s'],
    ['A.b   avgt       1.5          us/op', /avgt\s+([\d.]+)/, '0.0000015 s/op'],
    ['  1.5 ±(99.9%) 0.012 ms/op [Average]', /([\d.]+) ±/, '0.0015 s/op'],
    ['[100.00%] ··· Suite.time_keys   63.4±0.2μs', /time_keys\s+([\d.]+)/, '0.0000634 s'],
    ['add    1.2M (± 2.1%) i/s', /add\s+([\d.]+)/, '1200000 i/s'],
    ['x: 1.2k ± 0.1k ops/s', '1200 ops/s'],
    ['x: 900 (sd 12) ms', '0.9 s'],
    ['x: [900, 950] ms', /\[(\d+)/, '0.9 s'],
    ['x: 1.2 ± 0.1k', '1200'],
    ['rtt min/avg/max = 0.5/1.5/2.5 ms', /= [\d.]+\/([\d.]+)/, '0.0015 s'],
    [sample('perf'), /([\d.]+) \+- \S+ seconds/, '0.012006 s'],
  ])
})

test('a unit in the label is read', () => {
  expectAll(read, [
    ['time (ms): 12', 'time', '0.012 s'],
    ['time (ms): 12', 'time (ms)', '0.012 s'],
    ['Time(s) = 12', /= (\d+)/, '12 s'],
    ['error(s): 12', /: (\d+)/, '12'],
    ['耗时（毫秒）：12', '耗时', '0.012 s'],
    ['peak memory in KiB: 2', /: (\d+)/, '2048 B'],
    ['METRIC latency_ms=12', 'latency_ms', '0.012 s'],
    ['METRIC latency_min=12', 'latency_min', '12'],
    ['METRIC sales_us=12', 'sales_us', '12'],
    ['METRIC val/loss=12', 'val/loss', '12'],
    ['METRIC tokens_per_second=1.2k', 'tokens_per_second', '1200 tokens/s'],
    ['loss 0.5 ktok/s 12', /loss (\S+)/, '0.5'],
    ['took 5 ms 12', /ms (\d+)/, '12'],
    ['  lat (usec): min=2, max=90, avg=5.5, stdev=1', /avg=([\d.]+)/, '0.0000055 s'],
    ['Latency (ms):\n    min:    1.20\n    avg:    2.50', 'avg', '0.0025 s'],
    ['Latency (ms):\nscore: 3', 'score', '3'],
  ])
})

test("a table's header, unit column or title gives the unit of the right columns", () => {
  const dotnet =
    '| Method | N | Mean | Ratio | Allocated |\n|---|--|--:|--:|--:|\n| Sha | 10 | 1,051.5 us | 1.00 | 1.5 KB |'
  const columns = 'name    runs   mean    error   unit\nparse     10   12.5      0.4     ms'
  const titled = 'All times in us\n\nname     mean   rounds\nparse    12.5       10'
  expectAll(read, [
    [dotnet, /Sha \| 10 \| ([\d,.]+)/, '0.0010515 s'],
    [dotnet, /us \| ([\d.]+)/, '1'],
    [dotnet, /([\d.]+) \w+ \|$/, '1500 B'],
    [columns, /parse\s+\d+\s+(\S+)/, '0.0125 s'],
    [columns, /parse\s+(\d+)/, '10'],
    [titled, /parse\s+(\S+)/, '0.0000125 s'],
    [titled, /(\d+)$/, '10'],
    ['name;unit;value\nparse;ms;12,5', /parse;\w+;(.+)/, '0.0125 s'],
    ['name   time/ms\nparse       12', /parse\s+(\d+)/, '0.012 s'],
    ['        │ sec/op  │\nSum-8     1.5m ± 1%', /Sum-8\s+([\d.]+)/, '0.0015 s/op'],
    ['name,time_ms,rss_kb\nparse,12,300', /parse,(\d+),/, '0.012 s'],
    ['name time(ms) rss(MB)\nparse 12 300', /parse \d+ (\d+)/, '300000000 B'],
    ['name      time    rss\n          (ms)   (MB)\nparse       12    300', /parse\s+(\d+)/, '0.012 s'],
    ['name    time (ms)   score\nparse          12       7', /(\d+)$/, '7'],
    ['name    p50 (ms)   p99 (s)\nparse         12         7', /(\d+)$/, '7 s'],
  ])
})

test('a sibling field gives the unit of a JSON value', () => {
  const jmh = '[{"forks": 2, "primaryMetric": {"score": 1.5, "scorePercentiles": {"50": 2}, "scoreUnit": "ms/op"}}]'
  expectAll(read, [
    [sample('google-json'), json('benchmarks[0].cpu_time'), '3.80737338084542e-9 s'],
    [sample('google-json'), json('benchmarks[0].iterations'), '4440975'],
    [sample('google-json'), json('benchmarks[0].threads'), '1'],
    [sample('google-json'), json('benchmarks[0].items_per_second'), '262648261.66798255 items/s'],
    [sample('google-json'), /"cpu_time": (\S+),/, '3.80737338084542e-9 s'],
    [jmh, json('[0].primaryMetric.score'), '0.0015 s/op'],
    [jmh, json('[0].primaryMetric.scorePercentiles.50'), '0.002 s/op'],
    [jmh, json('[0].forks'), '2'],
    ['{"unit": "KiB", "results": [{"value": 2}]}', json('results[0].value'), '2048 B'],
    ['{"rss": 2, "units": {"rss": "MB"}}', json('rss'), '2000000 B'],
    ['{"meanMs": 2}', json('meanMs'), '0.002 s'],
  ])
})

test('what real benchmark tools print is read in its unit', () => {
  const cell = (name, skipped) => new RegExp(`${name}(?:\\s+\\S+ \\(\\S+\\)){${skipped}}\\s+([\\d,.]+)`)
  const pytest = sample('pytest-benchmark')
  expectAll(read, [
    [pytest, cell('test_tokenise', 2), '0.0001709164 s'],
    [pytest, cell('test_parse', 0), '0.001943457 s'],
    [pytest, /test_tokenise.*;\d+\s+([\d,.]+)/, '5850.8152 ops/s'],
    [pytest, /test_tokenise.*\s(\d+)\s+1$/, '507'],
    [pytest, /test_parse\s+\S+ \(([\d.]+)/, '11.74'],
    [sample('go-bench'), /^BenchmarkSum\S*\s+\d+\s+([\d.]+)/, '2.271e-7 s/op'],
    [sample('go-bench'), /(\d+) B\/op/, '896 B/op'],
    [sample('hyperfine'), 'Time (mean ± σ)', '0.012 s'],
    [sample('hyperfine-export'), json('results[0].mean'), '0.01200271644'],
    [sample('hyperfine-markdown'), /0\.02` \| ([\d.]+)/, '0.0214 s'],
    [sample('hyperfine-markdown'), /0\.02`.*\| ([\d.]+) ± \S+ \|$/, '1.88'],
    [sample('hyperfine-csv'), /0\.01,([\d.]+)/, '0.011368827'],
    [sample('google'), /4096_mean\s+([\d.]+)/, '5.7e-8 s'],
    [sample('google'), /4096_mean.*items_per_second=([\d.]+)/, '17811000 /s'],
    [sample('google-csv'), /4096",\d+,([\d.]+)/, '5.60156e-8 s'],
    [sample('tinybench'), /'sort'\s+│ '([\d.]+)/, '0.000106473 s'],
    [sample('tinybench'), /'sort'(?:[^│]+│){3} '([\d.]+)/, '9589 ops/s'],
    [sample('vitest'), /· sort\s+([\d,.]+)/, '6567.53 Hz'],
    [sample('mitata'), /^sort\s+([\d.]+)/, '0.00011328 s/iter'],
    [sample('timeit'), /best of \d+: ([\d.]+)/, '0.0000165 s'],
    [sample('wrk'), 'Requests/sec', '29080.52 Requests/s'],
    [sample('wrk'), /Req\/Sec\s+([\d.]+)/, '29300 Req/s'],
    [sample('wrk'), /99%\s+([\d.]+)/, '0.00255 s'],
  ])
})

test('a header that changes its unit between runs does not turn a loss into a gain', () => {
  const table = (unit, mean, ops, rate) =>
    `--- benchmark: 1 tests ---\nName (time in ${unit})          Min       Mean  ${ops}  Rounds\n-----\ntest_tokenise   1.0000   ${mean}   ${rate}     700\n`
  const [first, later] = [table('us', '820.0000', 'OPS (Kops/s)', '1.2195'), table('ms', '1.3100', 'OPS', '763.3588')]
  const [mean, ops] = [/test_tokenise\s+\S+\s+([\d,.]+)/, /([\d.]+)\s+700/]
  assert.deepEqual([read(first, mean), after(first, later, mean)], ['0.00082 s', '0.00131 s'])
  assert.deepEqual([read(first, ops), after(first, later, ops)], ['1219.5 ops/s', '763.3588 ops/s'])
})

test('a prefix on any unit is converted, also when only one run has it', () => {
  const criterion = rate =>
    `scan/1000   time:   [1.0 ns 1.0 ns 1.0 ns]\n            thrpt:  [${rate} ${rate} ${rate}]\n`
  const middle = /thrpt:\s+\[\S+ \S+ ([\d.]+)/
  assert.equal(read(criterion('800.00 Melem/s'), middle), '800000000 elem/s')
  assert.equal(after(criterion('800.00 Melem/s'), criterion('1.6000 Gelem/s'), middle), '1600000000 elem/s')
  expectAll(changed, [
    ['900 tok/s', '1.2 ktok/s', '1200 tok/s'],
    ['900 MiB/s', '2 GiB/s', '2147483648 B/s'],
    ['900 widgets/s', '1.2 kwidgets/s', '1200 widgets/s'],
    ['1.2 Gwidgets/s', '900 Mwidgets/s', '0.9 Gwidgets/s'],
    ['900 triangles', '1.2 Mtriangles', '1200000'],
    ['900 moves/s', '1.2 Mmoves/s', '1200000 moves/s'],
    ['900 Mcycles', '1.2 Gcycles', '1200000000'],
    ['900', '1.2k', '1200'],
    ['2 MPa', '5 mPa', '5e-9'],
    ['2/s', '500m/s', '0.5 /s'],
    ['50.0s', '1.5m', '90 s'],
    ['3 errors', '1 error', '1'],
    ['2 entries', '1 entry', '1'],
  ])
})

test("a reciprocal rate is given in the baseline's direction", () => {
  expectAll(changed, [
    ['1.25s/it', '2.00it/s', '0.5 s/it'],
    ['2.00it/s', '1.25s/it', '0.8 it/s'],
    ['50 tokens/s', '10 ms/token', '100 tokens/s'],
    ['2 us/op', '1 Mops/s', '0.000001 s/op'],
    ['2 batches/s', '4 s/batch', '0.25 batches/s'],
    ['1.25s/it', '0.00it/s', /not a finite number/],
  ])
})

test('a unit that changes to another kind has no score', () => {
  expectAll(changed, [
    ['5 ms', '5 MB', /its unit \(B\) cannot be converted to the expected one \(s\)/],
    ['5 ms', '5', OTHER_UNIT],
    ['5', '5 ms', OTHER_UNIT],
    ['0.5', '50%', OTHER_UNIT],
    ['5 MB/s', '5 Mb/s', OTHER_UNIT],
    ['5 tok/s', '5 req/s', OTHER_UNIT],
    ['5 tok/s', '5 mtok/s', OTHER_UNIT],
    ['5 Mfoo/s', '5 mfoo/s', OTHER_UNIT],
    ['5 ms', '5 ms/op', OTHER_UNIT],
    ['5 cycles', '5 instructions', OTHER_UNIT],
    ['900k', '1.2m', OTHER_UNIT],
  ])
})

test('a unit that changes somewhere else in the output has no score', () => {
  const ELSEWHERE = /names the unit "s" where the baseline's named "ms"/
  expectAll(after, [
    ['Time in ms over 5 runs\n\nx: 900', 'Time in s over 5 runs\n\nx: 1.2', ELSEWHERE],
    ['{"x": [900, "ms"]}', '{"x": [1.2, "s"]}', json('x[0]'), ELSEWHERE],
    ['x   900   12   ms', 'x   1.2   0.1   s', /x +(\S+)/, ELSEWHERE],
    ['x: 9\ntook 900 ms', 'x: 7\ntook 1.2 s', '7'],
    ['x: 9', 'x: 7\nretrying in a few seconds', '7'],
  ])
})

test('a baseline that knows only its unit is still matched', () => {
  expectAll(read, [
    ['x: 950 ms', 'x', { count: 1, unit: 's' }, '0.95 s'],
    ['x: 1.6 Gelem/s', 'x', { count: 1, unit: 'Melem/s' }, '1600 Melem/s'],
    ['x: 1,163 errors', 'x', { count: 1 }, '1163'],
    ['x_ms: 12', 'x_ms', { count: 1 }, '12'],
    ['x: 16 usec per loop', 'x', { count: 1, unit: 's' }, '0.000016 s'],
    ['x (ms): 12', 'x', { count: 1 }, OTHER_UNIT],
  ])
})

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { seeded } from '../../scripts/random.ts'
import { json, read, whole } from './outputs/read.ts'

const picker = random => items => items[Math.floor(random() * items.length)]
const isNear = (a, b) => Math.abs(a / b - 1) < 2e-3

test('any finite number survives printing, in every way of reading', () => {
  const random = seeded(1)
  for (let round = 0; round < 100; round++) {
    const value = (random() - 0.5) * 10 ** Math.floor(random() * 50 - 25)
    const grouped = ['en', 'de', 'fr'].map(locale => value.toLocaleString(locale, { maximumSignificantDigits: 17 }))
    for (const typed of [`${value}`, value.toExponential().toUpperCase(), ...grouped]) {
      assert.equal(whole(`warming up\r\n\x1b[33mMETRIC x=${typed}\x1b[0m\r\n`).value, value, typed)
      assert.equal(whole(`got ${typed} in all`, /got (.+) in/).value, value, typed)
    }
    assert.equal(whole(JSON.stringify({ a: [value] }), json('a[0]')).value, value)
  }
})

/** Each unit with the number that it prints for a job of so many seconds. */
const FAMILIES = [
  { ns: s => s * 1e9, µs: s => s * 1e6, ms: s => s * 1e3, s: s => s },
  { 'us/op': s => s * 1e6, 'ms/op': s => s * 1e3, 'ops/s': s => 1 / s, 'Kops/s': s => 1e-3 / s },
  { 'tiles/s': s => 1e3 / s, 'ktiles/s': s => 1 / s, 'Mtiles/s': s => 1e-3 / s },
]
const LAYOUTS = [
  [(n, unit) => `parse: ${n} ${unit}`, 'parse'],
  [(n, unit) => `parse (${unit}): ${n}`, 'parse'],
  [(n, unit) => `parse  avgt  5  ${n} ± ${n}  ${unit}`, /avgt\s+5\s+([\d.,]+)/],
  [(n, unit) => `| Name | Runs | Mean [${unit}] |\n|---|---|---|\n| parse | 10 | ${n} |`, /10 \| ([\d.,]+)/],
  [
    (n, unit) => `Name (in ${unit})    Min    Mean  Rounds\nparse    ${n} (1.0)   ${n} (1.0)   7`,
    /\)\s+(\d[\d.,]*) \(/,
  ],
  [(n, unit) => `name;unit;mean\nparse;${unit};${n}`, /;([\d.,]+)$/],
  [(n, unit) => JSON.stringify({ score: n, scoreUnit: unit }), json('score')],
]

test('a change is read at its true size in any layout, unit and locale, unless a number like 1,163 leaves doubt', () => {
  const random = seeded(2)
  const pick = picker(random)
  for (let round = 0; round < 1000; round++) {
    const [family, [layout, way], locale] = [pick(FAMILIES), pick(LAYOUTS), pick(['en', 'de'])]
    const style = {
      ...pick([{ maximumSignificantDigits: 6 }, { minimumFractionDigits: 3 }]),
      useGrouping: random() < 0.5,
    }
    const run = (seconds, baseline) => {
      const unit = pick(Object.keys(family).filter(each => family[each](seconds) >= 0.7))
      const text = layout(family[unit](seconds).toLocaleString(locale, style), unit)
      return { text, ...whole(text, way, baseline) }
    }
    const [seconds, factor] = [10 ** (-4 * random()), 0.3 + random()]
    const first = run(seconds, undefined)
    const later = first.printed && run(seconds * factor, first.printed)
    const both = `${first.text}\n${later?.text}`
    if (later?.value === undefined) assert.match(both, /(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![\d.,])/)
    else assert.ok(isNear(later.value / first.value, /\/s$/.test(first.unit) ? 1 / factor : factor), both)
  }
})

test('any output gives a finite number or a problem', () => {
  const pick = picker(seeded(3))
  const pieces = 'x~:~=~METRIC ~ ~  ~\n~\r~1~000~,~.~e~-~ms~/~s~k~nan~{"x":~}~[~(~)~|~±~step ~run ~\x1b['.split('~')
  for (let round = 0; round < 500; round++) {
    const text = Array.from({ length: 16 }, () => pick(pieces)).join('')
    const baseline = pick([undefined, { count: 1 }, { count: 2, unit: 's' }])
    for (const way of ['x', json('x'), /(\d+)/]) {
      const result = whole(way === 'x' ? `x:${text}` : text, way, baseline)
      assert.ok(Number.isFinite(result.value) !== Boolean(result.problem), JSON.stringify(text))
    }
  }
})

test('long outputs take time in proportion to their size', () => {
  const pieces = [
    'epoch 1 x: 0.5\n',
    'BenchmarkA-2 \t10\t5 ns/op\n',
    'a   1   2\n',
    'x: 1,163 ',
    '1',
    '1,',
    '1m ',
    ' ',
    '(',
    '\r',
  ]
  for (const piece of pieces) {
    const text = `name  x (ms)\nx: ${piece.repeat(2 ** 17 / piece.length)}`
    const started = process.cpuUsage()
    for (const way of ['x', json('x'), /(?:x: |\t| {3})(\d+)/]) read(text, way)
    assert.ok(process.cpuUsage(started).user < 5e6, JSON.stringify(piece))
  }
})

// Makes one value of all that a run printed, comparable with the baseline's.
import { because, type Reason } from '../../../messages/reason.ts'
import { oneLine } from '../../../text.ts'
import { type DecimalMark, marksIn, marksOf, needsMark, numberFrom } from './digits.ts'
import type { Sighting } from './find-metric.ts'
import { unitOf } from './find-unit.ts'
import { judgeRows, rowName, skippedStep, type ValueSummary } from './rows.ts'
import { converted, type PrintedUnit, unitNamed } from './units.ts'

/** How a number was printed. The baseline's is kept, and decides how later runs are read. */
export interface Printed {
  /** How many values matched. */
  count: number
  unit?: string
  /** The word after a number that has no unit, as `errors`. */
  word?: string
  /** Which value counts, where there were several. */
  summary?: ValueSummary
  /** The name of its row in a table. */
  row?: string
  /** Left out where nothing showed it. */
  decimalMark?: DecimalMark
  /** The last value as typed, and the size of the unit it was typed in. */
  digits?: string
  scale?: number
}

export type NumberRead = { value: number; unit?: string; printed: Printed } | { problem: Reason }

interface RunMatches {
  sightings: Sighting[]
  last: Sighting
  texts: string[]
}

/** Or 950 ms and 0.95 s would differ in their last bit. */
const rounded = (value: number): number => Number(value.toPrecision(15))
const shown = (sighting: Sighting): string =>
  oneLine(sighting.digits + (/^ ?[\p{L}%/]+/u.exec(sighting.after)?.[0] ?? ''), 40)

export function valueAmong(matches: RunMatches, baseline: Printed | undefined): NumberRead {
  const { sightings, last } = matches
  const own = unitOf(last)
  const decimalMark = decimalMarkOf(matches, baseline)
  if (typeof decimalMark === 'object') return { problem: decimalMark }
  // An older baseline may have kept a prefix in its unit, as `Melem/s`.
  const target = baseline
    ? { scale: 1, name: baseline.unit, word: baseline.word, ...unitNamed(baseline.unit ?? '') }
    : { ...own, scale: 1 }
  const valueAt = (sighting: Sighting): number | Reason => valueIn(sighting, decimalMark ?? '.', target)
  const final = valueAt(last)
  if (typeof final !== 'number') return { problem: final }

  const row = rowName(last)
  const printed: Printed = {
    count: sightings.length,
    unit: baseline ? baseline.unit : own.name,
    word: target.word,
    row,
    decimalMark,
    digits: last.digits.slice(0, 40),
    scale: own.scale,
  }
  const problem =
    baseline &&
    (markProblem(printed, baseline, own.name) ??
      (row && baseline.row && row !== baseline.row ? because('reading.otherRow', row, baseline.row) : undefined))
  if (problem) return { problem }

  const other = sightings.find(sighting => valueAt(sighting) !== final)
  if (other && baseline?.count === 1)
    return { problem: other.problem ?? because('reading.second', shown(other), shown(last)) }
  const rows = sightings.length > 1 ? judgeRows(sightings, target.name) : {}
  if (other && rows.problem) return { problem: rows.problem }
  const summary = baseline?.summary ?? rows.summary ?? (other && isTrend(sightings.map(valueAt)) ? 'last' : undefined)
  if (other && !summary) return { problem: other.problem ?? because('reading.several', shown(other), shown(last)) }

  const value =
    summary === 'mean' ? meanOf(sightings.map(valueAt), target) : (lastStepProblem(matches, valueAt, summary) ?? final)
  if (typeof value !== 'number') return { problem: value }
  const defined = Object.entries({ ...printed, summary }).filter(([, field]) => field !== undefined)
  return {
    value,
    ...(printed.unit && { unit: printed.unit }),
    printed: { ...Object.fromEntries(defined), count: printed.count },
  }
}

function valueIn(sighting: Sighting, mark: DecimalMark, target: PrintedUnit): number | Reason {
  if (sighting.problem) return sighting.problem
  const number = numberFrom(sighting.digits, mark)
  if (number === undefined) return because('reading.unclear', sighting.digits.slice(0, 40))
  if (!Number.isFinite(number)) return because('reading.notFinite', shown(sighting))
  const unit = unitOf(sighting)
  const value = converted(number * unit.scale, unit, target)
  const named = ({ name, word }: PrintedUnit): string | Reason => name ?? word ?? because('none')
  if (value === undefined) return because('reading.otherUnit', named(unit), named(target))
  if (!Number.isFinite(value)) return because('reading.notFinite', shown(sighting))
  return (value === number && target.scale === 1 ? value : rounded(value / target.scale)) + 0
}

/** From the nearest evidence: the values themselves, their line, the baseline, the rest of the output. */
function decimalMarkOf(
  { sightings, last, texts }: RunMatches,
  baseline: Printed | undefined,
): DecimalMark | Reason | undefined {
  if (last.json?.isNumber) return '.'
  const plain = sightings.findLast(({ digits }) => marksOf(digits).length === 1)
  if (plain) return marksOf(plain.digits)[0]
  const near = marksIn(last.before + last.digits + last.after)
  if (near.length === 1) return near[0]
  if (baseline?.decimalMark || !sightings.some(({ digits }) => needsMark(digits))) return baseline?.decimalMark
  const far = marksIn(texts.join('\n'))
  if (far.length === 2 && last.digits.includes(',')) return because('reading.unclear', last.digits)
  // Tools that ignore the locale print points in any output, so a point elsewhere proves nothing.
  return far.join() === ',' ? ',' : undefined
}

/** Where a decimal mark had to be assumed, the two runs are compared only if neither speaks against it. */
function markProblem(run: Printed, baseline: Printed, unit: string | undefined): Reason | undefined {
  const [now = '', then] = [run.digits, baseline.digits]
  if (then === undefined) return undefined
  const problem = because('reading.decimalMark', now, then)
  if (needsMark(then) && run.decimalMark && run.decimalMark !== (baseline.decimalMark ?? '.')) return problem
  if (run.decimalMark) return undefined
  // `1,163 ms` and `980 µs` are near each other only if the comma is decimal, `1.163` and `980` only if the point is not.
  const isSameScale = run.scale === baseline.scale && (unit === baseline.unit || !unit?.includes('/'))
  const doubt = isSameScale ? /^\d\.\d{3} \d{3}$|^\d{3} \d\.\d{3}$/ : /,/
  return doubt.test(`${now} ${then}`) ? problem : undefined
}

/** Values that only rise or only fall are a process, even with nothing to number its steps. */
function isTrend(values: (number | Reason)[]): boolean {
  const signs = new Set(values.slice(1).map((value, index) => Math.sign(Number(value) - Number(values[index]))))
  return values.length > 2 && signs.size === 1 && (signs.has(1) || signs.has(-1))
}

/** The mean and not the median, which would hide a run in five that is ten times slower. Rates are averaged as times. */
function meanOf(values: (number | Reason)[], { name = '' }: PrintedUnit): number | Reason {
  const numbers = values.filter(value => typeof value === 'number')
  const problem = values.find(value => typeof value !== 'number')
  if (problem) return problem
  if (numbers.every(value => value === numbers[0])) return numbers[0] ?? 0
  const mean = (of: number[]): number => of.reduce((sum, value) => sum + value, 0) / of.length
  const isRate = /\/s$|^(?:Hz|flops)$/.test(name) && numbers.every(value => value >= 0)
  return rounded(isRate ? 1 / mean(numbers.map(value => 1 / value)) : mean(numbers))
}

function lastStepProblem(
  { sightings, last }: RunMatches,
  valueAt: (sighting: Sighting) => number | Reason,
  summary: ValueSummary | undefined,
): Reason | undefined {
  const skipped = skippedStep(last)
  if (skipped) return because('reading.skippedStep', oneLine(skipped.slice(0, 1000), 120))
  // Nothing tells which of two streams was written last.
  const rival = summary && sightings.findLast(({ lines }) => lines !== last.lines)
  return rival && valueAt(rival) !== valueAt(last)
    ? because('reading.twoStreams', shown(rival), shown(last))
    : undefined
}

// Makes one value of all that a run printed, comparable with the baseline's.
import { because, type Reason } from '../../../messages/reason.ts'
import { oneLine } from '../../../text.ts'
import { type DecimalMark, numberFrom } from './digits.ts'
import type { Sighting } from './find-metric.ts'
import { looseUnitsIn, unitInKey, unitOf } from './find-unit.ts'
import { haveDifferentNames, rowName } from './labels.ts'
import { decimalMarkOf, mismatch, type Printed } from './printed.ts'
import { isTrend, judgeSeries, meanOf, skippedRow, type ValueSummary } from './series.ts'
import { converted, type PrintedUnit, unitNamed } from './units.ts'

export type NumberRead = { value: number; unit?: string; printed: Printed } | { problem: Reason }

interface RunMatches {
  key: string
  texts: string[]
  sightings: Sighting[]
  last: Sighting
  inSteps?: boolean
}

/** Or 950 ms and 0.95 s would differ in their last bit. */
const rounded = (value: number): number => Number(value.toPrecision(15))

const shown = ({ digits, after }: Sighting): string => oneLine(digits + (/^ ?[\p{L}%/]+/u.exec(after)?.[0] ?? ''), 40)

export function valueAmong(matches: RunMatches, baseline: Printed | undefined): NumberRead {
  const { sightings, last, texts, inSteps } = matches
  const decimalMark = decimalMarkOf(sightings, texts, baseline)
  if (decimalMark === 'both') return { problem: because('reading.unclear', last.digits) }
  const own = unitOf(last)
  const target = baseline ? baselineUnit(baseline, matches) : { ...own, scale: 1 }
  const summed = summedUp(matches, sighting => valueIn(sighting, decimalMark ?? '.', target), target, baseline)
  if ('code' in summed) return { problem: summed }
  const unit = baseline ? baseline.unit : own.name
  const printed = withoutUndefined({
    count: sightings.length,
    unit,
    word: target.word,
    summary: summed.summary,
    row: rowName(last),
    inSteps,
    decimalMark,
    digits: last.digits.slice(0, 40),
    unitsElsewhere: own.name ? undefined : looseUnitsIn(texts),
    typedIn: `${own.scale} ${own.name ?? ''}`.trim(),
  })
  const problem = baseline && mismatch(printed, baseline)
  return problem ? { problem } : withoutUndefined({ value: summed.value, unit, printed })
}

/** So that a record is the same before and after it is stored as JSON. */
const withoutUndefined = <Fields extends object>(fields: Fields): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields

/** Format 1 kept some prefixes, as in `Melem/s`, and did not convert a unit that is part of the key, as in `time_ms`. */
function baselineUnit({ unit, word, digits }: Printed, { key, last }: RunMatches): PrintedUnit {
  if (digits !== undefined) return { scale: 1, name: unit, word }
  if (unit === undefined) return unitInKey(key, last) ?? { scale: 1 }
  return unitNamed(unit) ?? { scale: 1, name: unit }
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

function summedUp(
  { sightings, last }: RunMatches,
  valueAt: (sighting: Sighting) => number | Reason,
  unit: PrintedUnit,
  baseline: Printed | undefined,
): { value: number; summary?: ValueSummary } | Reason {
  const final = valueAt(last)
  if (typeof final !== 'number') return final
  const other = sightings.find(sighting => valueAt(sighting) !== final)
  // The change itself may have printed the second value.
  if (other && baseline?.count === 1) return other.problem ?? because('reading.second', shown(other), shown(last))

  const isEcho = /final/i.test(last.before) && valueAt(sightings.at(-2) ?? last) === final
  const series = sightings.length > 1 ? judgeSeries(isEcho ? sightings.slice(0, -1) : sightings, unit.name) : undefined
  if (series && series.labels.length > 1 && (other || (!baseline && haveDifferentNames(sightings)))) {
    return because('reading.labels', series.labels)
  }
  const stated = baseline?.summary ?? series?.summary
  const values = other && stated !== 'last' ? sightings.map(valueAt) : []
  const numbers = values.filter(value => typeof value === 'number')
  const summary = stated ?? (isTrend(numbers) ? 'last' : undefined)
  const problem = values.find(value => typeof value !== 'number') ?? skippedRow(sightings, last, summary)
  if (problem || !other) return problem ?? { value: final, summary }
  if (!summary) return because('reading.several', shown(other), shown(last))
  if (summary === 'mean') return { value: rounded(meanOf(numbers, unit.name)), summary }

  // Nothing tells which of two streams was written last.
  const rival = sightings.findLast(({ lines }) => lines !== last.lines) ?? last
  return valueAt(rival) === final ? { value: final, summary } : because('reading.twoStreams', shown(rival), shown(last))
}

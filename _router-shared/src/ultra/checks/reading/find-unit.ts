// Finds a number's unit: beside it, after its error, in a field of its record, in its label or in its table.
import { isDuration } from './digits.ts'
import { unitInRecord } from './find-in-json.ts'
import type { Sighting } from './find-metric.ts'
import { placeInTable } from './table.ts'
import { isPlain, type PrintedUnit, UNIT, unitNamed } from './units.ts'
import { LEARNED, NO_UNIT, STATISTIC, TIMING } from './vocabulary.ts'

const NEXT_UNIT = new RegExp(`^(?<gap>["']?[ \\t\\u00a0\\u202f]*(?:[|│,;([] *"?)?)(?<unit>${UNIT})`, 'u')
/** `± 0.012`, JMH's `±(99.9%) 0.012`, `(± 2.1%)`, and the rest of `1.2/1.4/1.9 ms` or `1.2 … 1.9 ms`. */
const SPREAD =
  /^([kKMG])?\s*(?:\(?(?:±|\+\/?-|(?<=\()(?:sd|std|σ)[ =:])(?:\([\d.,]+%\))?\s*\d[\d.,]*(?:e[-+]?\d+)?(?: ?%)?\)?|(?:(?:[/–…-]|\.\.) ?\d[\d.,]* ?)+|(?:,? \d[\d.]*)*\])\1?/

/** Where a unit may be named, nearest first. */
const PLACES: ((sighting: Sighting) => PrintedUnit | undefined)[] = [
  ({ after }) => (SPREAD.test(after) ? unitAfter(after.replace(SPREAD, '')) : undefined),
  sighting => statedUnit(sighting.json ? sighting.json.unit : unitInRecord(sighting)),
  ({ before }) => unitInLabel(before),
  sighting => (sighting.json ? undefined : unitInTable(sighting)),
]

export function unitOf(sighting: Sighting): PrintedUnit {
  if (isDuration(sighting.digits)) return { scale: 1, name: 's' }
  // In `loss 0.5 tok/s 900`, each word labels the number after it.
  if (/^ [^\s%]+ [-\d]/.test(sighting.after) && LEARNED.test(/\S* $/.exec(sighting.before.slice(-30))?.[0] ?? ''))
    return { scale: 1 }
  const beside = unitAfter(sighting.after) ?? { scale: 1 }
  // benchstat prints `1.7µ` under `sec/op`.
  const header = /^[mµn]$/.test(beside.name ?? '') ? placeInTable(sighting)?.titles[0] : undefined
  if (header?.includes('sec/op')) return { name: 's/op', scale: unitNamed(`${beside.name}s`)?.scale ?? 1 }
  if (beside.name) return beside
  for (const find of PLACES) {
    const unit = find(sighting)
    // A prefix beside the number, as in `29.3k`, belongs to the unit that is named elsewhere.
    if (unit && (unit.name || !beside.word)) return { ...unit, scale: unit.scale * beside.scale }
  }
  return beside
}

/** The unit in a label that the reading itself spells out, and that therefore never changes. */
export function unitInKey(key: string, { before, after }: Sighting): PrintedUnit | undefined {
  const word = /[\p{L}_]+(?=[^\p{L}_]*$)/u.exec(before)?.[0]
  return word && key.includes(word) && !unitAfter(after)?.name ? unitInLabel(before) : undefined
}

const LOOSE_UNIT =
  /(?<![\p{L}\d'’%\\.-]|\d )(?:(?<!\p{L}[(/])s|[nuµμm]s|[num]?secs?|(?:nano|micro|milli)?seconds|minutes|hours|bytes|[kmgt]i?b|[kmg]?ops|[kmg]\p{L}{2,9}(?=\/s\b))(?![\p{L}\d])/giu

/** Units that stand beside no number, in a title, a legend or a field that nothing here connects with the metric. */
export function looseUnitsIn(texts: string[]): string[] | undefined {
  const units = new Set(texts.flatMap(text => text.match(LOOSE_UNIT) ?? []))
  return units.size > 0 ? [...units].slice(0, 20) : undefined
}

/** What a field or a column calls a unit is one, known or not. */
const statedUnit = (text: string | undefined): PrintedUnit | undefined =>
  text ? (unitNamed(text.trim()) ?? { scale: 1, name: text }) : undefined

function unitAfter(text: string): PrintedUnit | undefined {
  const next = NEXT_UNIT.exec(text)
  if (!next) return undefined
  const { gap = '', unit: typed = '' } = next.groups ?? {}
  const rest = text.slice(next[0].length)
  // The label of the next value: `k=5`, `tokens/s: 900`, `min 3`.
  if (gap && (/^ ?=|^: *[-\d]/.test(rest) || (typed === 'min' && /^ +\d/.test(rest)))) return undefined
  const unit = unitNamed(typed)
  if (/^\s?$/.test(gap)) return unit
  // Further away, a word must plainly be a unit, and have its cell or brackets to itself.
  if (gap.trim()) return isPlain(unit) && /^"?\s*(?:[|│,;)\]]|$)/.test(rest) ? unit : undefined
  return isPlain(unit) || unit?.scale !== 1 ? unit : undefined
}

/** The unit in `time (ms)`, `Mean [µs]`, `Name (time in us)`, `size in KiB`, `latency_ms` or `tokens_per_second`. */
function unitInName(name: string): PrintedUnit | undefined {
  const isAboutTime = (): boolean => TIMING.test(name) || STATISTIC.test(name)
  const bracket = /[([（](?:[^()[\]]*(?:\bin|[,:]) )?([^()[\]]+)[)\]）]$/.exec(name)?.[1]
  // `error(s)` is a plural.
  if (bracket !== undefined) return /\w\(s\)$/.test(name) && !isAboutTime() ? undefined : unitNamed(bracket)
  const spaced = name.replace(/(?<=[a-z]{2})(?=[A-Z][a-z])/g, '_').replace(/[_ ]per[_ ]/i, '/')
  const [, joint, last = ''] = /(^|\bin |[_ .,/-])([\p{L}%]+(?:\/\p{L}+)?)$/u.exec(spaced) ?? []
  // In a name, these more often mean something else: `latency_min`, `total ops`, `plan B`.
  if (/(?:^|\/)min$|^(?:[Oo]ps|[A-Zbh%])$/.test(last)) return undefined
  // `time/ms` is a time in milliseconds, not a rate.
  const unit = unitNamed(last === 'Ms' ? 'ms' : last.replace(/^(?:time|latency|duration)\//i, ''))
  if (!isPlain(unit)) return undefined
  if (joint === 'in ' || last.includes('/')) return unit
  return joint && (!/^(?:s|us|ps)$/i.test(last) || isAboutTime()) ? unit : undefined
}

function unitInLabel(before: string): PrintedUnit | undefined {
  const label = before.replace(/^[^\p{L}([]+|(?<![\s:=："'|│*])[\s:=："'|│*]+$/gu, '')
  const end = label.slice(-80)
  // In `12 ms 45`, the word before 45 is the unit of 12.
  if (!/[:=：]\s*$/.test(before) && /\d ?[\p{L}/]+$/u.test(end)) return undefined
  // fio names the unit once for the line: `lat (usec): min=2, max=90, avg=5.3`.
  return unitInName(end) ?? (STATISTIC.test(end.slice(end.lastIndexOf(' ') + 1)) ? unitInTitle(label) : undefined)
}

/** The unit that a title gives to everything under or after it. */
function unitInTitle(title = ''): PrintedUnit | undefined {
  const named = title.matchAll(/(?:\b(?:in|[Uu]nits?:) |(?<!\w)[([]|[([](?!s\)))([\p{L}/]+)(?=[)\]]|[\s:.,=-]*$)/gu)
  return [...named].map(([, typed = '']) => unitNamed(typed)).findLast(isPlain)
}

function unitInTable(sighting: Sighting): PrintedUnit | undefined {
  const { before } = sighting
  // A ratio or an error beside the column's value, as in `820.0 (1.0)`.
  const place = /\d\s*\($/.test(before) ? undefined : placeInTable(sighting)
  if (!place) return undefined
  const { names, cells, column, titles } = place
  const [header = '', ...above] = titles
  // Under a title such as `Latency (ms):`, each row names its own number.
  if (/:\s*$/.test(header) || (!place.isComplete && /^[^:=]+[:=]\s*$/.test(before)) || names.length === 1) {
    const isPart = STATISTIC.test(before) || /^\s|^$/.test(before)
    return isPart && !NO_UNIT.test(before) ? unitInTitle(header) : undefined
  }
  const name = names[column] ?? ''
  // pytest-benchmark names the unit of this column only when it has a prefix.
  if (name === 'OPS') return { scale: 1, name: 'ops/s' }
  const alone = /^(?:min|ops|[A-Z])$/i.test(name) || TIMING.test(name) ? undefined : unitNamed(name)
  const own = isPlain(alone) ? alone : unitInName(name)
  if (own || NO_UNIT.test(name)) return own
  const units = names.flatMap((each, index) => (/(?:^|[_ ])units?$/i.test(each) ? index : []))
  const stated = statedUnit(cells[units.find(index => index > column) ?? units.at(-1) ?? -1])
  if (stated) return stated
  // The row's name, the header's first cell and the titles above may each speak for a whole row.
  const first = names.findIndex(Boolean)
  const isRowName = !/^[-+\d]/.test(cells[first] ?? '')
  const shared = [
    ...(isRowName ? [cells[first], names[first]] : []),
    ...above,
    /\S\s\s|[\t|│,;]/.test(header) ? '' : header,
  ]
  return shared.map(title => unitInTitle(title)).find(Boolean)
}

// Finds a number's unit: beside it, after its error, in a JSON field, in its label or in its table.
import { isDuration } from './digits.ts'
import type { Sighting } from './find-metric.ts'
import { placeInTable } from './table.ts'
import { type PrintedUnit, UNIT, unitNamed } from './units.ts'
import { NO_UNIT, STATISTIC, TIMING } from './vocabulary.ts'

const NEXT_UNIT = new RegExp(`^(?<gap>["']?[ \\t\\u00a0\\u202f]*(?:[|│,;([] *"?)?)(?<unit>${UNIT})`, 'u')
/** `± 0.012`, JMH's `±(99.9%) 0.012`, `(± 2.1%)`, and the rest of `1.2/1.4/1.9 ms` or `1.2 … 1.9 ms`. */
const SPREAD =
  /^[kKMG]?\s*(?:\(?(?:±|\+\/?-)(?:\([\d.,]+%\))?\s*\d[\d.,]*(?:e[-+]?\d+)?(?: ?%)?\)?|(?:(?:[/–…-]|\.\.) ?\d[\d.,]* ?)+)/

export function unitOf(sighting: Sighting): PrintedUnit {
  const { digits, before, after, json } = sighting
  if (isDuration(digits)) return { scale: 1, name: 's' }
  const beside = unitAfter(after) ?? { scale: 1 }
  if (beside.name) return beside
  const spread = SPREAD.exec(after)?.[0]
  const shared =
    spread === undefined
      ? undefined
      : unitAfter(after.slice(spread.length).replace(/^[kKMG] /, beside.scale > 1 ? ' ' : '$&'))
  const further = [
    () => shared,
    () => (json?.unit ? (unitNamed(json.unit.trim()) ?? { scale: 1, name: json.unit }) : undefined),
    () => unitInLabel(before),
    () => (json ? undefined : unitInTable(sighting)),
  ]
  for (const find of further) {
    const unit = find()
    if (unit && (unit.name || !beside.word)) return { ...unit, scale: unit.scale * beside.scale }
  }
  return beside
}

function unitAfter(text: string): PrintedUnit | undefined {
  const next = NEXT_UNIT.exec(text)
  if (!next) return undefined
  const { gap = '', unit: typed = '' } = next.groups ?? {}
  const rest = text.slice(next[0].length)
  // The label of the next value: `k=5`, `tokens/s: 900`, `min 3`.
  if (gap && (/^ ?=|^: *[-\d]/.test(rest) || (typed === 'min' && /^ +\d/.test(rest)))) return undefined
  const unit = unitNamed(typed)
  if (gap.length <= 1 && !gap.trim()) return unit
  // Further away, only what is plainly a unit and nothing else is one.
  const isAlone = !gap.trim() || /^"?\s*(?:[|│,;)\]]|$)/.test(rest)
  return isAlone && (isPlain(unit) || (!gap.trim() && unit?.scale !== 1)) ? unit : undefined
}

/** `train/loss` and `I/O` look like rates, but have no known unit in them. */
const isPlain = (unit: PrintedUnit | undefined): boolean =>
  /^(?:s|B|bit|%|Hz|J|Wh?|V|flops|ops)(?:\/|$)|\/(?:s|op)$/.test(unit?.name ?? '')

/** The unit in `time (ms)`, `Mean [µs]`, `Name (time in us)`, `size in KiB`, `latency_ms` or `tokens_per_second`. */
function unitInName(name: string): PrintedUnit | undefined {
  const bracket = /[([](?:[^()[\]]*(?:\bin|[,:]) )?([^()[\]]+)[)\]]$/.exec(name)?.[1]
  if (bracket !== undefined) return /\w\(s\)$/.test(name) && !isAboutTime(name) ? undefined : unitNamed(bracket)
  const spaced = name.replace(/(?<=[a-z]{2})(?=[A-Z][a-z])/g, '_').replace(/[_ ]per[_ ]/i, '/')
  const [, joint, last = ''] = /(^|\bin |[_ .,-])([\p{L}%]+(?:\/\p{L}+)?)$/u.exec(spaced) ?? []
  const unit = unitNamed(/^[A-Z][a-z]$/.test(last) ? last.toLowerCase() : last)
  if (!isPlain(unit) || /(?:^|\/)min$|^(?:ops|[A-Zbh%])$/i.test(last.replace(/^s$/, 'sec'))) return undefined
  if (joint === 'in ' || last.includes('/')) return unit
  return joint && (!/^(?:s|us|ps)$/i.test(last) || isAboutTime(name)) ? unit : undefined
}

const isAboutTime = (name: string): boolean => TIMING.test(name) || STATISTIC.test(name)
const trimmed = (label: string): string => label.replace(/^[^\p{L}([]+|(?<![\s:=："'|│*])[\s:=："'|│*]+$/gu, '')

function unitInLabel(before: string): PrintedUnit | undefined {
  const label = trimmed(before)
  // In `12 ms 45`, the word before 45 is the unit of 12.
  if (!/[:=：]\s*$/.test(before) && /\d ?[\p{L}/]+$/u.test(label)) return undefined
  const unit = unitInName(label.slice(-80))
  if (unit || !STATISTIC.test(/\S*$/.exec(label.slice(-30))?.[0] ?? '')) return unit
  // fio's `lat (usec): min=2, max=90, avg=5.3`
  return unitInTitle(label)
}

/** The unit that a title gives to everything under or after it. */
function unitInTitle(title: string): PrintedUnit | undefined {
  const named = title.matchAll(/(?:\b(?:in|[Uu]nits?:) |(?<=^|\W)[([]|\w[([](?!s\)))([\p{L}/]+)(?=[)\]]|[\s:.,=-]*$)/gu)
  return [...named].map(([, typed = '']) => unitNamed(typed)).findLast(isPlain)
}

function unitInTable(sighting: Sighting): PrintedUnit | undefined {
  const place = placeInTable(sighting)
  if (!place) return undefined
  const { names, cells, column, titles } = place
  // Under a title such as `Latency (ms):`, each row names its own number.
  if (/^[^:=]*\p{L}[^:=]*[:=]\s*$/u.test(sighting.before) || /:\s*$/.test(titles[0] ?? '')) {
    const isPart = STATISTIC.test(sighting.before) || /^\s/.test(sighting.before)
    return isPart && !NO_UNIT.test(sighting.before) ? unitInTitle(titles[0] ?? '') : undefined
  }
  const name = names[column] ?? ''
  // pytest-benchmark names the unit of this column only when it has a prefix.
  if (name === 'OPS') return { scale: 1, name: 'ops/s' }
  const alone = /^(?:min|ops)$/i.test(name) ? undefined : unitNamed(name)
  const own = isPlain(alone) ? alone : unitInName(name)
  if (own || NO_UNIT.test(name)) return own
  const units = names.flatMap((each, index) => (/(?:^|[_ ])units?$/i.test(each) ? index : []))
  const typed = cells[units.find(index => index > column) ?? units.at(-1) ?? -1]
  if (typed) return unitNamed(typed) ?? { scale: 1, name: typed }
  // A unit in any cell but the first is that column's alone.
  const shared = [
    names.find(Boolean) ?? '',
    ...titles.slice(1),
    names.length > 2 && cells.length > 2 ? '' : (titles[0] ?? ''),
  ]
  return shared.map(unitInTitle).find(Boolean)
}

// Finds the number at a path in the JSON that a check printed, and the field that names its unit.
import { linesOf, noNumberAt, type Sighting, sightingFrom } from './find-metric.ts'
import { NO_UNIT, STATISTIC, TIMING } from './vocabulary.ts'

/** The whole text as JSON, or else each object or list that starts a line of it. */
export function inJson(text: string, path: string): Sighting[] {
  const whole = parsed(text)
  const documents = whole === undefined ? jsonPieces(text).map(parsed) : [whole]
  const dotted = path.replace(/^\$?\.?(?=.)/, '').match(/[^.[\]"']+/g) ?? []
  // Each record is written as a line, so that its label is judged like any other row's.
  const lines: string[] = []
  return documents.flatMap(document => {
    const steps = member(document, path) === undefined ? dotted : [path]
    const holders = steps.map((_, depth) => steps.slice(0, depth).reduce(member, document))
    const value = steps.reduce(member, document)
    if (value === undefined) return []
    const key = steps.findLast(step => !/^-?\d+$/.test(step))
    const label = `${holders.flatMap(holder => labelsIn(holder, key)).join(', ')}, ${key ?? ''}: `
    const typed = typeof value === 'string' ? value.trim() : JSON.stringify(value)
    const row = lines.push(label + (typeof value === 'number' ? value : typed)) - 1
    const sighting = sightingFrom(lines, row, label.length) ?? noNumberAt(lines, row, label.length, typed)
    return { ...sighting, json: { unit: unitField(holders, steps), isNumber: typeof value === 'number' } }
  })
}

const fieldsOf = (value: unknown): [string, unknown][] =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? Object.entries(value) : []

/** The fields that may say which row this is. Fractions, counts and times are measurements. */
function labelsIn(holder: unknown, own: string | undefined): string[] {
  return fieldsOf(holder).flatMap(([key, value]) => {
    if (key === own || /units?$/i.test(key) || NO_UNIT.test(key) || TIMING.test(key)) return []
    return typeof value === 'string' || Number.isInteger(value) || key === 'epoch' ? `${key} ${value}` : []
  })
}

/** `unit` is for any measurement near it, `scoreUnit` for `score…`, and `time_unit` for `real_time` or `mean`. */
function unitField(holders: unknown[], steps: string[]): string | undefined {
  const key = steps.findLast(step => !/^-?\d+$/.test(step)) ?? ''
  for (const [depth, holder] of [...holders.entries()].reverse()) {
    const below = steps.slice(depth).join('.').toLowerCase()
    const units = fieldsOf(holder).flatMap(([name, value]) => {
      const subject = /^(.{0,40}?)[_ -]?units?$/i.exec(name)?.[1]?.toLowerCase()
      const unit = typeof value === 'string' ? value : member(value, key)
      return subject === undefined || typeof unit !== 'string' ? [] : { subject, unit }
    })
    const isTime = STATISTIC.test(key) || TIMING.test(key) || /^(?:score|value)$/.test(key)
    const found =
      units.find(({ subject }) => subject && below.includes(subject)) ??
      units.find(({ subject }) => !NO_UNIT.test(key) && (subject === '' || (subject === 'time' && isTime)))
    if (found) return found.unit
  }
  return undefined
}

const UNIT_FIELD = /\b(\w{0,20}units?)["']?\s*[:=]\s*["']?([^\s"',}]+)/gi

/** The same for a field that a pattern or a key found: in its line, or in the lines of its printed object. */
export function unitInRecord({ lines, row, before, after }: Sighting): string | undefined {
  const key = /(\w+)["']?\s*[:=]\s*$/.exec(before.slice(-60))?.[1]
  if (key === undefined) return undefined
  const record = [before.slice(before.lastIndexOf('{') + 1), after.split('}')[0]]
  const indent = /^ +"(?=\w+": $)/.exec(before)?.[0]
  for (const step of indent ? [-1, 1] : []) {
    for (
      let at = row + step;
      Math.abs(at - row) < 40 && lines[at]?.startsWith(indent?.slice(0, -1) ?? '');
      at += step
    ) {
      if (lines[at]?.startsWith(indent ?? '')) record.push(lines[at]?.slice(0, 200))
    }
  }
  const fields = [...record.join('\n').matchAll(UNIT_FIELD)].map(([, name, unit]) => [name, unit])
  return fields.length > 0 ? unitField([Object.fromEntries(fields)], [key]) : undefined
}

function jsonPieces(text: string): string[] {
  const pieces: string[] = []
  let open: string[] | undefined
  for (const line of linesOf(text).map(each => each.trimEnd())) {
    if (/^[{[]$/.test(line)) open = [line]
    else if (open && /^[}\]]$/.test(line)) {
      pieces.push(`${open.join('\n')}${line}`)
      open = undefined
    } else if (open && /^\s/.test(line)) open.push(line)
    else if (/^(?:# )?\s*(?:\{\s*".*\}|\[\s*[-\d{"[].*\])$/.test(line)) pieces.push(line.replace(/^# /, ''))
  }
  return pieces
}

/** Python writes NaN and Infinity bare. They are quoted, so that they are refused by name. */
function parsed(text: string): unknown {
  try {
    return JSON.parse(text.replace(/([:,[]\s{0,200})(-?(?:NaN|Infinity))(?=\s*[,}\]])/g, '$1"$2"'))
  } catch {
    return undefined
  }
}

function member(value: unknown, step: string): unknown {
  if (Array.isArray(value)) return /^-?\d+$/.test(step) ? value.at(Number(step)) : undefined
  return typeof value === 'object' && value !== null && Object.hasOwn(value, step)
    ? (value as Record<string, unknown>)[step]
    : undefined
}

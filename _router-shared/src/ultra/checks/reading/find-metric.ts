// Finds every place where a check's output states its number, for each way of stating one.
import { runInNewContext } from 'node:vm'
import { because, type Reason } from '../../../messages/reason.ts'
import { escapeRegExp } from '../../../text.ts'
import { marksOf, NUMBER } from './digits.ts'
import { isPlain, unitNamed } from './units.ts'
import { EITHER_COUNTER, STEP_COUNTER } from './vocabulary.ts'

/** One place where the number is stated. */
export interface Sighting {
  /** All lines of its stream, each with its line end. */
  lines: string[]
  row: number
  column: number
  digits: string
  /** The nearest part of its line on each side. */
  before: string
  after: string
  /** What stands here is no number. That matters only if this sighting counts. */
  problem?: Reason
  /** From JSON: the unit that another field names, and whether the value is a number and not a string. */
  json?: { unit?: string; isNumber: boolean }
}

const PATTERN_LIMIT_MS = 2000
/** How much of a line is looked at around a number, which keeps time linear on one endless line. */
const REACH = 300
/** Indents, bullets, comment marks, and the sign with which `node --test` starts its totals, which counts as a letter. */
const DECORATION = '(?:[^\\p{L}\\p{N}_]|ℹ){0,200}'
const LEADING_NUMBER = new RegExp(`^[ \\t]*(${NUMBER})`)
const ANY_NUMBER = new RegExp(NUMBER, 'g')

/** A carriage return ends a line and erases nothing, so that no value can be hidden by printing over it. */
export const linesOf = (text: string): string[] => text.match(/[^\n\r]+[\n\r]?|[\n\r]/g) ?? []

function sightingAt(lines: string[], row: number, column: number, digits: string, problem?: Reason): Sighting {
  const [line, end] = [lines[row] ?? '', column + digits.length]
  const [before, after] = [line.slice(Math.max(0, column - REACH), column), line.slice(end, end + REACH)]
  // `1.2 × 10^3` and JMH's `≈ 10⁻⁶`
  const power = /^(?: ?[×x*·] ?10(?=[\^⁰-⁹⁻¹²³]))?(?:\^-?\d+|[⁰-⁹⁻¹²³]+)/.exec(after)?.[0]
  return { lines, row, column, digits, before, after, problem: power ? unclear(digits + power) : problem }
}

const unclear = (text: string): Reason => because('reading.unclear', text.slice(0, 40))

/** The number that comes next in a line. */
export function sightingFrom(lines: string[], row: number, from: number): Sighting | undefined {
  const rest = (lines[row] ?? '').slice(from, from + 2 * REACH)
  const [taken, digits] = LEADING_NUMBER.exec(rest) ?? []
  if (taken === undefined || digits === undefined) return undefined
  const more = /^(?:[:/x]\d+| \d{3}(?![\d\p{L}]))/u.exec(rest.slice(taken.length))?.[0]
  const problem = more === undefined ? undefined : unclear(digits + more)
  return sightingAt(lines, row, from + taken.length - digits.length, digits, problem)
}

export const noNumberAt = (lines: string[], row: number, column: number, seen: string): Sighting =>
  sightingAt(lines, row, column, '', because('reading.notNumber', seen.trim().slice(0, 60)))

/**
 * `METRIC key=1.5` anywhere in a line; `key: 1.5`, `key (ms): 1.5` or `key 1.5` at its start, after any decoration.
 * With `inSteps`, also `epoch 3, key: 1.5`.
 */
export function inLines(text: string, key: string, inSteps = false): Sighting[] {
  const name = `${escapeRegExp(key.trim())}(?: ?[([（](?:in )?(?<unit>[^()[\\]]{1,30})[)\\]）])?`
  const tagged = new RegExp(`(?<=[\\s,;])${name}[ \\t]*[=:：]`, 'giu')
  // After a word, as in `val loss`, it would be another name.
  const inStep = new RegExp(
    `(?<=(?:\\d\\S{0,9} |[-,;:|[\\]{\\t]) {0,9}["']?)${name}["']?(?:[ \\t]*[=:：]|(?= +[-\\d]))`,
    'giu',
  )
  const labelled = new RegExp(`^${DECORATION}${name}(?:["']?[ \\t]*[=:：]|(?<space>[ \\t]))`, 'iu')
  const named = new RegExp(escapeRegExp(key.trim()), 'iu')
  // Brackets with anything but a unit, as in `loss (train)`, make another name too.
  const isKey = ({ groups }: RegExpExecArray): boolean => !groups?.unit || isPlain(unitNamed(groups.unit))
  return linesOf(text).flatMap((line, row, lines) => {
    if (!named.test(line)) return []
    const tag = line.search(/METRIC[\s:]/i)
    const isStep = inSteps && tag < 0 && (STEP_COUNTER.test(line) || EITHER_COUNTER.test(line))
    const pairs = tag < 0 && !isStep ? [] : [...line.matchAll(isStep ? inStep : tagged)]
    const found = pairs.filter(pair => pair.index > tag && isKey(pair))
    if (found.length > 0) {
      return found.map(({ 0: label, index }) => {
        const at = index + label.length
        return sightingFrom(lines, row, at) ?? noNumberAt(lines, row, at, line.slice(index, at + 40))
      })
    }
    const label = labelled.exec(line)
    if (!label || !isKey(label)) return []
    // Without a colon, a sentence such as "time 3 of 5 began" would count.
    if (label.groups?.space && !/^\S+(?: \S+)?$/.test(line.slice(label[0].length).trim())) return []
    return sightingFrom(lines, row, label[0].length) ?? []
  })
}

type TextRange = [start: number, end: number]

/** The pattern is a model's, so it runs under a time limit. */
export function inPattern(text: string, pattern: string): Sighting[] {
  const matches: [TextRange, TextRange][] = []
  const search = (): void => {
    for (const { indices } of text.replaceAll('\r', '\n').matchAll(new RegExp(pattern, 'dgm'))) {
      if (indices?.[0] && indices[1]) matches.push([indices[0], indices[1]])
    }
  }
  try {
    runInNewContext('search()', { search }, { timeout: (PATTERN_LIMIT_MS * (1 + text.length / 2 ** 21)) | 0 })
  } catch {
    return [sightingAt([], 0, 0, '', because('reading.slowPattern'))]
  }
  const lines = linesOf(text)
  let [row, offset] = [0, 0]
  return matches.map(([match, group]) => {
    const start = group[0] + Math.max(0, text.slice(...group).search(/\S/))
    while (row < lines.length - 1 && start >= offset + (lines[row]?.length ?? 0)) offset += lines[row++]?.length ?? 0
    return captured(lines, row, [match[0] - offset, match[1] - offset], [start - offset, group[1] - offset])
  })
}

/** The whole number that the group touches: `(\d+) ns` must not read 5 from `12.5 ns`, nor `m([\d.]+)s` 2 from `1m2s`. */
function captured(lines: string[], row: number, match: TextRange, [start, end]: TextRange): Sighting {
  const line = lines[row] ?? ''
  const caught = line.slice(start, end).trimEnd()
  if (/^\d{1,3}(?: \d{3})+(?:[.,]\d+)?$/.test(caught)) return sightingAt(lines, row, start, caught)
  const isSeparator = (index: number): boolean => index >= match[0] && index < match[1] && line[index] === ','
  const from = isSeparator(start - 1) ? start : Math.max(0, start - 40)
  const around = line.slice(from, isSeparator(end) ? end : Math.min(end, start + REACH) + REACH)
  for (const { 0: digits, index } of around.matchAll(ANY_NUMBER)) {
    const [at, to] = [from + index, from + index + digits.length]
    if (at >= end) break
    if (to <= start) continue
    const more = /^[:/]\d+/.exec(line.slice(to, end))?.[0]
    if (more) return sightingAt(lines, row, at, digits, unclear(digits + more))
    if (!`${line.slice(at, start)}${line.slice(end, to)}`.includes(',')) return sightingAt(lines, row, at, digits)
    // `4.39,3.48` is no number, so its comma parts columns.
    if (marksOf(digits).length === 0 && line[end] === ',' && at >= start) {
      return sightingAt(lines, row, at, line.slice(at, end))
    }
    return sightingAt(lines, row, at, digits, because('reading.partOfNumber', digits.slice(0, 40)))
  }
  return noNumberAt(lines, row, start, caught)
}

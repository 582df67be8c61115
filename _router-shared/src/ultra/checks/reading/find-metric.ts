// Finds every place where a check's output states its number, for each way of stating one.
import { runInNewContext } from 'node:vm'
import { escapeRegExp } from '../../../text.ts'
import { leadingQuantity, NUMBER, type Read } from './quantity.ts'

const PATTERN_LIMIT_MS = 2000
/** No number with its unit is longer. */
const REACH = 400
/** Indents, bullets, comment marks, and the sign with which `node --test` starts its totals, which counts as a letter. */
const DECORATION = '(?:[^\\p{L}\\p{N}_]|ℹ){0,200}'

/** `METRIC key=1.5` anywhere in a line; `key: 1.5`, `key=1.5` or `key 1.5` at its start, after any decoration. */
export function inLines(text: string, key: string): Read[] {
  const name = escapeRegExp(key.trim())
  const tagged = new RegExp(`(?<=[\\s,;])${name}[ \\t]*[=:：]`, 'giu')
  const labelled = new RegExp(`^${DECORATION}${name}(?:["']?[ \\t]*[=:：]|([ \\t]))`, 'iu')
  const named = new RegExp(name, 'iu')
  return text
    .split('\n')
    .filter(line => named.test(line))
    .flatMap(line => {
      const valueAt = (index: number): Read | undefined =>
        leadingQuantity(line.slice(index).trimStart().slice(0, REACH))
      const tag = line.search(/METRIC[\s:]/i)
      const pairs = tag < 0 ? [] : [...line.matchAll(tagged)].filter(pair => pair.index > tag)
      if (pairs.length > 0) {
        return pairs.map(
          pair => valueAt(pair.index + pair[0].length) ?? { problem: `"${line.trim().slice(0, 80)}" holds no number` },
        )
      }
      const label = labelled.exec(line)
      // Without a colon, a sentence such as "time 3 of 5 began" would count.
      if (!label || (label[1] && !/^\S+(?: \S+)?$/.test(line.slice(label[0].length).trim()))) return []
      return valueAt(label[0].length) ?? []
    })
}

/** The whole text as JSON, or else each object or list that starts a line of it. */
export function inJson(text: string, path: string): Read[] {
  const whole = parsed(text)
  const documents = whole === undefined ? jsonPieces(text).map(parsed) : [whole]
  const steps = path.replace(/^\$?\.?(?=.)/, '').match(/[^.[\]"']+/g) ?? []
  return documents.flatMap(document => {
    const value = member(document, path) ?? steps.reduce(member, document)
    if (value === undefined) return []
    const read = typeof value === 'number' || typeof value === 'string' ? leadingQuantity(`${value}`.trim()) : undefined
    return read ?? { problem: `it is ${JSON.stringify(value).slice(0, 60)}, not a number` }
  })
}

function jsonPieces(text: string): string[] {
  const pieces: string[] = []
  let open: string[] | undefined
  for (const line of text.split('\n').map(each => each.trimEnd())) {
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

type TextRange = [start: number, end: number]

/** The pattern is a model's, so it runs under a time limit. */
export function inPattern(text: string, pattern: string): Read[] {
  const reads: Read[] = []
  const search = (): void => {
    for (const { indices } of text.matchAll(new RegExp(pattern, 'dgm'))) {
      if (indices?.[0] && indices[1]) reads.push(captured(text, indices[0], indices[1]))
    }
  }
  try {
    runInNewContext('search()', { search }, { timeout: PATTERN_LIMIT_MS })
  } catch {
    return [{ problem: 'the pattern takes too long on this output; start it with fixed text and nest no repeats' }]
  }
  return reads
}

/** The whole number that the group touches: `(\d+) ns` must not read 5 from `12.5 ns`. */
function captured(text: string, match: TextRange, [start, end]: TextRange): Read {
  const isSeparator = (index: number): boolean =>
    index >= match[0] && index < match[1] && /[,/:]/.test(text[index] ?? '')
  const from = isSeparator(start - 1) ? start : Math.max(0, start - 40)
  const around = text.slice(from, isSeparator(end) ? end : end + REACH).split('\n')
  let offset = from
  for (const line of around) {
    for (const number of line.matchAll(new RegExp(NUMBER, 'giu'))) {
      const at = offset + number.index
      if (at + number[0].length <= start || at >= end) continue
      if (`${text.slice(at, start)}${text.slice(end, at + number[0].length)}`.includes(',')) {
        return {
          problem: `the group takes part of "${number[0].slice(0, 40)}"; put the comma in the group, or beside it if it parts columns`,
        }
      }
      // What the group leaves out of "3/4" or of a row of columns is not part of its number.
      const after = line.slice(number.index + number[0].length)
      const isApart = at + number[0].length >= end && /^[:/ ]\d/.test(after)
      const read = leadingQuantity(number[0] + (isApart ? '' : after))
      if (read) return read
    }
    offset += line.length + 1
  }
  return { problem: `the pattern's group caught "${text.slice(start, end).slice(0, 40)}", which is not a number` }
}

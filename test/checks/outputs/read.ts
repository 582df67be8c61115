// Reads a text as if a command had printed it. Problems come back in English.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { inEnglish } from '../../../_router-shared/src/messages/reason.ts'
import { readNumber } from '../../../_router-shared/src/ultra/checks/reading/read-number.ts'

const CLEAN = { exitCode: 0, timedOut: false, denied: false, stdout: '', stderr: '', truncated: false, seconds: 1.5 }

export const sample = name => readFileSync(new URL(`${name}.txt`, import.meta.url), 'utf8')

/** A regular expression is a pattern, a string the key of a line. */
const readingOf = way =>
  way instanceof RegExp
    ? { from: 'pattern', key: way.source }
    : { from: 'line', ...(typeof way === 'string' ? { key: way } : way) }

export const json = key => ({ from: 'json', key })

export const whole = (output, way = 'x', baseline = undefined) =>
  readNumber({ ...CLEAN, ...(typeof output === 'string' ? { stdout: output } : output) }, readingOf(way), baseline)

/** "0.95 s", or the problem. */
export function read(output, way = 'x', baseline = undefined) {
  const result = whole(output, way, baseline)
  return result.problem ? inEnglish(result.problem) : `${result.value} ${result.unit ?? ''}`.trim()
}

/** A later run, read against a baseline that has been stored as JSON. */
export function after(first, later, way = 'x') {
  const { printed } = whole(first, way)
  assert.ok(printed, read(first, way))
  return read(later, way, JSON.parse(JSON.stringify(printed)))
}

/** Each row is the arguments of `reader`, then the reading or a pattern for the problem. All wrong rows are shown. */
export function expectAll(reader, rows) {
  const wrong = rows.flatMap(row => {
    const [got, expected] = [reader(...row.slice(0, -1)), row.at(-1)]
    const isRight = expected instanceof RegExp ? expected.test(got) : got === expected
    const input = row.slice(0, -1).map(part => (part instanceof RegExp ? part : JSON.stringify(part).slice(0, 90)))
    return isRight ? [] : `${input.join(', ')}\n  gave ${got}\n  not  ${expected}`
  })
  assert.ok(wrong.length === 0, wrong.join('\n'))
}

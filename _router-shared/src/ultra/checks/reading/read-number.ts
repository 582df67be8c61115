// Reads a check's number from what its command left. Anything doubtful has no score.
import { stripVTControlCharacters } from 'node:util'
import type { Reading } from '../check.ts'
import { type CommandOutcome, MAX_OUTPUT_BYTES } from '../shell.ts'
import { inJson, inLines, inPattern } from './find-metric.ts'
import type { Quantity, Read } from './quantity.ts'

const WAYS = {
  line: { find: inLines, key: 'the name in a line "METRIC name=1.5" or "name: 1.5"' },
  json: { find: inJson, key: 'a path such as results[0].mean' },
  pattern: { find: inPattern, key: 'a regular expression with one group around the number' },
}

/** Why this reading cannot work on any output. */
export function readingProblem({ from, key, file }: Reading): string | undefined {
  if (from === 'time') return file === undefined ? undefined : 'reading from "time" takes no "file"; leave it out'
  if (!key?.trim()) return `reading from "${from}" needs "key": ${WAYS[from].key}`
  if (file !== undefined && /^(?:[a-z]:)?[\\/]|(?:^|[\\/])\.\.(?:[\\/]|$)/i.test(file)) {
    return `"file" must be a relative path inside the project, not ${file}`
  }
  if (from !== 'pattern') return undefined
  try {
    new RegExp(key)
  } catch (error) {
    return `"key" is not a JavaScript regular expression: ${(error as Error).message}`
  }
  // The empty alternative comes first, so the pattern itself is never tried.
  const groups = (new RegExp(`|${key}`).exec('')?.length ?? 1) - 1
  if (groups === 1) return undefined
  return `the pattern has ${groups} groups and needs exactly one, around the number; write others as (?:...)`
}

/** Times come back in seconds and sizes in bytes, whatever unit was printed. */
export function readNumber(outcome: CommandOutcome, reading: Reading): Read {
  const problem = readingProblem(reading) ?? failure(outcome, reading)
  if (problem) return { problem }
  const { from, key = '', file } = reading
  if (from === 'time') return { value: outcome.seconds, unit: 's' }
  const texts = (file === undefined ? [outcome.stdout, outcome.stderr] : [outcome.collected ?? '']).map(plain)
  const place = file ?? 'the output'
  let first: Quantity | undefined
  for (const read of texts.flatMap(text => WAYS[from].find(text, key))) {
    if ('problem' in read) return { problem: `"${key}" in ${place}: ${read.problem}` }
    first ??= read
    if (read.value !== first.value || read.unit !== first.unit) {
      return {
        problem: `"${key}" appears in ${place} with different values (${shown(first)} and ${shown(read)}); it must be stated once`,
      }
    }
  }
  return first ?? { problem: `${place} has no ${missing(from, key)}; ${hint(texts, key)}` }
}

function failure(
  { timedOut, exitCode, truncated, collected, seconds }: CommandOutcome,
  { from, file }: Reading,
): string | undefined {
  if (timedOut) return `the command timed out after ${Math.round(seconds)} s`
  if (exitCode === null) return 'the command was killed by a signal'
  if (exitCode !== 0) return `the command exited with code ${exitCode}`
  if (file !== undefined) return collected === undefined ? `the command did not write ${file}` : undefined
  // The part that was cut may have held another value.
  if (truncated && from !== 'time') {
    return `the command printed more than ${MAX_OUTPUT_BYTES / 2 ** 20} MiB; print less, or write the number to a file`
  }
  return undefined
}

/** A carriage return ends a line and erases nothing, so that no value can be hidden by printing over it. */
const plain = (text: string): string => stripVTControlCharacters(text).replaceAll('\ufeff', '').replace(/\r\n?/g, '\n')

const shown = ({ value, unit }: Quantity): string => (unit ? `${value} ${unit}` : `${value}`)

function missing(from: keyof typeof WAYS, key: string): string {
  if (from === 'line') return `line "METRIC ${key}=<number>" or "${key}: <number>"`
  return from === 'json' ? `JSON with a value at ${key}` : `match for /${key}/`
}

function hint(texts: string[], key: string): string {
  const lines = texts.flatMap(text => text.split('\n')).filter(line => line.trim())
  const near = lines.findLast(line => line.toLowerCase().includes(key.toLowerCase()))
  const line = near ?? lines.at(-1)
  if (line === undefined) return 'it is empty'
  return `its ${near ? 'nearest' : 'last'} line is ${JSON.stringify(line.trim().slice(0, 120))}`
}

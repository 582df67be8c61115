// Reads a check's number from what its command left. Anything doubtful has no score.
import { stripVTControlCharacters } from 'node:util'
import { because, type Reason } from '../../../messages/reason.ts'
import { oneLine } from '../../../text.ts'
import type { Reading } from '../check.ts'
import { type CommandOutcome, MAX_OUTPUT_BYTES } from '../shell.ts'
import { inJson } from './find-in-json.ts'
import { inLines, inPattern, linesOf } from './find-metric.ts'
import type { Printed } from './printed.ts'
import { type NumberRead, valueAmong } from './value.ts'

const FINDERS = { line: inLines, json: inJson, pattern: inPattern }

/** Why this reading cannot work on any output. */
export function readingProblem({ from, key, file }: Reading): Reason | undefined {
  if (from === 'time') return file === undefined ? undefined : because('reading.timeWithFile')
  if (!key?.trim()) return because(`reading.needsKey.${from}`)
  if (file !== undefined && /^(?:[a-z]:)?[\\/]|(?:^|[\\/])\.\.(?:[\\/]|$)/i.test(file)) {
    return because('reading.fileOutside', file)
  }
  if (from !== 'pattern') return undefined
  try {
    new RegExp(key)
  } catch (error) {
    return because('reading.badPattern', (error as Error).message)
  }
  // The empty alternative comes first, so the pattern itself is never tried.
  const groups = (new RegExp(`|${key}`).exec('')?.length ?? 1) - 1
  return groups === 1 ? undefined : because('reading.groups', groups)
}

/** Times come back in seconds and sizes in bytes. With a baseline, the value is in its unit and direction. */
export function readNumber(outcome: CommandOutcome, reading: Reading, baseline?: Printed): NumberRead {
  const problem = readingProblem(reading) ?? missingOutput(outcome, reading)
  if (problem) return { problem }
  const { from, key = '', file } = reading
  if (from === 'time') return { value: outcome.seconds, unit: 's', printed: { count: 1, unit: 's' } }
  const texts = (file === undefined ? [outcome.stdout, outcome.stderr] : [outcome.collected ?? '']).map(plain)
  const place = file ?? because('reading.output')
  const usual = baseline?.inSteps ? [] : texts.flatMap(text => FINDERS[from](text, key))
  // The baseline settles where a key is looked for, or a line added later would replace every step's value.
  const inSteps = (baseline ? baseline.inSteps : from === 'line' && usual.length === 0) || undefined
  const sightings = inSteps ? texts.flatMap(text => inLines(text, key, true)) : usual
  const last = sightings.at(-1)
  if (!last) return { problem: because(`reading.missing.${from}`, place, key, hint(texts, key)) }
  const read = valueAmong({ key, texts, sightings, last, inSteps }, baseline)
  return 'problem' in read ? { problem: because('reading.at', key, place, read.problem) } : read
}

function missingOutput({ truncated, collected }: CommandOutcome, { from, file }: Reading): Reason | undefined {
  if (file !== undefined) return collected === undefined ? because('reading.noFile', file) : undefined
  // The part that was cut may have held another value.
  return truncated && from !== 'time' ? because('reading.truncated', MAX_OUTPUT_BYTES / 2 ** 20) : undefined
}

/** Backspaces redraw a line as a carriage return does. */
const plain = (text: string): string =>
  stripVTControlCharacters(text)
    .replaceAll('\ufeff', '')
    .replaceAll('\b', '\r')
    .replace(/\r+(\n?)/g, (_, newline) => newline || '\r')

function hint(texts: string[], key: string): Reason {
  const lines = texts.flatMap(linesOf).filter(line => line.trim())
  const lower = key.toLowerCase()
  const near = lines.findLast(line => line.toLowerCase().includes(lower))
  const line = near ?? lines.at(-1)
  if (line === undefined) return because('reading.empty')
  return because(near ? 'reading.nearestLine' : 'reading.lastLine', oneLine(line.slice(0, 1000), 120))
}

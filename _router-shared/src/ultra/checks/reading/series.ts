// Tells what several matches are: the steps of one process, repeated runs of one benchmark, or different things.
import { because, type Reason } from '../../../messages/reason.ts'
import { escapeRegExp, oneLine } from '../../../text.ts'
import type { Sighting } from './find-metric.ts'
import { differentLabels, matchedRows, shapeOf } from './labels.ts'
import { BENCHMARK_NAME, EITHER_COUNTER, LEARNED, RUN_COUNTER, STEP_COUNTER, TIMING } from './vocabulary.ts'

/** Which of several values counts. */
export type ValueSummary = 'last' | 'mean'

/** A numbered step, a progress bar, or a line that is drawn over. */
const STEP_SIGN = new RegExp(`${STEP_COUNTER.source}|\\d%\\s?\\||\\[[=>.#-]{5}|━━|\\r$`, 'i')
/** So many rows from each end of a long log show what kind it is. */
const SAMPLED = 1000

/** What the rows say about which value counts, and their labels if they have more than one. */
export function judgeSeries(sightings: Sighting[], unit = ''): { summary?: ValueSummary; labels: string[] } {
  const rows = matchedRows(sightings.filter((_, index) => index < SAMPLED || index >= sightings.length - SAMPLED))
  const lines = rows.map(({ start, sighting }) => `${start}…${sighting.after}`)
  const inRows = (sign: RegExp): boolean => lines.filter(line => sign.test(line)).length * 2 >= rows.length
  const above = (sign: RegExp): boolean => rows.filter(({ gap }) => gap.some(line => sign.test(line))).length > 1
  const label = rows.at(-1)?.start.slice(-40) ?? ''
  const isTiming = /^(?:s|Hz|B|flops|ops)$|\//.test(unit) || TIMING.test(label)
  // The strongest evidence first.
  const kinds = [
    ['runs', () => inRows(BENCHMARK_NAME)],
    ['steps', () => inRows(STEP_SIGN)],
    ['runs', () => inRows(RUN_COUNTER) || (isTiming && inRows(EITHER_COUNTER))],
    ['steps', () => above(STEP_SIGN)],
    ['runs', () => isTiming || above(RUN_COUNTER)],
    ['steps', () => inRows(EITHER_COUNTER) || above(EITHER_COUNTER)],
    ['unnumbered steps', () => LEARNED.test(label)],
  ] as const
  const kind = kinds.find(([, applies]) => applies())?.[0]
  // Every row goes into a mean, so every row's label matters.
  const labels = differentLabels(kind === 'runs' ? matchedRows(sightings) : rows, kind === 'steps')
  return { summary: kind && (kind === 'runs' ? 'mean' : 'last'), labels }
}

/** Values that only rise or only fall are a process, even with nothing to number its steps. */
export function isTrend(values: number[]): boolean {
  const signs = new Set(values.slice(1).map((value, index) => Math.sign(value - (values[index] ?? 0))))
  return values.length > 2 && signs.size === 1
}

/** The mean and not the median, which would hide one run in five that is ten times slower. Rates are averaged as times. */
export function meanOf(values: number[], unit = ''): number {
  const mean = (numbers: number[]): number => numbers.reduce((sum, value) => sum + value, 0) / numbers.length
  const isRate = /\/s$|^(?:Hz|flops)$/.test(unit) && values.every(value => value >= 0)
  return isRate ? 1 / mean(values.map(value => 1 / value)) : mean(values)
}

/** A row of the series that the pattern skipped: `loss: ([\d.]+)` skips `loss: nan`, and `(\d+) ms` a slow `2 s`. */
export function skippedRow(
  sightings: Sighting[],
  last: Sighting,
  summary: ValueSummary | undefined,
): Reason | undefined {
  const { lines, row, before, digits, after } = last
  if (!summary && !STEP_SIGN.test(before)) return undefined
  const label = /[\p{L}_][\p{L}\d_/@-]*["']?[ :=]+$/u.exec(before.slice(-60))?.[0].trimEnd()
  const lost = label ? new RegExp(`(?<![\\w/])${label}\\s*(?:[-+]?(?:nan|inf)|-\\d)`, 'iu') : undefined
  const unit = /^ ?[\p{L}/]+/u.exec(after)?.[0]
  const sameUnit = unit && new RegExp(`\\d${escapeRegExp(unit)}`)
  const shape = shapeOf(before + digits + after)
  const matched = new Set(sightings.filter(each => each.lines === lines).map(each => each.row))
  const skipped = lines.find((line, index) => {
    if (matched.has(index) || (summary !== 'mean' && index < row)) return false
    return lost?.test(line) || (sameUnit && /\d/.test(line) && !sameUnit.test(line) && shapeOf(line) === shape)
  })
  return skipped === undefined ? undefined : because('reading.skippedRow', oneLine(skipped.slice(0, 1000), 120))
}

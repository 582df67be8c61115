// Tells what several matches are: the steps of one process, repeated runs of one benchmark, or different things.
import { because, type Reason } from '../../../messages/reason.ts'
import { oneLine } from '../../../text.ts'
import type { Sighting } from './find-metric.ts'
import { placeInTable } from './table.ts'
import { DATA_SPLIT, LEARNED, RUN, STEP, STEP_OR_RUN, TIMING } from './vocabulary.ts'

/** Which of several values counts. */
export type ValueSummary = 'last' | 'mean'

const counter = (words: string): string => `(?<![a-z])(?:${words})s?["']?[ :=#[(]{0,9}\\d[\\d.,]*(?: ?(?:/|of) ?\\d+)?`
const STEPS = new RegExp(
  `${counter(STEP)}|第 ?\\d+ ?[轮步代]|(?:轮次|步数|迭代)[ :：]*\\d|\\d%\\s?\\||\\[[=>.#-]{5}|━━|\\r$`,
  'i',
)
const RUNS = new RegExp(`${counter(RUN)}|第 ?\\d+ ?次|^Benchmark\\S*\\s+\\d+\\s`, 'i')
/** Also `[12]` and `12/40` at the start of a line. */
const COUNTERS = `${counter(STEP_OR_RUN)}|^\\W{0,9}(?:[[#] *\\d+\\]?|\\d+ ?/ ?\\d+)(?![\\w.])`
const EITHER = new RegExp(COUNTERS, 'i')
const ANY_COUNTER = new RegExp(`${counter(RUN)}|第 ?\\d+ ?次|${COUNTERS}`, 'gi')
const COUNTER_COLUMN = new RegExp(`^(?:${STEP}|${RUN}|${STEP_OR_RUN})s?$`, 'i')

/** Times of day, log levels, and counts of iterations, which differ between rows of the same thing. */
const NOISE =
  /(?:\b[A-Z][a-z]{2} +){0,2}[\d/-]{0,10}[T ]?\d\d?:\d\d[\d:.,]*Z?|\b(?:METRIC|INFO|DEBUG|ETA)\b|\?\S*|(?<=^Benchmark\S*\s+)\d+|\b\d[\d,]* (?:loops?|iterations|iters|runs|samples)\b/g
/** A name with its digits, as `top-5` or `BM_Copy/64`, or a number with its unit. */
const TOKEN =
  /[\p{L}_](?:[\p{L}\d_]|[/@.-](?=[\p{L}\d]))*|\d[\d.,]*(?:e[-+]?\d+)?(?: ?(?:[\p{L}]{1,8}\/\p{L}+|(?:[nuµμm]?s|[kKMG]i?B|B)(?!\p{L}))|\p{L}*)|\bnan\b/gu

/** The words that say what a row is about. Whole numbers before its first measurement are parameters, as in `size 100`. */
function labelOf(text: string, isStep: boolean): string {
  // Steps that start again for each seed or fold are several processes.
  const bare = isStep
    ? text.replace(new RegExp(counter(RUN), 'gi'), run => run.replace(/\W/g, '_'))
    : text.replace(ANY_COUNTER, ' ')
  let isMeasured = isStep
  const words = (bare.replace(NOISE, ' ').match(TOKEN) ?? []).flatMap(token => {
    if (/^(?:nan|inf)$/i.test(token)) return []
    if (!/^\d/.test(token))
      return isStep ? token.replace(/^(?:epoch|step|iter)_?\d+$|(?<=[\u4e00-\u9fff])\d+/gi, '') : token
    isMeasured ||= /[.,]\d|\/|s$/.test(token)
    return isMeasured ? [] : token
  })
  return [...new Set(words)].join(' ').toLowerCase()
}

const HEADING = /^\W*(?:[=#*-]{2}|# |Benchmark\b|Benchmarking |Running |Testing |pkg:)|:\s*$|^[^\d:=]{1,60}$/
const STATUS = /^\W*(?:ok|pass(?:ed)?|done|finished)?\W*$/i
const indentOf = (line = ''): number => line.slice(0, 200).search(/\S|$/)

interface RowContext {
  sighting: Sighting
  /** Its line up to the number, and the name of each column that counts rows. */
  text: string
  /** The lines since the match before, nearest first. */
  gap: string[]
}

function contextOf(sighting: Sighting, previous: Sighting | undefined): RowContext {
  const { lines, row, before, json } = sighting
  const from = previous?.lines === lines ? previous.row + 1 : 0
  const gap = json ? [] : lines.slice(Math.max(from, row - 30), row).reverse()
  const place = /^[\s|│]*\d/.test(before) ? placeInTable(sighting) : undefined
  const first = place?.names.find(Boolean) ?? ''
  const text = COUNTER_COLUMN.test(first) ? `${first} ${before.replace(/^[\s|│]*/, '')}` : before
  return { sighting, text, gap: gap.map(line => line.slice(0, 200).trimEnd()) }
}

const lineOf = ({ text, sighting: { digits, after } }: RowContext): string => text + digits + after

/** The line above that says what the row belongs to, as hyperfine's `Benchmark 2: gzip`. */
function headingOf(row: RowContext, isStep: boolean): string | undefined {
  const indent = indentOf(row.sighting.lines[row.sighting.row])
  const isOuter = (line: string): boolean => indentOf(line) < indent
  const lines = row.gap.filter(line => !STATUS.test(line))
  if (!isStep)
    return (
      lines.find(isOuter) ??
      lines.find(line => /^pkg:|^# (?:Benchmark|Parameters)/.test(line)) ??
      lines.find(line => HEADING.test(line))
    )
  // A training log says many things between its steps. Only the name of a split makes a row another one.
  const isNumbered = STEPS.test(lineOf(row)) || EITHER.test(row.text)
  const heading = lines.find(line => (isOuter(line) || (!isNumbered && HEADING.test(line))) && DATA_SPLIT.test(line))
  return heading && DATA_SPLIT.exec(heading)?.[0]
}

function labelsOf(rows: RowContext[], isStep: boolean): string[] {
  const labels = new Map<string, string>()
  let [heading, headingLabel] = ['', '']
  for (const [index, row] of rows.entries()) {
    const { text, sighting } = row
    const found = headingOf(row, isStep)
    if (found !== undefined) [heading, headingLabel] = [found, labelOf(found.replace(/(?<=\d)\.(?=\d+$)/, '_'), false)]
    const leading = labelOf(text, isStep)
    const trailing = /^[^(\d]{0,9}\([\p{L} ]+\)/u.exec(sighting.after)?.[0] ?? ''
    // Some tools, such as `perf stat`, put the label after the number.
    const tail = leading ? (DATA_SPLIT.test(trailing) ? trailing : '') : sighting.after
    const previous = rows[index - 1]?.sighting
    const isSameLine = !isStep && previous?.lines === sighting.lines && previous.row === sighting.row
    const label = `${headingLabel}|${leading}|${tail && labelOf(sighting.digits + tail, true)}|${isSameLine}`
    if (!labels.has(label))
      labels.set(label, `"${oneLine(`${heading.slice(0, 50)} ${text.slice(-70)}…${tail.slice(0, 30)}`)}"`)
    if (labels.size > 3) break
  }
  return [...labels.values()]
}

/** What the rows themselves say about which value counts, or why they are not rows of one thing. */
export function judgeRows(
  sightings: Sighting[],
  unit: string | undefined,
): { summary?: ValueSummary; problem?: Reason } {
  const rows = sightings.map((sighting, index) => contextOf(sighting, sightings[index - 1]))
  const most = (sign: RegExp): boolean => rows.filter(row => sign.test(lineOf(row))).length * 2 >= rows.length
  const above = (sign: RegExp): boolean => rows.filter(({ gap }) => gap.some(line => sign.test(line))).length > 1
  const label = rows.at(-1)?.text.slice(-40) ?? ''
  const isTiming = /^(?:s|Hz|B|flops|ops)$|\//.test(unit ?? '') || TIMING.test(label)
  const summary = ((): ValueSummary | undefined => {
    if (most(STEPS)) return 'last'
    if (most(RUNS)) return 'mean'
    if (above(STEPS)) return 'last'
    if (above(RUNS) || isTiming) return 'mean'
    return most(EITHER) || above(EITHER) || LEARNED.test(label) ? 'last' : undefined
  })()
  const isStep = summary === 'last' && (most(STEPS) || most(EITHER) || above(STEPS))
  const labels = labelsOf(rows, isStep)
  return labels.length > 1 ? { problem: because('reading.labels', labels) } : { summary }
}

/** The name that starts a row of a table, without the number of cores that Go adds to it. */
export function rowName({ before, column }: Sighting): string | undefined {
  if (column > before.length) return undefined
  return /^[\s|│·]*([a-z][\w./[\]=-]*?)(?:-\d+)?(?: {2}| *[\t|│])/i.exec(before)?.[1]
}

/** A later step whose value the pattern skipped, as `loss: ([\d.]+)` skips `loss: nan`. */
export function skippedStep({ lines, row, before }: Sighting): string | undefined {
  const label = /[\p{L}_][\p{L}\d_/@-]*["']?[ :=]+$/u.exec(before.slice(-60))?.[0].trimEnd()
  if (label === undefined) return undefined
  const labelled = new RegExp(`(?<![\\w/])${label}\\s*(?:[-+]?(?:nan|inf)|-\\d)`, 'iu')
  return lines.slice(row + 1).find(line => labelled.test(line))
}

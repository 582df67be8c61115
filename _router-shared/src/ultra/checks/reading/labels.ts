// Finds what each matched row is about, so that rows about different things are never taken for one series.
import { oneLine } from '../../../text.ts'
import type { Sighting } from './find-metric.ts'
import { placeInTable } from './table.ts'
import { isPlain, type PrintedUnit, unitNamed } from './units.ts'
import {
  BENCHMARK_NAME,
  DATA_SPLIT,
  EITHER_COUNTER,
  LEARNED,
  RUN_COUNTER,
  STATISTIC,
  STEP_COUNTER,
  TIMING,
} from './vocabulary.ts'

export interface MatchedRow {
  sighting: Sighting
  /** Its line up to the number. In a table, each earlier number has its column's name before it. */
  start: string
  /** The lines since the match before, nearest first. */
  gap: string[]
}

export function matchedRows(sightings: Sighting[]): MatchedRow[] {
  return sightings.map((sighting, index) => {
    const { lines, row, before, json } = sighting
    const previous = sightings[index - 1]
    const from = json ? row : Math.max(previous?.lines === lines ? previous.row + 1 : 0, row - 30)
    const gap = lines
      .slice(from, row)
      .map(line => line.slice(0, 200).trimEnd())
      .reverse()
    const place = !json && /^\s*\d|(?:\s\s|[\t|│,;] ?)\d/.test(before) ? placeInTable(sighting) : undefined
    if (!place?.isComplete || !(/^\s*\d/.test(before) || /\S\s\s+\S|[\t|│,;]/.test(place.titles[0] ?? ''))) {
      return { sighting, start: before, gap }
    }
    const named = place.cells.map((cell, column) => (/^\d/.test(cell) ? `${place.names[column]} ${cell}` : cell))
    const own = place.cells[place.column] ?? ''
    return { sighting, start: [...named.slice(0, place.column), own.split(sighting.digits)[0]].join('  '), gap }
  })
}

const COUNTERS = new RegExp(`${RUN_COUNTER.source}|${EITHER_COUNTER.source}`, 'gi')
/** Times of day, durations, log levels, and counts of iterations, which differ between rows of the same thing. */
const NOISE =
  /(?:\b(?:[A-Z][a-z]{2} +){0,2}[\d/-]{1,10}[T ])?\b\d\d?:\d\d[\d:.,]*Z?|\b(?:METRIC|INFO|DEBUG|ETA|nan|NaN|inf)\b|\b\d+[hm]\d[\dms.,]*|\?\S*|\b\d[\d,]* (?:loops?|iterations|iters|runs|samples)\b/g
/** A name with its digits, as `top-5` or `BM_Copy/64`, or a number with what may be its unit. */
const TOKEN =
  /([\p{L}_](?:[\p{L}\d_]|[/@.-](?=[\p{L}\d]))*)|(\d+(?:[.,]\d+)*(?:e[-+]?\d+)?)(?:( ?)([\p{L}/]+)(?![\w\p{L}@]|-\d))?(:?)/gu

/** A number with a colon after it is part of a name, as in `sleep 10ms: 12`. */
function isMeasurement(word: string, number: string, unit: PrintedUnit | undefined, colon: string): boolean {
  if (colon) return word === 'in'
  if (/^s$|\//.test(unit?.name ?? '') || STATISTIC.test(word) || /^(?:iterations|rounds|cnt)$/.test(word)) return true
  return (
    /[.,]/.test(number) && (word === 'score' || TIMING.test(word) || LEARNED.test(word) || isPlain(unitNamed(word)))
  )
}

/** The words of a text, and the numbers before its first measurement that `parameter` allows, as in `size 100`. */
function labelOf(text: string, parameter?: RegExp): string {
  const words = new Set<string>()
  let [isMeasured, previous] = [false, '']
  for (const [, word, number = '', space, unit = '', colon = ''] of text.replace(NOISE, ' ').matchAll(TOKEN)) {
    if (word !== undefined) {
      // `step_100` and `第3轮` hold a counter. `top5` is a name.
      previous = word.replace(/(?<=^(?:epoch|step|iter)_?|[\u4e00-\u9fff])\d+$|(?<=第)\d+/i, '').toLowerCase()
      words.add(previous)
      continue
    }
    const named = unitNamed(unit)
    isMeasured ||= !parameter || isMeasurement(previous, number, named, colon)
    if (!isMeasured && parameter?.test(number)) words.add(number + unit)
    else if (space && named?.word && !named.name && named.scale === 1) words.add(unit.toLowerCase().replace(/s$/, ''))
  }
  return [...words].join(' ')
}

/** The same for two lines that differ only in their numbers and units. */
export const shapeOf = (line: string): string => labelOf(line.slice(0, 600))

/** Steps that start again for each of these are several processes. */
const PROCESS = /(?<![a-z])(?:seed|fold|run|trial|class|task|rank|layer|top)["']?[ :=]{1,3}\d+(?![.\d])/gi

function rowLabel({ start, sighting: { after } }: MatchedRow, isStep: boolean): string {
  if (!isStep) {
    const name = BENCHMARK_NAME.exec(start)?.[0]
    // Numbered runs may print any other measurement beside this one.
    const leading = name
      ? name + shapeOf(start)
      : labelOf(start.replace(COUNTERS, ' '), RUN_COUNTER.test(start) ? /^\d+$/ : /./)
    return `${leading}|${shapeOf(`0${after.replace(COUNTERS, ' ')}`)}`
  }
  // After a step's value come remarks such as "(best)", of which only the name of a split matters.
  const remark = /^[^(\d]{0,9}\([\p{L} ]+\)|^\D{0,16}$/u.exec(after)?.[0] ?? ''
  return `${shapeOf(start)}|${start.match(PROCESS) ?? ''}|${DATA_SPLIT.exec(remark)?.[0] ?? ''}`
}

const NAMED_HEADING = /^(?:pkg:|# Benchmark:|# Parameters:)/
const HEADING = /^\s*(?:[=#*-]{2}|# |Benchmark(?:ing)?\b|Running |Testing )|:$|^[^\d:=]{1,60}$|^\S+$/
const STATUS = /^\W*(?:ok|pass(?:ed)?|done|finished)?\W*$/i
const indentOf = (line = ''): number => line.slice(0, 200).search(/\S|$/)

/** The lines above that say what the row belongs to, as hyperfine's `Benchmark 2: gzip`. */
function headingOf({ sighting, start, gap }: MatchedRow, isStep: boolean, current: string): string | undefined {
  if (gap.length === 0) return undefined
  const indent = indentOf(sighting.lines[sighting.row])
  const isOuter = (line: string): boolean => indentOf(line) < indent
  const lines = gap.filter(line => !STATUS.test(line))
  if (isStep) {
    // A training log says many things between its steps. Only the name of a split makes a row another one.
    const isNumbered = STEP_COUNTER.test(start) || EITHER_COUNTER.test(start)
    const heading = lines.find(line => DATA_SPLIT.test(line) && (isOuter(line) || (!isNumbered && HEADING.test(line))))
    return heading && DATA_SPLIT.exec(heading)?.[0]
  }
  const named = lines.filter(line => NAMED_HEADING.test(line)).join(' ')
  // Go and JMH name every benchmark in the same way, so their other lines are no headings.
  if (named || NAMED_HEADING.test(current)) return named || undefined
  // The line above a row may be the end of the block before, as `mem=4`.
  const isHeading = (line: string): boolean => HEADING.test(line) && !/^\w+[:=]\S+$/.test(line)
  return lines.find(isOuter) ?? lines.find(isHeading)
}

/** How the first few different labels were printed. */
export function differentLabels(rows: MatchedRow[], isStep: boolean): string[] {
  const labels = new Map<string, string>()
  let [heading, headingLabel] = ['', '']
  for (const [index, row] of rows.entries()) {
    const { lines, row: number, before, after } = row.sighting
    const found = headingOf(row, isStep, heading)
    if (found !== undefined) [heading, headingLabel] = [found, labelOf(found.replace(COUNTERS, ' '), /./)]
    // Two values in one row are in different columns.
    const previous = rows[index - 1]?.sighting
    const isLaterColumn = previous?.lines === lines && previous.row === number
    const label = `${headingLabel}|${rowLabel(row, isStep)}|${isLaterColumn}`
    if (labels.has(label)) continue
    const shown = [oneLine(heading, 50), oneLine(`${before}… ${oneLine(after, 40)}`, 100)]
    if (labels.set(label, `"${shown.filter(Boolean).join(' > ')}"`).size > 3) break
  }
  return [...labels.values()]
}

/** Rows that name different benchmarks or splits are no echo of one value, even when their values agree. */
export function haveDifferentNames(sightings: Sighting[]): boolean {
  const nameOf = (sighting: Sighting): string | undefined =>
    rowName(sighting) ??
    sighting.before
      .slice(-30)
      .split(/[^a-z]+/i)
      .findLast(word => DATA_SPLIT.test(word))
  return new Set(sightings.map(nameOf).filter(Boolean)).size > 1
}

/** The name that starts a row of a table, without the number of cores that Go adds to it. */
export function rowName({ before, column }: Sighting): string | undefined {
  if (column > before.length) return undefined
  return /^[\s|│·]*([a-z][\w./[\]=-]*?)(?:-\d+)?(?: {2}| *[\t|│])/i.exec(before)?.[1]
}

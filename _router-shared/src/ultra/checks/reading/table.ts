// Finds the header of the table that a number stands in, and its column there.
import type { Sighting } from './find-metric.ts'

interface TableCell {
  text: string
  start: number
  end: number
}

export interface TablePlace {
  /** The header's cells, and under each the cell of the number's row. */
  names: string[]
  cells: string[]
  column: number
  /** The row has a cell for each name. */
  isComplete: boolean
  /** The lines without numbers above the table, the header first. */
  titles: string[]
}

const WIDEST = 1000
const DELIMITERS = [/[|│┃║]/, /\t/, /;/, /,/]
/** A number that stands alone. Those in `p99`, `99%` and `Gen 0` belong to a column's name. */
const VALUE = /(?:^|[\s|│┃║,;:='"[(])(?<!Gen )[-+]?\d(?![\d.]*(?:%|th))/

const isTitle = (line = ''): boolean => line.length < WIDEST && /\p{L}/u.test(line) && !VALUE.test(line)

/** Sightings come in order, so no search goes up further than where the one before began. */
const searched = new WeakMap<string[], { row: number; header: number }>()

function headerRow(lines: string[], row: number): number {
  const known = searched.get(lines)
  let header = row - 1
  for (; header >= 0 && !isTitle(lines[header]); header--) {
    const isKnown = known?.row === header + 1
    if (isKnown || !lines[header]?.trim()) {
      header = isKnown ? known.header : -1
      break
    }
  }
  searched.set(lines, { row, header })
  return header
}

export function placeInTable({ lines, row, column: at }: Sighting): TablePlace | undefined {
  const line = lines[row] ?? ''
  const top = line.length < WIDEST ? headerRow(lines, row) : -1
  const header = lines[top]
  if (header === undefined) return undefined
  const delimiter = DELIMITERS.find(each => each.test(header) && each.test(line))
  const [names, cells] = [cellsOf(header, delimiter), cellsOf(line, delimiter)]
  // An empty cell or a name with spaces shifts the count, and then only the position on the line tells.
  const isComplete = names.length === cells.length
  const own = cells.findIndex(({ end }) => end > at)
  const above = lines.slice(Math.max(0, top - 4), top).reverse()
  return {
    names: names.map(({ text }) => text),
    cells: names.map((name, index) => cells[isComplete ? index : nearest(cells, name)]?.text ?? ''),
    column: isComplete ? own : nearest(names, cells[own]),
    isComplete,
    titles: [header, ...above.filter(isTitle)],
  }
}

function nearest(cells: TableCell[], to: TableCell | undefined): number {
  const overlaps = cells.map(({ start, end }) => Math.min(end, to?.end ?? 0) - Math.max(start, to?.start ?? 0))
  return overlaps.indexOf(Math.max(...overlaps))
}

/** A ratio in brackets and an error after ± belong to the cell before them. */
const ATTACHED = '(?: |\\s+(?=.[>\\d]))[([][^()[\\]]{0,40}[)\\]]|\\s*(?:±|\\+/?-)\\s*\\d\\S*'
const WIDE_CELL = new RegExp(`\\S+(?:${ATTACHED}|(?<![\\d)]) \\S+| [^\\s\\d]\\S*)*`, 'g')
const NARROW_CELL = new RegExp(`\\S+(?:${ATTACHED})*`, 'g')

function cellsOf(line: string, delimiter: RegExp | undefined): TableCell[] {
  if (delimiter) {
    let end = -1
    // A comma inside quotes parts nothing.
    const pieces = line.replace(/"[^"]*"/g, quoted => quoted.replace(/[,;]/g, ' ')).split(delimiter)
    return pieces.map(piece => {
      const start = end + 1
      end = start + piece.length
      return { text: piece.replace(/["'`*]/g, '').trim(), start, end }
    })
  }
  const cells = [...line.matchAll(/\S\s\s+\S/.test(line) ? WIDE_CELL : NARROW_CELL)]
  return cells.map(({ 0: text, index }) => ({ text, start: index, end: index + text.length }))
}

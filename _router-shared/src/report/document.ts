// A document as data. Text in it is only ever text: Markdown, HTML and the terminal each escape it their own way.
import { oneLine, printable } from '../text.ts'
import type { StoredQuote } from '../ultra/ledger/files.ts'

export type Tone = 'good' | 'warn' | 'bad' | 'plain' | 'live'

export interface Badge {
  type: 'badge'
  text: string
  tone: Tone
}

export type Span =
  | { type: 'code' | 'strong' | 'faint'; text: string }
  | Badge
  | { type: 'link'; text: string; href: string }
  /** A link to an entry of the same page. */
  | { type: 'jump'; text: string; anchor: string }
  | { type: 'cite'; text: string; source: number }
  | { type: 'meter'; text: string; share: number }
export type Inline = string | Span | Inline[]

export type Fact = [label: string, value: Inline]

/** A file of the run folder, shown in place on the page. */
export interface Attachment {
  title: string
  path: string
  as: 'prose' | 'diff' | 'log' | 'source' | 'transcript'
  maxBytes: number
}

/** A row that opens: a candidate or a worker. */
export interface Entry {
  anchor: string
  /** Its number, name, round, figure and status. */
  cells: Inline[]
  /** For a table that cannot open. */
  reason: string
  /** What is inside changes without an event in the log. */
  isGrowing?: boolean
  blocks(): Block[]
}

export interface Source {
  number: number
  claim: string
  quote: string
  place: Inline
  stored?: StoredQuote
}

export interface Tile {
  label: string
  value: string
  note: string
  /** Of a cap. */
  share?: number
}

/** Each builds on the one before it, and other lines branch off from it. */
export type Lineage = { label: Inline; tone: Tone; branches: Lineage[] }[]

export interface Point {
  x: number
  y?: number
  interval?: [number, number]
  tip: string
}

export interface ScoreChart {
  type: 'scores'
  label: string
  /** Only whole numbers make sense on the score's axis. */
  counts: boolean
  lowerIsBetter: boolean
  line: Point[]
  kept: Point[]
  rejected: Point[]
  /** What the run ended with. */
  delivered?: Point
  /** The target, or the number of acceptance checks. */
  goal?: number
  names: Record<'round' | 'kept' | 'rejected' | 'unscored' | 'delivered' | 'goal', string>
}

export interface Bar {
  row: string
  role: string
  from: number
  to: number
  failed: boolean
  tip: string
}

export interface TimelineChart {
  type: 'timeline'
  label: string
  bars: Bar[]
  edges: [Bar, Bar][]
  names: Record<'failed', string>
}

export interface Table {
  type: 'table'
  head: string[]
  rows: Inline[][]
  /** Columns from this one on hold numbers. */
  numbersFrom?: number
}

export type Block =
  | { type: 'text' | 'note'; text: Inline }
  | { type: 'heading' | 'verbatim'; text: string }
  /** Markdown that a model wrote. */
  | { type: 'prose'; text: string }
  | { type: 'list'; items: Inline[] }
  | { type: 'facts'; facts: Fact[] }
  | { type: 'tiles'; tiles: Tile[] }
  /** These three are drawn only on a page. */
  | { type: 'steps'; steps: string[]; at: number }
  | { type: 'activity'; items: [what: Inline, detail: string][] }
  | { type: 'lineage'; line: Lineage }
  | { type: 'sources'; sources: Source[] }
  | { type: 'entries'; head: string[]; entries: Entry[] }
  /** The live page works out what is inside only when it is opened. */
  | { type: 'fold'; title: string; anchor: string; blocks(): Block[] }
  | { type: 'attachment'; attachment: Attachment; open: boolean; note?: string }
  | { type: 'chart'; chart: ScoreChart | TimelineChart; caption: string }
  | Table

export interface Section {
  title: string
  blocks: Block[]
}

export interface Verdict {
  tone: Tone
  status: string
  headline: string
  facts: Fact[]
  /** The best result and the cost, which a page shows as gauges. */
  figures: Fact[]
}

/** How many characters of the task stand beside the verdict. */
export const TASK_SHOWN = 240

/** The top of a report. */
export interface ReportTop {
  title: string
  task: string
  verdict: Verdict
  gauges: Block[]
  now?: Section
}

export interface Report extends ReportTop {
  sections: Section[]
  footer: string
}

export const code = (text: string): Span => ({ type: 'code', text })
export const strong = (text: string): Span => ({ type: 'strong', text })
/** A remark that follows something else. */
export const faint = (text: string): Span => ({ type: 'faint', text: text && ` — ${text}` })
export const badge = (text: string, tone: Tone): Badge => ({ type: 'badge', text, tone })
export const jump = (text: string, anchor: string): Span => ({ type: 'jump', text, anchor })

export const joined = (items: Inline[], separator: string): Inline[] =>
  items.flatMap((item, index) => (index > 0 ? [separator, item] : [item]))

/** Drops the parts that a condition left out. */
export const present = <T>(...parts: (T | false | undefined | '' | 0)[]): T[] => parts.filter(Boolean) as T[]

export const list = (items: Inline[]): Block[] => (items.length > 0 ? [{ type: 'list', items }] : [])

export const table = (head: string[], rows: Inline[][], numbersFrom?: number): Block[] =>
  rows.length > 0 ? [{ type: 'table', head, rows, numbersFrom }] : []

interface EntryList<Item> {
  head: string[]
  items: Item[]
  entryOf(item: Item, index: number): Entry
  /** The rest are in a fold. */
  unfolded: number
  rest: { title: string; anchor: string }
}

export function entryList<Item>({ head, items, entryOf, unfolded, rest }: EntryList<Item>): Block[] {
  const slice = (from: number, to?: number): Block[] => [
    { type: 'entries', head, entries: items.slice(from, to).map((item, index) => entryOf(item, from + index)) },
  ]
  const fold: Block = { type: 'fold', ...rest, blocks: () => slice(unfolded) }
  return [...slice(0, unfolded), ...(items.length > unfolded ? [fold] : [])]
}

/** A heading with nothing under it is left out. */
export const headed = (text: string, blocks: Block[]): Block[] =>
  blocks.length > 0 ? [{ type: 'heading', text }, ...blocks] : []

/** For a chat or a terminal. */
export function plain(inline: Inline): string {
  if (Array.isArray(inline)) return inline.map(plain).join('')
  if (typeof inline === 'string') return printable(inline).replace(/\s+/g, ' ')
  return inline.type === 'code' ? `\`${oneLine(inline.text)}\`` : oneLine(inline.text)
}

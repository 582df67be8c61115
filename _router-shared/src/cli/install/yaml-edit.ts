// Edits one value of a YAML text by a splice, where printing the document again would restyle the whole file.
import { isDeepStrictEqual } from 'node:util'
import {
  type Document,
  isCollection,
  isNode,
  isSeq,
  type Node,
  parseDocument,
  stringify,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml'
import { lineEnding } from './text-file.ts'

/** A number is a place in a list; one past the end appends. */
export type Path = (string | number)[]

export interface Splice {
  at: number
  removed: string
  inserted: string
}

/** The text as plain data, in which no two places share an object. Null for an empty document. */
export function readYaml(text: string): unknown {
  const document = parseDocument(text)
  // Only the first line: the rest quotes the file, which may hold a key.
  if (document.errors[0]) throw new Error(document.errors[0].message.replace(/:?\n.*/s, ''))
  return JSON.parse(JSON.stringify(document.toJS()))
}

export function meansTheSame(text: string, data: unknown): boolean {
  try {
    return isDeepStrictEqual(readYaml(text), data)
  } catch {
    return false
  }
}

export const valueAt = (data: unknown, path: Path): unknown =>
  path.reduce((inner, key) => (inner as Record<string, unknown> | undefined)?.[key], data)

export function withValue(data: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value
  const inner = withValue(valueAt(data, [key]), rest, value)
  if (typeof key === 'number') return ((data ?? []) as unknown[]).toSpliced(key, 1, inner)
  return { ...(data as object), [key]: inner }
}

export const applySplice = (text: string, { at, removed, inserted }: Splice): string =>
  text.slice(0, at) + inserted + text.slice(at + removed.length)

/** The splice that sets `path` to `value` and, read back, changes nothing else. */
export function spliceToSet(text: string, path: Path, value: unknown): Splice {
  const wanted = withValue(readYaml(text), path, value)
  const document = parseDocument(text, { keepSourceTokens: true })
  const splice = proposals(text, document, path, wanted).find(edit => meansTheSame(applySplice(text, edit), wanted))
  if (!splice) throw new Error(`${path.join('.')} cannot be set without changing other values. Set it by hand`)
  return splice
}

/** Ways to write the value, tidiest first. */
function proposals(text: string, document: Document, path: Path, wanted: unknown): Splice[] {
  const depth = path.findLastIndex((_, index) => isNode(document.getIn(path.slice(0, index + 1), true))) + 1
  const node = (document.getIn(path.slice(0, depth), true) ?? undefined) as Node | undefined
  const [start, end] = node?.range ?? [text.length, text.length]
  const replace = (inserted: string): Splice => ({ at: start, removed: text.slice(start, end), inserted })
  const whole = valueAt(wanted, path.slice(0, depth))
  const key = path[depth]
  // An empty value has no spaces yet to part it from its key, or from a comment.
  const inPlace = [flow(whole), ` ${flow(whole)}`, `${flow(whole)} `].map(replace)
  if (key === undefined) return inPlace

  const eol = lineEnding(text)
  const item = typeof key === 'number' ? [valueAt(whole, [key])] : { [key]: valueAt(whole, [key]) }
  const lines = stringify(item, { lineWidth: 0 }).trimEnd().split('\n')
  const indent = ' '.repeat(node?.srcToken && 'indent' in node.srcToken ? node.srcToken.indent : 0)
  const block = lines.map(line => indent + line).join(eol)
  const addLines = (at: number): Splice => ({
    at,
    removed: '',
    inserted: /(^\uFEFF?|\n)$/.test(text.slice(0, at)) ? block + eol : eol + block,
  })
  const atTheEnd = depth === 0 ? [addLines(text.length)] : []

  if (!isCollection(node) || node.items.length === 0) {
    const asBlock = depth === 0 ? [replace(block)] : []
    return [...atTheEnd, ...asBlock, ...inPlace]
  }
  if (!node.flow) return [...atTheEnd, addLines(endOfLine(text, end))]
  // JSON, because a file in flow style may be kept as JSON.
  const json = JSON.stringify(item).slice(1, -1)
  if (!isSeq(node)) return [{ at: start + 1, removed: '', inserted: `${json}, ` }]
  return [`, ${json}`, json].map(inserted => ({ at: end - 1, removed: '', inserted }))
}

const endOfLine = (text: string, end: number): number => text.indexOf('\n', end - 1) + 1 || text.length

const flow = (value: unknown): string => stringify(value, { collectionStyle: 'flow', lineWidth: 0 }).trimEnd()

/** Removes the value at `path`, and each collection that this empties. */
export function withoutValue(text: string, path: Path): string {
  const document = parseDocument(text)
  const holder = (depth: number) => document.getIn(path.slice(0, depth)) as YAMLMap<Node, Node> | YAMLSeq<Node>
  const depth = Math.max(
    0,
    path.findLastIndex((_, index) => isCollection(holder(index)) && holder(index).items.length > 1),
  )
  const owner = holder(depth)
  const value = owner.get(path[depth], true)
  const first = isSeq(owner) ? value : owner.items.find(pair => pair.value === value)?.key
  const cut = withoutLines(text, first?.range?.[0] ?? 0, value?.range?.[1] ?? 0)

  owner.delete(path[depth])
  const printed = document.toString({ lineWidth: 0 }).replace(/\r?\n/g, lineEnding(text))
  // DSH takes a file with nothing in it for an empty map, but not for an empty list.
  const wanted = owner.items.length === 0 && !isSeq(owner) ? null : readYaml(printed)
  return meansTheSame(cut, wanted) ? cut : printed
}

/** Without the lines that the range touches, except those that are comments. */
function withoutLines(text: string, start: number, end: number): string {
  const from = Math.max(text.lastIndexOf('\n', start), text.lastIndexOf('\uFEFF', start)) + 1
  const to = endOfLine(text, end)
  const comments = text.slice(from, to).match(/^[ \t]*#.*\r?\n/gm) ?? []
  return text.slice(0, from) + comments.join('') + text.slice(to)
}

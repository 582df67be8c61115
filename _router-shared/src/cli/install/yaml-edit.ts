// Edits one value of a YAML text by a splice, where printing the document again would restyle the whole file.
import { isDeepStrictEqual } from 'node:util'
import { type Document, isCollection, isNode, isSeq, type Node, parseDocument, stringify } from 'yaml'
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
  if (key === undefined) return [replace(flow(whole)), replace(` ${flow(whole)}`), replace(` ${flow(whole)} `)]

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
    return [...atTheEnd, ...asBlock, replace(flow(whole)), replace(` ${flow(whole)}`), replace(` ${flow(whole)} `)]
  }
  if (!node.flow) return [...atTheEnd, addLines(text.indexOf('\n', end - 1) + 1 || text.length)]
  // JSON, because a file in flow style may be kept as JSON.
  const json = JSON.stringify(item).slice(1, -1)
  if (!isSeq(node)) return [{ at: start + 1, removed: '', inserted: `${json}, ` }]
  return [`, ${json}`, json].map(inserted => ({ at: end - 1, removed: '', inserted }))
}

const flow = (value: unknown): string => stringify(value, { collectionStyle: 'flow', lineWidth: 0 }).trimEnd()

/** Removes the value at `path`, and each collection that this empties. It may restyle the file; comments stay. */
export function withoutValue(text: string, path: Path): string {
  const document = parseDocument(text)
  for (let depth = path.length; depth > 0; depth--) {
    document.deleteIn(path.slice(0, depth))
    const parent = document.getIn(path.slice(0, depth - 1))
    if (!isCollection(parent) || parent.items.length > 0) break
  }
  const bom = text.startsWith('\uFEFF') ? '\uFEFF' : ''
  return bom + document.toString({ lineWidth: 0 }).replace(/\r?\n/g, lineEnding(text))
}

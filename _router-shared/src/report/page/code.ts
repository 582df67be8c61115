// Source files and diffs, with line numbers, syntax colours and the changed words marked.
import { extname } from 'node:path'
import { parse } from 'diff2html'
import { diffHighlight, filenameDiff } from 'diff2html/lib/render-utils.js'
import type { DiffBlock, DiffFile, DiffLine } from 'diff2html/lib/types.js'
import hljs from 'highlight.js/lib/common'
import type { View } from '../view.ts'
import { details, escapeHtml, tag } from './markup.ts'

/** Colouring more than this would hold up the host. */
const MOST_COLOURED_CHARACTERS = 200_000
const LONGEST_COLOURED_LINE = 1000
/** A line of which more than this share changed was rewritten, and marks would not help. */
const MOST_MARKED_SHARE = 0.5

/** A tag, or one character of escaped text. */
const PIECE = /<[^>]*>|&[^;]*;|./gsu

/** Characters that hide or reorder code are named, not dropped: a reviewer must see that they are there. */
const visible = (text: string): string =>
  text
    .replaceAll('\r\n', '\n')
    .replace(
      /[^\P{Cc}\n\t]|[\u202a-\u202e\u2028\u2029\u2066-\u2069\ufeff]/gu,
      hidden => `‹U+${hidden.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}›`,
    )

/** As HTML. A comment or a string may span lines, so each line opens again what the one before left open. */
function coloured(lines: string[], path?: string): string[] {
  const language = extname(path ?? '').slice(1)
  if (!hljs.getLanguage(language) || lines.some(line => line.length > LONGEST_COLOURED_LINE))
    return lines.map(escapeHtml)
  const open: string[] = []
  const { value } = hljs.highlight(lines.join('\n'), { language, ignoreIllegals: true })
  return value.split('\n').map(line => {
    const reopened = open.join('')
    for (const [span] of line.matchAll(/<[^>]*>/g)) span === '</span>' ? open.pop() : open.push(span)
    return reopened + line + '</span>'.repeat(open.length)
  })
}

/** For each character of a line from diff2html, whether it has changed, which that shows with a tag. */
function changesIn(compared: string): boolean[] {
  let isInside = false
  return (compared.match(PIECE) ?? []).flatMap(piece => {
    if (!piece.startsWith('<')) return [isInside]
    isInside = !piece.startsWith('</')
    return []
  })
}

function marked(html: string, changes: boolean[]): string {
  let at = 0
  return html
    .replace(PIECE, piece => (!piece.startsWith('<') && changes[at++] ? `<mark>${piece}</mark>` : piece))
    .replaceAll('</mark><mark>', '')
}

/** Each removed line with the added line that took its place. */
function replacements(lines: DiffLine[]): [DiffLine, DiffLine][] {
  const signs = lines.map(line => line.content.charAt(0)).join('')
  return [...signs.matchAll(/(-+)(\+*)/g)].flatMap(({ index, 1: removed = '', 2: added = '' }) =>
    lines
      .slice(index, index + Math.min(removed.length, added.length))
      .map((line, offset): [DiffLine, DiffLine] => [line, lines[index + removed.length + offset] as DiffLine]),
  )
}

const row = (numbers: (number | undefined)[], html: string, className?: string): string =>
  tag('div', numbers.map(number => tag('i', `${number ?? ''}`)).join('') + tag('code', html), className)

/** Without `path` there are neither colours nor marks. */
function hunkRows({ header, lines }: DiffBlock, { say }: View, path?: string): string {
  const html = new Map<DiffLine, string>()
  for (const otherSide of ['insert', 'delete']) {
    const side = lines.filter(line => line.type !== otherSide)
    const texts = side.map(line => line.content.slice(1))
    for (const [index, text] of coloured(texts, path).entries()) html.set(side[index] as DiffLine, text)
  }
  for (const [before, after] of path ? replacements(lines) : []) {
    const { oldLine, newLine } = diffHighlight(before.content, after.content, false)
    const [removed, added] = [changesIn(oldLine.content), changesIn(newLine.content)]
    const both = [...removed, ...added]
    if (both.filter(Boolean).length > MOST_MARKED_SHARE * both.length) continue
    html.set(before, marked(html.get(before) ?? '', removed))
    html.set(after, marked(html.get(after) ?? '', added))
  }
  const remark = (text: string): string => tag('div', escapeHtml(text), 'hunk')
  const rows = lines.map(
    line =>
      row([line.oldNumber, line.newNumber], html.get(line) ?? '', line.type) +
      (line.noNewline ? remark(say('diff.noNewline')) : ''),
  )
  return remark(header) + rows.join('')
}

function fileHtml(file: DiffFile, view: View, isColoured: boolean): string {
  const { isNew, isDeleted, isBinary, oldName, newName, oldMode, newMode, addedLines, deletedLines } = file
  const notes = [
    isNew && view.say('diff.added'),
    isDeleted && view.say('diff.deleted'),
    isBinary && view.say('diff.binary'),
    newMode && `${oldMode} → ${newMode}`,
  ]
  const title =
    tag('b', escapeHtml(filenameDiff(file))) +
    notes.map(note => (note ? tag('span', escapeHtml(note), 'badge plain') : '')).join('') +
    tag('small', tag('ins', `+${addedLines}`) + tag('del', `−${deletedLines}`), 'counts')
  const path = isColoured ? (isDeleted ? oldName : newName) : undefined
  const hunks = isBinary ? [] : file.blocks.map(hunk => hunkRows(hunk, view, path))
  return details(title, tag('div', hunks.join(''), 'lines'), { class: 'file', open: true })
}

export function diffHtml(patch: string, view: View): string {
  const text = visible(patch)
  const files = parse(text).map(file => fileHtml(file, view, text.length <= MOST_COLOURED_CHARACTERS))
  return tag('div', files.join('') || tag('pre', escapeHtml(text)), 'diff')
}

export function sourceHtml(source: string, path: string): string {
  const lines = coloured(visible(source).trimEnd().split('\n'), path)
  return tag('div', tag('div', lines.map((html, index) => row([index + 1], html)).join(''), 'lines'), 'file')
}

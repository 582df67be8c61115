// The tool with which a worker reads a page or a PDF, in pieces that fit its context.
import { Type } from '@sinclair/typebox'
import { argumentParser } from '../../schema.ts'
import { closed, text } from '../../shape.ts'
import { oneLine } from '../../text.ts'
import type { EngineTool } from '../workers/workers.ts'
import type { Pages, StoredPage } from './pages.ts'
import type { PageLink } from './readable.ts'
import { rankByWords } from './relevance.ts'

/** Up to 600 characters, ending at a line's end if it can, else at a space. */
const PIECE = /.{1,600}(?:\n|$)|.{1,600}\s|.{1,600}/gsu
const PIECES_IN_A_PART = 16
const PIECES_FOUND = 9
const GAP_FILLED = 2
const LINKS_SHOWN = { inPart: 15, found: 5 }
const LONGEST_LINK = 300

const Arguments = closed({
  url: text(),
  find: Type.Optional(Type.String({ maxLength: 200, description: 'Words. Gives only the best passages and links' })),
  part: Type.Optional(Type.Integer({ minimum: 1 })),
})
const parseArguments = argumentParser(Arguments)

export const readPageTool = (pages: Pages): EngineTool => ({
  name: 'read_page',
  description: 'Read a web page or PDF whose address is in the task, a search result or a page that was read.',
  parameters: Arguments,
  async run(args) {
    const { url, find, part } = parseArguments(args)
    const page = await pages.read(url).catch((error: Error) => {
      throw new Error(`Cannot read ${oneLine(url, 200)}: ${oneLine(error.message, 300).replace(/\.$/, '')}.`)
    })
    return { text: excerptOf(page, find?.trim(), part), endsTurn: false }
  },
})

function excerptOf(page: StoredPage, find?: string, part?: number): string {
  const pieces = page.text.match(PIECE) ?? []
  const parts = Math.ceil(pieces.length / PIECES_IN_A_PART)
  const head = [page.title, page.url, page.date && `dated ${page.date}`, `fetched ${page.fetched}`]
  const withLinks = (body: string[], links: PageLink[], most: number): string =>
    [head.filter(Boolean).join(' | '), ...body, ...linkList(links, most)].join('\n\n')

  if (find && !part) {
    const ranked = rankByWords(
      page.links.map(({ text, url }) => `${text} ${new URL(url).pathname}`),
      find,
    )
    const links = ranked.flatMap(index => page.links[index] ?? [])
    if (pieces.length <= PIECES_FOUND) return withLinks([page.text], links, LINKS_SHOWN.found)
    const passages = bestPassages(pieces, find).map(
      ({ start, end }) =>
        `[… in part ${Math.floor(start / PIECES_IN_A_PART) + 1} of ${parts}]\n${pieces.slice(start, end).join('').trim()}`,
    )
    return withLinks(passages.length > 0 ? passages : ['None of these words is in it.'], links, LINKS_SHOWN.found)
  }
  const number = part ?? 1
  if (number > parts) throw new Error(`${page.url} ends with part ${parts}.`)
  const shown = pieces.slice((number - 1) * PIECES_IN_A_PART, number * PIECES_IN_A_PART).join('')
  const links = page.links.filter(link => link.text.length > 2 && shown.includes(link.text))
  return withLinks([parts > 1 ? `[part ${number} of ${parts}]\n${shown.trim()}` : shown], links, LINKS_SHOWN.inPart)
}

/** As ranges of pieces, in reading order. Those that lie close are joined. */
function bestPassages(pieces: string[], find: string): { start: number; end: number }[] {
  // Two pieces at a time, so that words on both sides of a cut are found together.
  const passages = pieces.map((piece, index) => piece + (pieces[index + 1] ?? ''))
  const chosen = new Set<number>()
  for (const start of rankByWords(passages, find)) {
    if (chosen.size <= PIECES_FOUND - 2) chosen.add(start).add(start + 1)
  }
  const ranges: { start: number; end: number }[] = []
  for (const index of [...chosen].sort((a, b) => a - b)) {
    const last = ranges.at(-1)
    if (last && index - last.end <= GAP_FILLED) last.end = index + 1
    else ranges.push({ start: index, end: index + 1 })
  }
  return ranges
}

function linkList(links: PageLink[], most: number): string[] {
  const distinct = new Map<string, string>()
  for (const { text, url } of links) if (url.length <= LONGEST_LINK && !distinct.has(url)) distinct.set(url, text)
  const lines = [...distinct].slice(0, most).map(([url, text]) => `${text} <${url}>`.trim())
  const title = distinct.size > most ? `Links (${most} of ${distinct.size}; \`find\` picks others):` : 'Links:'
  return lines.length > 0 ? [[title, ...lines].join('\n')] : []
}

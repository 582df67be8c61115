// A PDF as text, page by page.
import { getDocumentProxy, getMeta } from 'unpdf'
import { packagePath } from '../../../package-path.ts'
import { addressOf } from '../addresses.ts'
import type { ReadableText } from '../readable.ts'

/** In a table of contents, where it would cost more tokens than the words. */
const DOT_LEADER = /(?: ?\.){8,}/g

export async function readPdf(bytes: Uint8Array, mostPages: number): Promise<ReadableText> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), {
    cMapUrl: `${packagePath('_router-shared', 'dist', 'cmaps')}/`,
    cMapPacked: true,
  })
  if (pdf.numPages > mostPages) throw new Error(`it has ${pdf.numPages} pages, and the limit is ${mostPages}`)
  const { info } = await getMeta(pdf)
  const pages: string[] = []
  const links: string[] = []
  // One at a time: all at once, a book's pages take several times the memory.
  for (let number = 1; number <= pdf.numPages; number++) {
    const page = await pdf.getPage(number)
    const { items } = await page.getTextContent()
    pages.push(items.map(item => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join(''))
    for (const { url } of await page.getAnnotations()) if (url) links.push(url)
    page.cleanup()
  }
  return {
    title: `${info.Title || (pages[0]?.trim().split('\n')[0] ?? '')}`,
    date: /^D:(\d{4})(\d\d)(\d\d)/.exec(info.CreationDate)?.slice(1).join('-'),
    pages: pdf.numPages,
    text: rejoined(
      pages
        .map((page, index) => (page.trim() ? `[page ${index + 1}]\n${page.replace(DOT_LEADER, ' …')}\n\n` : ''))
        .join(''),
    ),
    links: links.flatMap(link => addressOf(link) ?? []).map(url => ({ text: '', url })),
  }
}

/** Joins a word that was split at a line's end, if the document has it whole elsewhere: "read-only" keeps its hyphen. */
function rejoined(text: string): string {
  const words = new Set(text.toLowerCase().match(/\p{L}+/gu))
  return text.replace(/(?<!\p{L})(\p{L}+)-\n(\p{Ll}+)/gu, (split, head, tail) =>
    words.has(`${head}${tail}`.toLowerCase()) ? `${head}${tail}` : split,
  )
}

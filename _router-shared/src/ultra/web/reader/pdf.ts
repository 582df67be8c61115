// A PDF as text, page by page.
import { extractLinks, extractText, getDocumentProxy, getMeta } from 'unpdf'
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
  const { text: pages } = await extractText(pdf)
  const { links } = await extractLinks(pdf)
  return {
    title: `${info.Title ?? ''}`,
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

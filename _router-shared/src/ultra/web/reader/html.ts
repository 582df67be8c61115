// A web page as text. Addresses are kept apart from it, so that they cost no tokens and break no quotation.
import { compile } from 'html-to-text'
import { DomUtils, parseDocument } from 'htmlparser2'
import { addressOf } from '../addresses.ts'
import type { ReadableText } from '../readable.ts'

const LEFT_OUT = ['title', 'nav', '[role=navigation]', 'img', 'svg', 'select', 'button', 'template', 'hr']
const LINES = ['tr', 'dt', 'dd', 'blockquote', 'figcaption', 'summary']
const DATE_NAMES = /^(article:published_time|citation_(publication_)?date|(dc\.|dcterms\.)?date|datePublished)$/i

const textOf = compile({
  wordwrap: false,
  // Pages with stray markup have text outside their body.
  baseElements: { selectors: [] },
  limits: { maxInputLength: Number.POSITIVE_INFINITY },
  selectors: [
    ...LEFT_OUT.map(selector => ({ selector, format: 'skip' })),
    ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map(selector => ({ selector, options: { uppercase: false } })),
    ...LINES.map(selector => ({ selector, format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } })),
    ...['td', 'th'].map(selector => ({ selector, format: 'inlineSurround', options: { suffix: ' | ' } })),
    // Or 2<sup>31</sup> would read as 231.
    { selector: 'sup', format: 'inlineSurround', options: { prefix: '^' } },
    { selector: 'a', format: 'inline' },
  ],
})

export function readHtml(html: string, url: string): ReadableText {
  const document = parseDocument(html)
  const all = (name: string) => DomUtils.getElementsByTagName(name, document)
  const base = addressOf(all('base')[0]?.attribs.href ?? '', url) ?? url
  const dated = all('meta').find(({ attribs }) =>
    DATE_NAMES.test(attribs.property ?? attribs.name ?? attribs.itemprop ?? ''),
  )
  return {
    title: DomUtils.textContent(all('title').slice(0, 1)),
    date: dated?.attribs.content?.match(/\d{4}([-/]\d\d){0,2}/)?.[0],
    text: textOf(html),
    links: all('a').flatMap(link => {
      const target = link.attribs.href && addressOf(link.attribs.href, base)
      return target && target !== url ? { text: DomUtils.textContent(link), url: target } : []
    }),
  }
}

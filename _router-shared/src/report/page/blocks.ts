// A document's blocks as HTML.
import { setImmediate as breathe } from 'node:timers/promises'
import { printable } from '../../text.ts'
import type { Block, Entry, Inline, Lineage, Section, Source, Table, Tile } from '../document.ts'
import type { View } from '../view.ts'
import { attachmentHtml } from './attachments.ts'
import { figureHtml } from './charts.ts'
import { details, escapeHtml, prose, tag } from './markup.ts'
import { passageOf, wholeTextAddress } from './quotation.ts'

/** What the live page fetches only when a reader opens it, by name. */
export type LazyParts = Map<string, () => Promise<string>>

export interface Canvas {
  view: View
  /** The run folder. */
  dir: string
  /** Applied to every text before it is escaped. */
  conceal(text: string): string
  /** Without it, everything is drawn in place. */
  parts?: LazyParts
}

export function blockWriter({ view, dir, conceal, parts }: Canvas) {
  const clean = (typed: string): string => printable(conceal(typed))
  const text = (typed: string): string => escapeHtml(clean(typed))
  const bar = (share: number): string =>
    tag('span', tag('i', '', { style: `width:${(Math.min(1, share) * 100).toFixed(1)}%` }), 'bar')

  function inline(part: Inline): string {
    if (Array.isArray(part)) return part.map(inline).join('')
    if (typeof part === 'string') return text(part)
    switch (part.type) {
      case 'code':
      case 'strong':
        return tag(part.type, text(part.text))
      case 'faint':
        return tag('span', text(part.text), 'faint')
      case 'badge':
        return tag('span', text(part.text), `badge ${part.tone}`)
      case 'link':
        return tag('a', text(part.text), { href: part.href })
      case 'jump':
        return tag('a', text(part.text), { class: 'jump', href: `#in-${part.anchor}` })
      case 'cite':
        return tag('a', text(part.text), { class: 'cite', href: `#source-${part.source}` })
      case 'meter':
        return tag('span', bar(part.share) + text(part.text), 'meter')
    }
  }

  function table({ head, rows, numbersFrom = head.length }: Table): string {
    const row = (cells: Inline[], name: string): string =>
      tag('tr', cells.map((cell, column) => tag(name, inline(cell), column < numbersFrom ? {} : 'number')).join(''))
    const body = rows.map(cells => row(cells, 'td')).join('')
    return tag('div', tag('table', tag('thead', row(head, 'th')) + body), 'scroll')
  }

  const tile = ({ label, value, note, share }: Tile): string =>
    tag(
      'div',
      tag('span', text(label)) +
        tag('b', text(value)) +
        (share === undefined ? '' : bar(share)) +
        tag('small', text(note)),
    )

  const lineage = (line: Lineage): string =>
    tag(
      'ol',
      line
        .map(({ label, tone, branches }) => tag('li', tag('p', inline(label)) + branches.map(lineage).join(''), tone))
        .join(''),
    )

  /** A citation leads to the marked quotation, which opens the passage around it. */
  function source({ number, claim, quote, place, stored }: Source): string {
    const id = `source-${number}`
    const said = text(claim) + tag('blockquote', text(quote)) + tag('small', inline(place))
    const passage = stored && passageOf(dir, stored)
    if (!passage) return tag('li', said, { id })
    const around = tag('pre', text(passage.before) + tag('mark', text(passage.quote), { id }) + text(passage.after))
    const link = tag('a', text(stored.file), { href: wholeTextAddress(stored.file, passage) })
    const whole = tag('p', `${text(view.say('source.whole'))} ${link}`, 'note')
    return tag('li', said + details(text(view.say('source.open')), around + whole))
  }

  /** The inside of something closed. A link to it opens what lies around it. */
  async function inside(name: string, draw: () => Promise<string>, isGrowing = false): Promise<string> {
    if (!parts) return tag('div', await draw(), { id: `in-${name}` })
    parts.set(name, draw)
    return tag('div', '', { id: `in-${name}`, 'data-part': name, 'data-growing': isGrowing })
  }

  async function entry({ anchor, cells, blocks: blocksOf, isGrowing }: Entry): Promise<string> {
    if (!parts) await breathe()
    const summary = cells.map(cell => tag('span', inline(cell))).join('')
    return details(summary, await inside(anchor, () => blocks(blocksOf()), isGrowing), { class: 'entry', id: anchor })
  }

  async function block(each: Block): Promise<string> {
    switch (each.type) {
      case 'text':
        return tag('p', inline(each.text))
      case 'note':
        return tag('p', inline(each.text), 'note')
      case 'heading':
        return tag('h3', text(each.text))
      case 'verbatim':
        return tag('div', text(each.text), 'verbatim')
      case 'prose':
        return prose(clean(each.text))
      case 'list':
        return tag('ul', each.items.map(item => tag('li', inline(item))).join(''))
      case 'facts':
        return tag('dl', each.facts.map(([label, value]) => tag('dt', text(label)) + tag('dd', inline(value))).join(''))
      case 'tiles':
        return tag('div', each.tiles.map(tile).join(''), 'tiles')
      case 'steps': {
        const steps = each.steps.map((name, at) =>
          tag('li', text(name), at < each.at ? 'done' : at > each.at ? {} : 'current'),
        )
        return tag('ol', steps.join(''), 'steps')
      }
      case 'activity':
        return tag(
          'ul',
          each.items
            .map(([what, detail]) => tag('li', tag('span', inline(what)) + tag('small', text(detail))))
            .join(''),
          'activity',
        )
      case 'lineage':
        return tag('div', lineage(each.line), 'lineage')
      case 'table':
        return table(each)
      case 'sources':
        return tag('ol', each.sources.map(source).join(''), 'sources')
      case 'entries': {
        const names = each.head.slice(0, -1).map(name => tag('span', text(name)))
        return tag('div', tag('div', names.join(''), 'head') + (await inTurn(each.entries, entry)), 'entries')
      }
      case 'fold':
        return details(text(each.title), await inside(each.anchor, () => blocks(each.blocks())))
      case 'attachment': {
        const { attachment, open, note = '' } = each
        const draw = async (): Promise<string> => attachmentHtml(dir, attachment, view, conceal)
        if (attachment.as === 'transcript') return draw()
        const summary = text(attachment.title) + (note && tag('span', text(note), 'badge plain'))
        return details(summary, open ? await draw() : await inside(attachment.path, draw), { open })
      }
      case 'chart':
        return figureHtml(each.chart, each.caption, clean)
    }
  }

  const blocks = (all: Block[]): Promise<string> => inTurn(all, block)

  const section = async ({ title, blocks: all }: Section): Promise<string> =>
    tag('section', tag('h2', text(title)) + (await blocks(all)), { id: sectionId(title) })

  return { text, inline, blocks, sections: (all: Section[]): Promise<string> => inTurn(all, section) }
}

export const sectionId = (title: string): string => title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '-')

/** One after another, so that the host gets its turn between charts and between candidates. */
async function inTurn<Item>(items: Item[], draw: (item: Item) => Promise<string>): Promise<string> {
  let html = ''
  for (const item of items) html += await draw(item)
  return html
}

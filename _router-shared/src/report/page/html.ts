// A report as one HTML file that runs no script and loads nothing.
import { setImmediate as breathe } from 'node:timers/promises'
import MarkdownIt from 'markdown-it'
import { scaleFor } from '../../messages/numbers.ts'
import { oneLine, printable } from '../../text.ts'
import {
  type Attachment,
  type Block,
  type Inline,
  type LeaderboardEntry,
  type Report,
  type ScoreChart,
  TASK_SHOWN,
  type Table,
  type TimelineChart,
} from '../document.ts'
import type { View } from '../view.ts'
import { excerptOf } from './attachments.ts'
import { scoreChart, timelineChart } from './charts.ts'
import style from './style.css'

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
/** Text in an SVG shrinks with it, so each chart is drawn once for a desktop and once for a phone. */
const WIDTHS = { wide: 840, narrow: 350 }

// Images would be fetched, and entities and link definitions would not show as typed.
const markdown = new MarkdownIt({ html: false }).disable(['image', 'entity', 'reference'])
markdown.validateLink = url => /^https?:\/\//i.test(url)
const { escapeHtml } = markdown.utils

const tag = (name: string, content: string, className?: string): string =>
  `<${name}${className ? ` class="${className}"` : ''}>${content}</${name}>`

const bytes = (count: number): string => scaleFor(count, 'B').show(count, 2)

function diffClass(line: string): string | undefined {
  if (/^(?:diff |index |--- |\+\+\+ |@@)/.test(line)) return 'faint'
  return { '+': 'added', '-': 'removed' }[line.charAt(0)]
}

/** `conceal` is applied to every text before it is escaped. Files of the run are read from `dir`. */
export async function htmlOf(
  report: Report,
  { state, say }: View,
  dir: string,
  conceal: (text: string) => string,
): Promise<string> {
  const clean = (text: string): string => printable(conceal(text))
  const text = (typed: string): string => escapeHtml(clean(typed))
  const prose = (typed: string): string => tag('div', markdown.render(clean(typed)), 'prose')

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
        return `<a href="${escapeHtml(part.href)}">${text(part.text)}</a>`
      case 'cite':
        return `<a class="cite" href="#source-${part.source}">${text(part.text)}</a>`
      case 'meter':
        return tag(
          'span',
          `<span><i style="width:${(part.share * 100).toFixed(1)}%"></i></span>${text(part.text)}`,
          'meter',
        )
    }
  }

  function table({ head, rows, numbersFrom = head.length }: Table): string {
    const row = (cells: Inline[], name: string): string =>
      tag(
        'tr',
        cells.map((cell, column) => tag(name, inline(cell), column < numbersFrom ? undefined : 'number')).join(''),
      )
    return tag(
      'div',
      tag('table', tag('thead', row(head, 'th')) + rows.map(cells => row(cells, 'td')).join('')),
      'scroll',
    )
  }

  function attached(attachment: Attachment): string {
    const excerpt = excerptOf(dir, attachment)
    const path = tag('code', text(attachment.path))
    if (!excerpt) return tag('p', `${text(say('missing'))} ${path}`, 'note')
    const { shownBytes, bytes: all } = excerpt
    const note =
      shownBytes < all ? tag('p', `${text(say('clipped', bytes(shownBytes), bytes(all)))} ${path}`, 'note') : ''
    if (attachment.as === 'prose') return prose(excerpt.text) + note
    if (attachment.as === 'log') return note + tag('pre', text(excerpt.text))
    const lines = clean(excerpt.text).trimEnd().split('\n')
    const marked = lines.map(line =>
      diffClass(line) ? tag('span', escapeHtml(line), diffClass(line)) : escapeHtml(line),
    )
    return tag('pre', marked.join('\n'), 'diff') + note
  }

  async function entry({ id, title, round, score, fate, inside }: LeaderboardEntry): Promise<string> {
    const cells = [`${id}`, title, round, score, fate].map(cell => tag('span', inline(cell))).join('')
    return `<details class="entry" id="candidate-${id}">${tag('summary', cells)}${tag('div', await blocks(inside))}</details>`
  }

  async function figure(chart: ScoreChart | TimelineChart, caption: string): Promise<string> {
    let drawings = ''
    for (const [name, width] of Object.entries(WIDTHS)) {
      await breathe()
      drawings += tag(
        'div',
        chart.type === 'scores' ? scoreChart(chart, width, clean) : timelineChart(chart, width, clean),
        name,
      )
    }
    const key = (name: string, shown: unknown, label: string): string =>
      shown ? tag('span', text(label), `key ${name}`) : ''
    const legend =
      chart.type === 'timeline'
        ? key(
            'failed',
            chart.bars.some(bar => bar.failed),
            chart.names.failed,
          )
        : tag('strong', text(chart.label)) +
          key('kept', chart.kept.length, chart.names.kept) +
          key(
            'rejected',
            chart.rejected.some(point => point.y !== undefined),
            chart.names.rejected,
          ) +
          key(
            'unscored',
            chart.rejected.some(point => point.y === undefined),
            chart.names.unscored,
          ) +
          key('goal', chart.goal !== undefined, chart.names.goal) +
          key('verified', chart.verified, chart.names.verified)
    return tag('figure', tag('div', legend, 'legend') + drawings + tag('figcaption', text(caption), 'note'))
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
        return prose(each.text)
      case 'list':
        return tag('ul', each.items.map(item => tag('li', inline(item))).join(''))
      case 'facts':
        return tag('dl', each.facts.map(([label, value]) => tag('dt', text(label)) + tag('dd', inline(value))).join(''))
      case 'tiles': {
        const tiles = each.tiles.map(
          ({ label, value, note }) => tag('span', text(label)) + tag('b', text(value)) + tag('small', text(note)),
        )
        return tag('div', tiles.map(tile => tag('div', tile)).join(''), 'tiles')
      }
      case 'table':
        return table(each)
      case 'sources': {
        const items = each.sources.map(
          ({ number, claim, quote, place }) =>
            `<li id="source-${number}">${text(claim)}${tag('blockquote', text(quote))}${tag('small', inline(place))}</li>`,
        )
        return tag('ol', items.join(''), 'sources')
      }
      case 'entries': {
        let rows = tag(
          'div',
          each.head
            .slice(0, -1)
            .map(name => tag('span', text(name)))
            .join(''),
          'head',
        )
        for (const one of each.entries) {
          await breathe()
          rows += await entry(one)
        }
        return tag('div', rows, 'entries')
      }
      case 'fold':
        return tag('details', tag('summary', text(each.title)) + (await blocks(each.blocks)))
      case 'attachment': {
        const summary = tag('summary', text(each.attachment.title))
        return `<details${each.open ? ' open' : ''}>${summary}${attached(each.attachment)}</details>`
      }
      case 'chart':
        return figure(each.chart, each.caption)
    }
  }

  // One after another, so that the host gets its turn between charts and between candidates.
  async function blocks(all: Block[]): Promise<string> {
    let html = ''
    for (const each of all) html += await block(each)
    return html
  }

  const { title, task, verdict, sections, footer } = report
  let body = ''
  for (const section of sections)
    body += tag('section', tag('h2', text(section.title)) + (await blocks(section.blocks)))
  return `<!doctype html>
<html lang="${state.language === 'zh' ? 'zh-Hans' : 'en'}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${text(`${verdict.status} · ${verdict.headline}`)}</title>
<style>${style}</style>
</head>
<body>
<header class="${verdict.tone}">
<p class="eyebrow">${tag('span', text(verdict.status), `badge ${verdict.tone}`)}${tag('span', text(title))}</p>
<h1>${text(verdict.headline)}</h1>
<p class="task">${escapeHtml(oneLine(conceal(task), TASK_SHOWN))}</p>
${await block({ type: 'facts', facts: verdict.facts })}
</header>
<main>${body}</main>
<footer>${text(footer)}</footer>
</body>
</html>
`
}

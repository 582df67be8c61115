// A document as CommonMark. Whatever a user or a model wrote is escaped, so a viewer shows it as typed.
import { fenced, oneLine, printable, ticksAround } from '../text.ts'
import { type Block, type Inline, plain, type Report, type Section, TASK_SHOWN } from './document.ts'
import type { View } from './view.ts'

const ENTRIES_SHOWN = 100

/** No link can close. An opening bracket is left alone, since a chat takes `\[` for the start of a formula. */
const escaped = (text: string): string =>
  text.replace(/[\\`*<|~$]|(?<!\[\d+†?)\]|\](?=[(:])|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, '\\$&')

/** At the start of a line these would open a heading, a quotation or a list. */
const asLine = (text: string): string =>
  text
    .trim()
    .replace(/^[#>+=-]/, '\\$&')
    .replace(/^(\d+)([.)])(?=\s|$)/, '$1\\$2')

function codeSpan(text: string): string {
  const ticks = ticksAround(text, 1)
  return text && (ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `\`${text}\``)
}

/** Keeps a model's lists, emphasis and code, and nothing that could load, hide or restructure anything. */
function prose(text: string): string {
  const line = (typed: string): string => {
    const [, marker = '', hashes, rest = ''] = /^( {0,4}(?:[-*+]|\d+\.) )?\s*(#{1,6} )?(.*)$/.exec(typed) ?? []
    const parts = rest.split(/`([^`]+)`/)
    const body = parts.map((part, index) => (index % 2 ? codeSpan(part) : part.split('**').map(escaped).join('**')))
    // Two spans that touched would read as one run of backticks.
    const whole = asLine(body.map((part, index) => (part === '' && index > 0 ? ' ' : part)).join(''))
    return marker + (hashes && whole ? `\n**${whole}**\n` : whole)
  }
  return text
    .split(/^```[^`\n]*\n([\s\S]*?)^```[ \t]*$/m)
    .map((part, index) => (index % 2 ? fenced(part) : part.split('\n').map(line).join('\n').trim()))
    .filter(Boolean)
    .join('\n\n')
}

/** A section that only a page can show. */
const isDrawing = ({ blocks }: Pick<Section, 'blocks'>): boolean =>
  blocks.some(each => each.type === 'lineage' || (each.type === 'fold' && each.anchor === 'lineage'))

/** `conceal` is applied to every text before it is escaped. */
export function markdownWriter({ say }: View, conceal: (text: string) => string) {
  const clean = (text: string): string => printable(conceal(text))

  function inline(part: Inline, inTable = false): string {
    if (Array.isArray(part)) return part.map(each => inline(each, inTable)).join('')
    const text = clean(typeof part === 'string' ? part : part.text).replace(/\s+/g, ' ')
    if (typeof part === 'string' || text.trim() === '') return escaped(text)
    if (part.type === 'code') return inTable ? codeSpan(text).replaceAll('|', '\\|') : codeSpan(text)
    if (part.type === 'link') return `<${part.href.replace(/[<>|\s]/g, encodeURIComponent)}>`

    return part.type === 'strong' || part.type === 'badge' ? `**${escaped(text.trim())}**` : escaped(text)
  }

  const line = (part: Inline): string => asLine(inline(part))
  const bullets = (items: Inline[]): string => items.map(item => `- ${line(item)}`).join('\n')

  function grid(head: string[], rows: Inline[][], numbersFrom = head.length): string {
    const row = (cells: Inline[]): string => `| ${cells.map(cell => inline(cell, true).trim()).join(' | ')} |`
    const rule = `|${head.map((_, column) => (column < numbersFrom ? '---' : '--:')).join('|')}|`
    return [row(head), rule, ...rows.map(row)].join('\n')
  }

  function block(each: Block): string {
    switch (each.type) {
      case 'text':
      case 'note':
        return line(each.text)
      case 'heading':
        return `### ${line(each.text)}`
      case 'verbatim':
        return fenced(clean(each.text))
      case 'prose':
        return prose(clean(each.text))
      case 'list':
        return bullets(each.items)
      case 'facts':
        return each.facts.map(([label, value]) => `- **${inline(label)}**${say('colon')}${inline(value)}`).join('\n')
      case 'tiles':
        return block({
          type: 'facts',
          facts: each.tiles.map(tile => [tile.label, say('aside', tile.value, tile.note)]),
        })
      case 'table':
        return grid(each.head, each.rows, each.numbersFrom)
      case 'sources':
        return each.sources
          .map(
            ({ number, claim, quote, place }) =>
              `${number}. ${line([claim, ' — ', place])}\n${' '.repeat(`${number}`.length)}  > ${line(quote)}`,
          )
          .join('\n')
      case 'entries': {
        const shown = each.entries.slice(0, ENTRIES_SHOWN)
        const rows = shown.map(({ cells, reason }) => [...cells.map(plain), reason])
        const rest = each.entries.length - shown.length
        return grid(each.head, rows) + (rest > 0 ? `\n\n${say('more', rest)}${say('colon')}LEADERBOARD.ndjson` : '')
      }
      case 'fold':
        return blocks([{ type: 'heading', text: each.title }, ...each.blocks()])
      case 'attachment':
        return `[${inline(each.attachment.title)}](${each.attachment.path})`
      case 'steps':
      case 'activity':
      case 'lineage':
        return ''
      case 'chart':
        return each.chart.type === 'scores' ? bullets(each.chart.line.map(point => point.tip)) : ''
    }
  }

  const blocks = (all: Block[]): string => all.map(block).filter(Boolean).join('\n\n')

  const page = (title: string, opening: Block[], sections: Section[]): string => {
    const body = sections
      .filter(each => !isDrawing(each))
      .map(each => `## ${line(each.title)}\n\n${blocks(each.blocks)}`)
    const parts = [`# ${line(title)}`, blocks(opening), ...body].filter(Boolean)
    return `${parts.join('\n\n')}\n`
  }

  function report({ title, task, verdict, sections, footer }: Report): string {
    const opening: Block[] = [
      { type: 'text', text: [title, say('colon'), oneLine(conceal(task), TASK_SHOWN)] },
      { type: 'facts', facts: [...verdict.facts, ...verdict.figures] },
    ]
    return `${page(`${verdict.status} · ${verdict.headline}`, opening, sections)}\n${line(footer)}\n`
  }

  return { line, blocks, page, report }
}

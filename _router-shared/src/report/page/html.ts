// A report as a page: report.html, which runs no script and loads nothing, and the live page.
import type { Language } from '../../messages/catalogue.ts'
import { oneLine } from '../../text.ts'
import { type Block, type Report, type ReportTop, TASK_SHOWN } from '../document.ts'
import { blockWriter, type Canvas, sectionId } from './blocks.ts'
import codeStyle from './code.css'
import lineageStyle from './lineage.css'
import { escapeHtml, tag } from './markup.ts'
import overviewStyle from './overview.css'
import style from './style.css'

export const PAGE_POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"

/** The live page draws its top more often than the rest, since that takes next to no time. */
export interface PageParts {
  title: string
  top: string
  main: string
}

export async function topOf(overview: ReportTop, canvas: Canvas): Promise<Omit<PageParts, 'main'>> {
  const { text, blocks, sections } = blockWriter(canvas)
  const { title, task, verdict, gauges, now } = overview
  const { tone, status, headline, facts } = verdict
  const said: Block[] = facts.length > 0 ? [{ type: 'facts', facts }] : []
  const header =
    tag('p', tag('span', text(status), `badge ${tone}`) + tag('span', text(title)), 'eyebrow') +
    tag('h1', text(headline)) +
    tag('p', escapeHtml(oneLine(canvas.conceal(task), TASK_SHOWN)), 'task') +
    // While a run goes, its gauges are the news.
    (await blocks(now ? [...gauges, ...said] : [...said, ...gauges]))
  return {
    title: oneLine(canvas.conceal(`${status} · ${headline}`)),
    top: tag('div', tag('header', header, tone) + (await sections(now ? [now] : [])), { id: 'top' }),
  }
}

export async function mainOf({ sections, footer }: Report, canvas: Canvas): Promise<string> {
  const write = blockWriter(canvas)
  const links = sections.map(({ title }) => tag('a', write.text(title), { href: `#${sectionId(title)}` }))
  const content = tag('nav', links.join('')) + (await write.sections(sections)) + tag('footer', write.text(footer))
  return tag('main', content, { id: 'main' })
}

/** `more` is HTML for the end of the body. */
export const pageIn = (language: Language, { title, top, main }: PageParts, policy = PAGE_POLICY, more = ''): string =>
  `<!doctype html>
<html lang="${language === 'zh' ? 'zh-Hans' : 'en'}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${escapeHtml(title)}</title>
<style>${style}${overviewStyle}${lineageStyle}${codeStyle}</style>
</head>
<body>
${top}
${main}
${more}
</body>
</html>
`

export const pageOf = (parts: PageParts, { view }: Canvas, policy?: string, more?: string): string =>
  pageIn(view.state.language, parts, policy, more)

export const htmlOf = async (report: Report, canvas: Canvas): Promise<string> =>
  pageOf({ ...(await topOf(report, canvas)), main: await mainOf(report, canvas) }, canvas)

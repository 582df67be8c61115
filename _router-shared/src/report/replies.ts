// The replies in a chat that hold a link to a run's page. Only a reply is drawn as Markdown, with links that open.
import { code } from './document.ts'
import { markdownWriter } from './markdown.ts'
import { isGoing } from './sections/now.ts'
import { summaryOf } from './text.ts'
import type { View } from './view.ts'

const writerFor = (view: View) => markdownWriter(view, text => text)

export function linkReply(view: View, url: string): string {
  const { say, rich } = view
  const link = `**[${say(isGoing(view) ? 'page.open' : 'page.openEnded')}](${url})**`
  const lasts = writerFor(view).line(rich('page.lasts', code('/ultra open')))
  return (isGoing(view) ? say('page.invite', link) + say('space') : `${link} · `) + lasts
}

export function closingReply(view: View, url?: string): string {
  const { say, state } = view
  const { line, blocks } = writerFor(view)
  const { status, headline, paragraphs, facts } = summaryOf(view)
  const title = line(view.rich('aside', [status, ' · ', { type: 'strong', text: headline }], say('run', state.id)))
  const words = paragraphs.map(text => blocks([{ type: 'prose', text }]))
  // An answer ends with a list, which the facts would otherwise join.
  const rule = words.length > 1 ? ['---'] : []
  return [
    title,
    ...words,
    ...rule,
    blocks([{ type: 'facts', facts }]),
    ...(url && !view.gone ? [linkReply(view, url)] : []),
  ].join('\n\n')
}

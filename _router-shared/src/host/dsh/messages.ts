// Messages in the shape that a session's format accepts.
import { randomUUID } from 'node:crypto'
import type { ContentBlock, Message, Session, TextBlock } from './context.ts'

const PLUGIN = 'router-trio'
const SUMMARY_LIMIT = 120
/** From this format on, a plugin's name is part of the source's kind. */
const NAMED_SOURCES = 4

export const textBlocks = (text: string): TextBlock[] => [{ type: 'text', text }]

export const isText = (block: ContentBlock): block is TextBlock => block.type === 'text'

export const textOf = (blocks: readonly ContentBlock[]): string =>
  blocks
    .filter(isText)
    .map(block => block.text)
    .join('\n')

export const isFromUser = (message: Message): boolean => message.source.kind === 'user'

/** A message as a person would send it. */
export const userMessage = (text: string): Message => ({
  id: randomUUID(),
  role: 'user',
  content: textBlocks(text),
  source: { kind: 'user' },
})

/** A message from Router Trio. The model reads `text`; the UI shows `summary` and opens to the text. */
export function notice(session: Session, text: string, summary: string = text): Message {
  const sender =
    session.header.version >= NAMED_SOURCES ? { kind: `plugin:${PLUGIN}` } : { kind: 'plugin', plugin: PLUGIN }
  const shown = summary.length > SUMMARY_LIMIT ? `${summary.slice(0, SUMMARY_LIMIT - 1)}…` : summary
  return { ...userMessage(text), source: { ...sender, form: 'notice', summary: shown } }
}

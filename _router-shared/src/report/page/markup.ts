// The few ways in which text becomes HTML.
import MarkdownIt from 'markdown-it'

// Images would be fetched, and entities and link definitions would not show as typed.
const markdown = new MarkdownIt({ html: false }).disable(['image', 'entity', 'reference'])
markdown.validateLink = url => /^https?:\/\//i.test(url)

export const { escapeHtml } = markdown.utils

type TagAttributes = Record<string, string | boolean | undefined>

/** `content` is HTML. A string in place of the attributes is the class. */
export function tag(name: string, content: string, attributes: string | TagAttributes = {}): string {
  const written = Object.entries(typeof attributes === 'string' ? { class: attributes } : attributes).map(
    ([key, value]) => (!value ? '' : value === true ? ` ${key}` : ` ${key}="${escapeHtml(value)}"`),
  )
  return `<${name}${written.join('')}>${content}</${name}>`
}

export const details = (summary: string, content: string, attributes?: string | TagAttributes): string =>
  tag('details', tag('summary', summary) + content, attributes)

export const prose = (text: string): string => tag('div', markdown.render(text), 'prose')

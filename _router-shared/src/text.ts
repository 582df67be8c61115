// Shortens and quotes text that a user, a model or a program wrote.
import { stripVTControlCharacters } from 'node:util'

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')

/** More backticks than any run of them in the text. */
export function ticksAround(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0)
  return '`'.repeat(Math.max(least, longest + 1))
}

/** A block that its own content cannot close, so that nothing in it can pass for the text around it. */
export function fenced(text: string): string {
  const fence = ticksAround(text, 3)
  return `${fence}\n${text.trimEnd()}\n${fence}`
}

/** Without colours, cursor moves or marks that reorder text, which could make it read as something else. */
export const printable = (text: string): string =>
  stripVTControlCharacters(text)
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069\ufeff]/gu, '')

export function oneLine(text: string, maxLength = Number.POSITIVE_INFINITY): string {
  const line = printable(text).replace(/\s+/g, ' ').trim()
  return line.length > maxLength ? `${line.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…` : line
}

/** Keeps both ends of a long text. Errors and totals tend to come last, so the end gets more. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text
  const head = Math.floor(most / 4)
  const left = `[… ${text.length - most} characters left out …]`
  // Half of a surrogate pair would make a request invalid JSON for some servers.
  return `${text.slice(0, head)}\n${left}\n${text.slice(head - most)}`.toWellFormed()
}

export const bullets = (items: string[]): string => items.map(item => `- ${item}`).join('\n')

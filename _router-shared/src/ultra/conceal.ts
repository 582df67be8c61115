// Takes the user's held-out commands and paths out of text that a researcher could read.

import type { Brief } from '../config/brief.ts'
import { escapeRegExp } from '../text.ts'

export function concealing({ heldOut }: Brief, mark = '[held out]'): (text: string) => string {
  const literal = (secret: string): string => escapeRegExp(secret.trim()).replace(/\s+/g, '\\s+')
  const paths = (heldOut?.paths ?? []).map(path => path.replace(/^\.[\\/]|[\\/]$/g, ''))
  const secrets = [
    ...(heldOut?.commands ?? []).map(literal),
    // A folder called "data" must not take that word out of the task, so a bare name counts only before a slash.
    ...paths.filter(Boolean).map(path => (/[\\/.]/.test(path) ? literal(path) : `${literal(path)}(?=[\\\\/])`)),
  ]
  const longestFirst = secrets.filter(Boolean).sort((a, b) => b.length - a.length)
  if (longestFirst.length === 0) return text => text
  const pattern = new RegExp(`(?<!\\w)(?:${longestFirst.join('|')})(?:[\\\\/][\\w./\\\\-]*\\w)?(?!\\w)`, 'g')
  return text => text.replace(pattern, mark)
}

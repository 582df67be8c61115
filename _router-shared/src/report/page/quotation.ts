// A quotation within the stored text of its source.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { LRUCache } from 'lru-cache'
import type { StoredQuote } from '../../ultra/ledger/files.ts'

const CHARACTERS_AROUND = 600

interface Passage {
  before: string
  quote: string
  after: string
}

/** A source may have megabytes, and never changes. */
const passages = new LRUCache<string, Passage>({ max: 2000 })

export function passageOf(dir: string, { file, start, end }: StoredQuote): Passage | undefined {
  const path = join(dir, file)
  const key = `${start} ${end} ${path}`
  if (!passages.has(key) && existsSync(path)) {
    const text = readFileSync(path, 'utf8')
    const [from, to] = [Math.max(0, start - CHARACTERS_AROUND), end + CHARACTERS_AROUND]
    passages.set(key, {
      before: (from > 0 ? '…' : '') + text.slice(from, start),
      quote: text.slice(start, end),
      after: text.slice(end, to) + (to < text.length ? '…' : ''),
    })
  }
  return passages.get(key)
}

/** The whole text, with a fragment that makes a browser scroll to the quotation's first line. */
export function wholeTextAddress(file: string, { quote }: Passage): string {
  const [firstLine = ''] = quote.toWellFormed().split(/[\r\n]/)
  return `${file}#:~:text=${encodeURIComponent(firstLine.trim()).replaceAll('-', '%2D')}`
}

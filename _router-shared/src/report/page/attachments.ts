// Reads as much of a run's file as the page has room for.
import { closeSync, openSync, readSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Attachment } from '../document.ts'

export interface Excerpt {
  text: string
  shownBytes: number
  bytes: number
}

/** The start of a paper or diff, or the end of a log, in whole lines where it can be. Undefined if the file is gone. */
export function excerptOf(dir: string, { path, as, maxBytes }: Attachment): Excerpt | undefined {
  const bytes = statSync(join(dir, path), { throwIfNoEntry: false })?.size
  if (bytes === undefined) return undefined
  const buffer = Buffer.alloc(Math.min(bytes, maxBytes))
  const file = openSync(join(dir, path), 'r')
  try {
    readSync(file, buffer, { position: as === 'log' ? bytes - buffer.length : 0 })
  } finally {
    closeSync(file)
  }
  const text = buffer.toString()
  if (buffer.length === bytes) return { text, shownBytes: bytes, bytes }
  const lines = as === 'log' ? text.slice(text.indexOf('\n') + 1) : text.slice(0, text.lastIndexOf('\n') + 1)
  const shown = lines.length > text.length / 2 ? lines : text.replace(/^\ufffd+|\ufffd$/g, '')
  return { text: shown, shownBytes: Buffer.byteLength(shown), bytes }
}

// Reads as much of a run's file as the page has room for.
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import type { Attachment } from '../document.ts'

export interface Excerpt {
  text: string
  shownBytes: number
  bytes: number
}

/** The start of a paper or diff, or the end of a log, in whole lines where it can be. Undefined if the file is gone. */
export async function excerptOf(dir: string, { path, as, maxBytes }: Attachment): Promise<Excerpt | undefined> {
  const file = await open(join(dir, path)).catch(() => undefined)
  if (!file) return undefined
  try {
    const { size } = await file.stat()
    const length = Math.min(size, maxBytes)
    const { buffer } = await file.read(Buffer.alloc(length), 0, length, as === 'log' ? size - length : 0)
    const text = buffer.toString()
    if (length === size) return { text, shownBytes: size, bytes: size }
    const lines = as === 'log' ? text.slice(text.indexOf('\n') + 1) : text.slice(0, text.lastIndexOf('\n') + 1)
    const shown = lines.length > text.length / 2 ? lines : text.replace(/^\ufffd+|\ufffd$/g, '')
    return { text: shown, shownBytes: Buffer.byteLength(shown), bytes: size }
  } finally {
    await file.close()
  }
}

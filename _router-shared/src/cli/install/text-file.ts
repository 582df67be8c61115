// Reads and writes a user's text file so that every byte we do not edit stays as it was.
import { isUtf8 } from 'node:buffer'
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import writeFileAtomic from 'write-file-atomic'

export interface TextFile {
  path: string
  exists: boolean
  text: string
  /** Latin-1 carries the bytes of any other encoding, such as GBK, through unchanged. */
  encoding: 'utf8' | 'latin1'
}

export function readTextFile(path: string): TextFile {
  const exists = existsSync(path)
  const bytes = exists ? readFileSync(path) : Buffer.alloc(0)
  if (bytes.includes(0)) throw new Error(`${path} looks like UTF-16, which DSH cannot read. Save it as UTF-8`)
  const encoding = isUtf8(bytes) ? 'utf8' : 'latin1'
  return { path, exists, text: bytes.toString(encoding), encoding }
}

export const lineEnding = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n')

/** Replaces the file in one step, through a symbolic link and keeping its mode. */
export function writeWhole(path: string, content: Buffer | string, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true })
  writeFileAtomic.sync(path, content, { mode })
}

/** A new file is private to the user, as DSH makes its own. */
export function writeTextFile(file: TextFile, text: string): void {
  if (text !== file.text) writeWhole(file.path, Buffer.from(text, file.encoding), file.exists ? undefined : 0o600)
}

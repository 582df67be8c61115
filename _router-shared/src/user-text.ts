// Reads a text file that a user edits.
import { readFileSync } from 'node:fs'

/** Empty for a missing file. Windows editors and PowerShell may save UTF-16, always with a byte order mark. */
export function readUserText(file: string): string {
  try {
    const bytes = readFileSync(file)
    return new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : bytes[0] === 0xfe ? 'utf-16be' : 'utf-8').decode(bytes)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return ''
    throw error
  }
}

/** Line ends as Unix has them. Empty for a missing file. */
export function readPlainText(file: string): string {
  const text = readUserText(file).replace(/\r\n?/g, '\n')
  if (/[\0\uFFFD]/.test(text)) throw new Error('some characters cannot be read: save the file as UTF-8')
  return text
}

export function inFile<T>(file: string, read: () => T): T {
  try {
    return read()
  } catch (cause) {
    throw new Error(`${file}: ${(cause as Error).message}`, { cause })
  }
}

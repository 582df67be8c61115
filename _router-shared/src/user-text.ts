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

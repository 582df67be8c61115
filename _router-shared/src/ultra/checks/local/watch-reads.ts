// Whether a command reads certain files.
import { type Stats, statSync, utimesSync } from 'node:fs'

const statOf = (file: string): Stats | undefined => statSync(file, { throwIfNoEntry: false })

/** Dates the files' last access back to 1970. Most file systems then note the next read. */
export function watchReads(files: string[]): () => boolean {
  for (const file of files.filter(statOf)) utimesSync(file, 0, statSync(file).mtime)
  return () => files.some(file => statOf(file)?.atimeMs)
}

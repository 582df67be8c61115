// Puts one ignored file in its place.
import * as fs from 'node:fs'
import { dirname } from 'node:path'
import type { IgnoredFile } from './ignored-files.ts'

/** Older than any source, so that a build tool remakes a copy that turns out to be its output. */
const LONG_AGO = new Date('2000-01-01')

export function linkOrCopy(original: string, path: string, ignoredFile: IgnoredFile): void {
  fs.mkdirSync(ignoredFile.kind === 'folder' ? path : dirname(path), { recursive: true })
  if (ignoredFile.kind === 'link') fs.symlinkSync(ignoredFile.target, path, isFolder(original) ? 'junction' : 'file')
  if (ignoredFile.kind !== 'copy' || !isReadable(original)) return
  fs.copyFileSync(original, path, fs.constants.COPYFILE_FICLONE)
  fs.utimesSync(path, LONG_AGO, LONG_AGO)
}

// Only Windows asks for a link's type. It lets any user link to a folder, as a junction.
const isFolder = (path: string): boolean => process.platform === 'win32' && fs.existsSync(`${path}\\.`)

function isReadable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.R_OK)
    return true
  } catch {
    return false
  }
}

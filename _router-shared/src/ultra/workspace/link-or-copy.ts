// Puts one ignored file in its place in a plain worktree.
import * as fs from 'node:fs'
import { dirname } from 'node:path'
import type { IgnoredFile } from './private-copies.ts'

/** Older than any source, so that a build tool remakes a copy that turns out to be its output. */
const LONG_AGO = new Date('2000-01-01')

export function linkOrCopy(original: string, path: string, ignoredFile: IgnoredFile): void {
  fs.mkdirSync(ignoredFile.kind === 'folder' ? path : dirname(path), { recursive: true })
  if (ignoredFile.kind === 'folder') return
  // Windows lets any user link to a folder, as a junction, but to a file only in Developer Mode.
  const canLink = process.platform !== 'win32' || fs.statSync(original, { throwIfNoEntry: false })?.isDirectory()
  if (ignoredFile.kind === 'link' && canLink) fs.symlinkSync(ignoredFile.target, path, 'junction')
  else if (isReadable(original)) {
    fs.copyFileSync(original, path, fs.constants.COPYFILE_FICLONE)
    fs.utimesSync(path, LONG_AGO, LONG_AGO)
  }
}

function isReadable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.R_OK)
    return true
  } catch {
    return false
  }
}

// Puts one loan in its place.
import * as fs from 'node:fs'
import { dirname } from 'node:path'
import type { Loan } from './borrow.ts'

/** Older than any source, so that a build tool remakes a copy that turns out to be its output. */
const LONG_AGO = new Date('2000-01-01')

export function plant(original: string, path: string, loan: Loan): void {
  fs.mkdirSync(loan.kind === 'folder' ? path : dirname(path), { recursive: true })
  if (loan.kind === 'link') fs.symlinkSync(loan.target, path, isFolder(original) ? 'junction' : 'file')
  if (loan.kind !== 'copy' || !isReadable(original)) return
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

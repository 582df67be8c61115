// Lists a worktree's folders again and again, reading only those that have changed.
import * as fs from 'node:fs'
import { childOf } from './erase.ts'

export interface Found {
  /** Bytes, because a worker's names need not be text. */
  name: Buffer
  path: string
  isFolder: boolean
  /** Where a symlink points. */
  target: string | undefined
}

/** Takes a folder as "" or `path/`, and gives it back to its owner if a worker has locked it. */
export type FolderReader = (prefix: string) => Found[]

/** On a file system with coarse clocks, a folder that changed this recently can change again unnoticed. */
const SETTLE_MS = 2000

export function folderReader(dir: string): FolderReader {
  const known = new Map<string, { ino: number; ctimeMs: number; entries: Found[] }>()
  return prefix => {
    const folder = `${dir}/${prefix}`
    const settledBefore = Date.now() - SETTLE_MS
    const { mode, ino, ctimeMs } = fs.lstatSync(folder)
    const last = known.get(prefix)
    if (last?.ino === ino && last.ctimeMs === ctimeMs) return last.entries
    if ((mode & 0o700) !== 0o700) fs.chmodSync(folder, mode | 0o755)
    const entries = fs.readdirSync(folder, { withFileTypes: true, encoding: 'buffer' }).map(found => ({
      name: found.name,
      path: prefix + found.name.toString(),
      isFolder: found.isDirectory(),
      target: found.isSymbolicLink() ? fs.readlinkSync(childOf(folder, found.name)) : undefined,
    }))
    if (ctimeMs < settledBefore) known.set(prefix, { ino, ctimeMs, entries })
    return entries
  }
}

// What a sealed command wrote to the project, and the move of that into its worktree.
import * as fs from 'node:fs'
import { join } from 'node:path'
import { erase } from '../../workspace/erase.ts'
import { entriesIn } from '../../workspace/folder-contents.ts'
import { hide } from '../../workspace/hidden-files.ts'
import { isReserved, parentsOf } from '../../workspace/layout.ts'
import { statsUnder } from '../../workspace/listing.ts'
import { type Layers, layersBelow, type Shown, shownIn } from '../../workspace/view.ts'
import type { FileWrite } from '../../workspace/worktree.ts'

export interface CommandWrites {
  /** Where overlayfs put them. */
  upper: string
  /** Those that were made or written in, each before its subfolders. */
  folders: string[]
  /** Files and links. */
  files: string[]
  /** The outermost paths that are gone. */
  removed: string[]
  /** File by file, without those that were written again as they were. */
  changes: FileWrite[]
}

/** Larger files that were opened for writing count as changed. */
const MAX_COMPARED_BYTES = 64 * 2 ** 20

function isSame(file: string, before: Shown): boolean {
  const stats = fs.lstatSync(file)
  const kind = fs.constants.S_IFMT | fs.constants.S_IXUSR
  if (stats.size !== before.stats.size || (stats.mode & kind) !== (before.stats.mode & kind)) return false
  if (stats.isSymbolicLink()) return fs.readlinkSync(file) === fs.readlinkSync(before.file)
  const isReadable = (stats.mode & before.stats.mode & fs.constants.S_IRUSR) !== 0
  return isReadable && stats.size <= MAX_COMPARED_BYTES && fs.readFileSync(file).equals(fs.readFileSync(before.file))
}

/** `listing` is seal.sh's: every path that showed, at the end, in a folder that `upper` has. */
export function readWritten(upper: string, listing: string, dir: string, view: Layers): CommandWrites {
  const left = new Set(listing.split('\0').map(path => path.slice('./'.length)))
  const shown = shownIn(dir, view)
  const written: CommandWrites = { upper, folders: [''], files: [], removed: [], changes: [] }
  const inside = (folder: string, { name }: fs.Dirent): string => (folder ? `${folder}/${name}` : name)

  function shownBefore(folder: string): string[] {
    if (folder && !shown(folder)?.stats.isDirectory()) return []
    const entries = [dir, ...layersBelow(view)].flatMap(layer => entriesIn(join(layer, folder)))
    return [...new Set(entries.map(entry => inside(folder, entry)))].filter(path => shown(path))
  }

  function noteRemoved(path: string): void {
    if (shown(path)?.stats.isDirectory()) shownBefore(path).forEach(noteRemoved)
    else written.changes.push({ path, status: 'removed' })
  }

  for (const folder of written.folders) {
    // A folder that the command locked would hide its files from this process.
    const { mode } = fs.lstatSync(join(upper, folder))
    if ((mode & 0o700) !== 0o700) fs.chmodSync(join(upper, folder), mode | 0o700)
    for (const path of shownBefore(folder)) if (!left.has(path)) written.removed.push(path)
    for (const entry of entriesIn(join(upper, folder))) {
      const path = inside(folder, entry)
      // A name that is not UTF-8 cannot be used as a string, and can be in no tree.
      if (path.includes('\uFFFD') || !(entry.isDirectory() || entry.isFile() || entry.isSymbolicLink())) continue
      const before = shown(path)
      const isReplaced = before !== undefined && before.stats.isDirectory() !== entry.isDirectory()
      if (isReplaced) written.removed.push(path)
      ;(entry.isDirectory() ? written.folders : written.files).push(path)
      if (entry.isDirectory() || isReserved(path)) continue
      if (!before || isReplaced) written.changes.push({ path, status: 'added' })
      else if (!isSame(join(upper, path), before)) written.changes.push({ path, status: 'changed' })
    }
  }
  written.removed.forEach(noteRemoved)
  return written
}

/** Makes the writes part of the worktree, for this process and for later commands. */
export async function keepWritten(
  { upper, folders, files, removed }: CommandWrites,
  dir: string,
  view: Layers,
): Promise<void> {
  const [own, below] = [statsUnder(dir), layersBelow(view).map(statsUnder)]
  for (const path of removed.filter(own)) await erase(join(dir, path))
  hide(
    dir,
    removed.filter(path => below.some(stat => stat(path))),
  )
  for (const folder of folders.filter(Boolean)) {
    fs.mkdirSync(join(dir, folder), { recursive: true })
    // A database refuses a folder of its own that others can read.
    fs.chmodSync(join(dir, folder), fs.statSync(join(upper, folder)).mode)
  }
  for (const path of files) fs.renameSync(join(upper, path), join(dir, path))
}

/** Only these of the files, and the folders that they need. */
export function only(written: CommandWrites, files: string[]): CommandWrites {
  const needed = new Set(files.flatMap(parentsOf))
  const removed = written.removed.filter(path => needed.has(path) || files.includes(path))
  return { ...written, files, folders: written.folders.filter(folder => needed.has(folder)), removed }
}

// What git's trees do not hold of the user's files: owners, permissions and folders.
import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { folderOf, parentsOf } from './layout.ts'
import { statsUnder } from './listing.ts'
import type { Difference } from './store.ts'

export interface Attributes {
  mode: number
  uid: number
  gid: number
}

/** How things were before a change was written, so that an undo can restore them. */
export interface FolderFacts {
  /** The only folders that an undo may remove. */
  newFolders: string[]
  /** The files that the change removes, and the folders that go with them or make way for a file. */
  removed: ({ path: string } & Attributes)[]
}

export function factsBefore(root: string, changed: Difference[]): FolderFacts {
  const stat = statsUnder(root)
  const written = changed.filter(({ after }) => after).map(({ path }) => path)
  const foldersFrom = (path: string): string[] =>
    stat(path)?.isDirectory()
      ? [path, ...fs.readdirSync(join(root, path)).flatMap(name => foldersFrom(`${path}/${name}`))]
      : []
  const gone = changed.filter(({ after }) => !after).flatMap(({ path }) => [...parentsOf(path), path])
  return {
    newFolders: [...new Set(written.flatMap(parentsOf))].filter(folder => !stat(folder)?.isDirectory()),
    removed: [...new Set([...gone, ...written.flatMap(foldersFrom)])].flatMap(path => {
      const stats = stat(path)
      return stats ? { path, mode: stats.mode, uid: stats.uid, gid: stats.gid } : []
    }),
  }
}

/** Only root may give a file away, and nobody else's write is to fail for that. */
export function setOwner(file: string, { uid, gid }: Attributes): void {
  try {
    fs.lchownSync(file, uid, gid)
  } catch {}
}

/** Under root, as in a container, what is new belongs to the owner of the folder that holds it. */
export function inheritOwner(file: string): void {
  if (process.getuid?.() === 0) setOwner(file, fs.statSync(dirname(file)))
}

/** `existed`: whether a path was there before the undo. Such a one is the user's to keep as it is. */
export function restore(root: string, { removed }: FolderFacts, existed: (path: string) => boolean): void {
  for (const { path, ...attributes } of removed.filter(each => !existed(each.path))) {
    const file = join(root, path)
    const type = attributes.mode & fs.constants.S_IFMT
    if (type === fs.constants.S_IFDIR && statsUnder(root)(folderOf(path))?.isDirectory() && !fs.existsSync(file))
      fs.mkdirSync(file)
    const now = statsUnder(root)(path)
    if (!now || (now.mode & fs.constants.S_IFMT) !== type) continue
    setOwner(file, attributes)
    if (!now.isSymbolicLink()) fs.chmodSync(file, attributes.mode & 0o7777)
  }
}

// The files that a sealed worktree starts with, dated so that build tools do what they would do at home: nothing for
// a file that is as it is there, and a rebuild for any other.
import { chmodSync, copyFileSync, linkSync, lutimesSync, mkdirSync } from 'node:fs'
import { erase } from './erase.ts'
import { onFolder } from './git.ts'
import { folderOf } from './layout.ts'
import { statsUnder } from './listing.ts'
import type { Entries, Store } from './store.ts'
import type { Snapshot, UserTree } from './user-tree.ts'

/** From this size on, worktrees share their files as hard links. Commands never write through to them. */
export const SHARED_FROM_FILES = 2000

export interface FirstFiles {
  /** Gives a new folder the snapshot's files, and an index that describes them. */
  fill(dir: string, index: string): Promise<void>
  /** The files of a tree that must be newer than all that the user has built. */
  unlikeHome(tree: Entries): Promise<Set<string>>
}

/** `original` is a folder for the files that the hard links lead to. */
export function firstFiles(store: Store, user: UserTree, { tree, files }: Snapshot, original: string): FirstFiles {
  const entries = store.entries(tree)
  let written: Promise<void> | undefined
  let edited: { stamp: string; paths: string[] } | undefined

  async function write(dir: string, index: string): Promise<void> {
    await Promise.all([erase(dir), erase(index)])
    mkdirSync(dir, { recursive: true })
    await store.git(['read-tree', '--reset', '-u', tree], onFolder(dir, index))
    for (const path of (await entries).keys()) {
      const { mtimeMs = Date.now(), mode = 0o644 } = files.get(path) ?? {}
      lutimesSync(`${dir}/${path}`, mtimeMs / 1000, mtimeMs / 1000)
      // Git forgets that a key file is private, which ssh insists on.
      if ((mode & 0o077) === 0) chmodSync(`${dir}/${path}`, mode | 0o600)
    }
    await store.git(['update-index', '-q', '--refresh'], onFolder(dir, index))
  }

  /** What the user edits later matters once they have built it, which changes the stamp. */
  async function editedSince(): Promise<string[]> {
    const stamp = await user.ignoredFilesStamp()
    if (edited?.stamp !== stamp) {
      const stat = statsUnder(user.root)
      edited = { stamp, paths: [...files.keys()].filter(path => stat(path)?.mtimeMs !== files.get(path)?.mtimeMs) }
    }
    return edited.paths
  }

  return {
    async fill(dir, index) {
      if (files.size < SHARED_FROM_FILES) return write(dir, index)
      written ??= write(original, `${original}.index`)
      await written
      const paths = [...(await entries).keys()]
      for (const folder of new Set(paths.map(folderOf))) mkdirSync(`${dir}/${folder}`, { recursive: true })
      for (const path of paths) linkSync(`${original}/${path}`, `${dir}/${path}`)
      copyFileSync(`${original}.index`, index)
    },
    async unlikeHome(wanted) {
      const [first, paths] = [await entries, new Set(await editedSince())]
      for (const [path, { id }] of wanted) if (first.get(path)?.id !== id) paths.add(path)
      return paths
    },
  }
}

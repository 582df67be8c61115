// The files that a sealed worktree starts with, dated so that build tools do what they would do at home: nothing for
// a file that is as it is there, and a rebuild for any other.
import { chmodSync, copyFileSync, linkSync, lutimesSync, mkdirSync } from 'node:fs'
import { erase } from './erase.ts'
import { asFields, onFolder } from './git.ts'
import { folderOf } from './layout.ts'
import { statsUnder } from './listing.ts'
import { takeTurns } from './one-at-a-time.ts'
import type { Entries, Store, Tree } from './store.ts'
import type { Snapshot, UserTree } from './user-tree.ts'

/** From this size on, worktrees share their files as hard links. Commands never write through to them. */
export const SHARED_FROM_FILES = 2000

export interface FirstFiles {
  paths: string[]
  /** Gives a new folder the snapshot's files, and an index that describes them. */
  fill(dir: string, index: string): Promise<void>
  /** In place of that, for a large snapshot: the folder to lay `dir` over, once it has been given what `tree` changes. */
  fillOver?(dir: string, index: string, tree: Tree): Promise<string>
  /** Undoes any write of this process's that went through a hard link, before a check can see it. */
  repair?(): Promise<unknown>
  /** The files of a tree that must be newer than all that the user has built. */
  unlikeHome(tree: Entries): Promise<Set<string>>
}

/** `original` is a folder for the files that the hard links lead to. */
export function firstFiles(store: Store, user: UserTree, { tree, files }: Snapshot, original: string): FirstFiles {
  const entries = store.entries(tree)
  const turns = takeTurns()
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

  async function unlikeHome(wanted: Entries): Promise<Set<string>> {
    const [first, unlike] = [await entries, new Set(await editedSince())]
    for (const [path, { id, mode }] of wanted) {
      if (first.get(path)?.id !== id || first.get(path)?.mode !== mode) unlike.add(path)
    }
    return unlike
  }

  async function startFromOriginal(dir: string, index: string): Promise<void> {
    written ??= write(original, `${original}.index`)
    await written
    mkdirSync(dir, { recursive: true })
    copyFileSync(`${original}.index`, index)
  }

  const paths = [...files.keys()]
  if (paths.length < SHARED_FROM_FILES) return { paths, fill: write, unlikeHome }
  return {
    paths,
    unlikeHome,
    async fill(dir, index) {
      await startFromOriginal(dir, index)
      for (const folder of new Set(paths.map(folderOf))) mkdirSync(`${dir}/${folder}`, { recursive: true })
      for (const path of paths) linkSync(`${original}/${path}`, `${dir}/${path}`)
    },
    repair: () =>
      turns.take('repair', () =>
        store.git(['read-tree', '--reset', '-u', tree], onFolder(original, `${original}.index`)),
      ),
    async fillOver(dir, index, wanted) {
      await startFromOriginal(dir, index)
      const its = await store.entries(wanted)
      const own = await unlikeHome(its)
      // The ignore rules too, for the git that judges what a check wrote.
      const needed = [...its.keys()].filter(path => own.has(path) || /(^|\/)\.gitignore$/.test(path))
      await store.git(['read-tree', '--reset', '-i', wanted], onFolder(dir, index))
      await store.git(['checkout-index', '--force', '-u', '-z', '--stdin'], {
        ...onFolder(dir, index),
        input: asFields(needed),
      })
      return original
    },
  }
}

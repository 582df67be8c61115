// Stores a list of files as a tree.
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { asFields, fieldsOf, type Git, isGitAtLeast, lineOf, onFolder } from './git.ts'
import type { Files } from './listing.ts'
import { statsUnder } from './listing.ts'
import type { Store, Tree } from './store.ts'

/** A file for each of many objects is slow to write and to remove. Git's time for one pack grows with its size squared. */
const PACKED_FILES = 5000
const INTO_A_PACK = ['-c', 'core.bigFileThreshold=1', '-c', 'pack.compression=1']

/** An older git would write a pack for each file. */
const canPack = async (git: Git): Promise<boolean> => isGitAtLeast(await git(['version']), '2.37')

/** `index` remembers what the folder held last time, so that only changed files are read. */
export async function capture({ git }: Store, dir: string, index: string, files: Files): Promise<Tree> {
  const options = onFolder(dir, index)
  const isFirst = !existsSync(index)
  const update = (flags: string[], paths: string[], settings: string[] = []) =>
    git([...settings, 'update-index', ...flags, '-z', '--stdin'], { ...options, input: asFields(paths) })
  const gone = fieldsOf(await git(['ls-files', '-z'], options)).filter(path => !files.has(path))
  if (gone.length > 0) await update(['--force-remove'], gone)
  const paths = [...files.keys()]
  const packs = isFirst && paths.length >= PACKED_FILES && (await canPack(git))
  const step = packs ? PACKED_FILES : paths.length
  for (let at = 0; at < paths.length; at += step) {
    await update(['--add', '--remove', '--replace'], paths.slice(at, at + step), packs ? INTO_A_PACK : [])
  }
  return lineOf(await git(['write-tree'], options))
}

/** `tree` with these paths as they are in `dir` now, ignored or not. No other file is looked at. */
export async function withFilesOnDisk(store: Store, dir: string, tree: Tree, paths: string[]): Promise<Tree> {
  const index = store.temporary()
  const options = onFolder(dir, index)
  const stat = statsUnder(dir)
  const present = paths.filter(path => stat(path)?.isFile() || stat(path)?.isSymbolicLink())
  try {
    await store.git(['read-tree', tree], options)
    await store.git(['update-index', '--force-remove', '-z', '--stdin'], { ...options, input: asFields(paths) })
    await store.git(['update-index', '--add', '--replace', '-z', '--stdin'], { ...options, input: asFields(present) })
    return lineOf(await store.git(['write-tree'], options))
  } finally {
    await rm(index, { force: true })
  }
}

// Stores a list of files as a tree.
import { rm } from 'node:fs/promises'
import { asFields, fieldsOf, lineOf, onFolder } from './git.ts'
import type { Files } from './listing.ts'
import { statsUnder } from './listing.ts'
import type { Store, Tree } from './store.ts'

/** `index` remembers what the folder held last time, so that only changed files are read. */
export async function capture({ git }: Store, dir: string, index: string, files: Files): Promise<Tree> {
  const options = onFolder(dir, index)
  const update = (flags: string[], paths: string[]) =>
    git(['update-index', ...flags, '-z', '--stdin'], { ...options, input: asFields(paths) })
  const gone = fieldsOf(await git(['ls-files', '-z'], options)).filter(path => !files.has(path))
  if (gone.length > 0) await update(['--force-remove'], gone)
  await update(['--add', '--remove', '--replace'], [...files.keys()])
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

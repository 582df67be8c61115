// Stores a list of files as a tree.
import { asFields, fieldsOf, lineOf, onFolder } from './git.ts'
import type { Files } from './listing.ts'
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

// Three-way merge of trees. A renamed file counts as removed and added, so an edit to its old name conflicts.
import { rm, writeFile } from 'node:fs/promises'
import { GitError } from './git.ts'
import {
  type Change,
  differences,
  editTree,
  fileFolderClash,
  MODE,
  readBlobs,
  type Store,
  type Tree,
  type TreeEntry,
  writeBlob,
} from './store.ts'

export async function merge(store: Store, onto: Tree, change: Change): Promise<Tree | undefined> {
  if (onto === change.from) return change.to
  if (onto === change.to || change.from === change.to) return onto
  const [ourChanges, theirChanges] = await Promise.all([
    differences(store, { from: change.from, to: onto }),
    differences(store, change),
  ])
  const ours = new Map(ourChanges.map(({ path, after }) => [path, after]))
  const edits = new Map<string, TreeEntry | undefined>()
  for (const { path, before, after } of theirChanges) {
    const our = ours.get(path)
    if (!ours.has(path)) edits.set(path, after)
    else if (our?.id !== after?.id || our?.mode !== after?.mode) {
      const merged = before && our && after && (await mergeFile(store, our, before, after))
      if (!merged) return undefined
      edits.set(path, merged)
    }
  }
  const written = [...ours, ...edits].filter(([, entry]) => entry).map(([path]) => path)
  return fileFolderClash(new Set(written)) ? undefined : editTree(store, onto, edits)
}

async function mergeFile(
  store: Store,
  ours: TreeEntry,
  base: TreeEntry,
  theirs: TreeEntry,
): Promise<TreeEntry | undefined> {
  const sides = [ours, base, theirs]
  if (sides.some(side => side.mode === MODE.symlink)) return undefined
  const mode = ours.mode === base.mode ? theirs.mode : ours.mode
  if (ours.id === base.id) return { mode, id: theirs.id }
  if (theirs.id === base.id || theirs.id === ours.id) return { mode, id: ours.id }

  const blob = await readBlobs(store, [ours.id, base.id, theirs.id])
  const files = sides.map(({ id }) => ({ name: store.temporary(), bytes: blob(id) }))
  try {
    for (const { name, bytes } of files) await writeFile(name, bytes)
    const text = await store.git(['merge-file', '--stdout', ...files.map(({ name }) => name)]).catch(error => {
      // It exits with the number of conflicts, or with 255 for binary files; 128 is a failure of git's own.
      if (error instanceof GitError && error.exitCode && error.exitCode !== 128) return undefined
      throw error
    })
    return text && { mode, id: await writeBlob(store, text) }
  } finally {
    for (const { name } of files) await rm(name, { force: true })
  }
}

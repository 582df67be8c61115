// A change as text for reviewers, and as a patch for `git apply`.
import { isUtf8 } from 'node:buffer'
import { mkdir, rename, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { fieldsOf } from './git.ts'
import { type Change, type Difference, differences, MODE, readBlobs, type Store } from './store.ts'

export interface ChangedFile {
  path: string
  status: 'added' | 'changed' | 'removed'
  added: number
  removed: number
  binary: boolean
  symlink: boolean
}

export interface Diff {
  patch: string
  files: ChangedFile[]
}

const DIFF = ['diff-tree', '-r', '--no-renames', '--no-ext-diff', '--no-textconv']

export async function diff(store: Store, change: Change): Promise<Diff> {
  const [changed, counts, patch] = await Promise.all([
    differences(store, change),
    store.git([...DIFF, '--numstat', '-z', change.from, change.to]).then(fieldsOf),
    store.git([...DIFF, '--patch', change.from, change.to]),
  ])
  const files = changed.map(({ path, before, after }, index): ChangedFile => {
    const [added, removed] = counts[index]?.split('\t') ?? []
    return {
      path,
      status: !before ? 'added' : !after ? 'removed' : 'changed',
      added: Number(added) || 0,
      removed: Number(removed) || 0,
      binary: added === '-',
      symlink: (after ?? before)?.mode === MODE.symlink,
    }
  })
  const binary = changed.filter((_, index) => files[index]?.binary)
  return { patch: patch.toString() + (await disguisedText(store, change, binary)), files }
}

/** One NUL in a comment makes git call a source file binary, which would hide its change from a reviewer. */
async function disguisedText(store: Store, { from, to }: Change, binary: Difference[]): Promise<string> {
  if (binary.length === 0) return ''
  const written = binary.flatMap(({ path, after }) => (after ? { path, id: after.id } : []))
  const ids = written.map(({ id }) => id)
  const blob = await readBlobs(store, ids)
  let text = ''
  for (const { path } of written.filter(({ id }) => readsAsText(blob(id)))) {
    text += await store.git([...DIFF, '--patch', '--text', from, to, '--', path])
  }
  return text.replaceAll('\0', '␀')
}

const readsAsText = (bytes: Buffer): boolean =>
  isUtf8(bytes) && bytes.reduce((count, byte) => count + Number(byte === 0), 0) < bytes.length / 4

/** `prefix` leads from the repository's top to the workspace: without it, `git apply` in a subfolder skips every file. */
export async function writePatch(store: Store, { from, to }: Change, file: string, prefix: string): Promise<void> {
  const prefixes = [`--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`]
  const patch = await store.git([...DIFF, '--binary', '--full-index', ...prefixes, from, to])
  await mkdir(dirname(file), { recursive: true })
  await writeFile(`${file}.part`, patch)
  await rename(`${file}.part`, file)
}

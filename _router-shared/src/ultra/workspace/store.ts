// A run's private git directory, which holds every tree that the run has seen.
import { randomUUID } from 'node:crypto'
import { appendFile, mkdir, readdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { asFields, fieldsOf, type Git, lineOf, privateGit } from './git.ts'
import { isReserved, parentsOf } from './layout.ts'

/** The id of a git tree: the same files, bytes and modes always give the same id. */
export type Tree = string

export interface Change {
  from: Tree
  to: Tree
}

export interface TreeEntry {
  mode: string
  id: string
}

export type Entries = Map<string, TreeEntry>

/** One path that differs between two trees; a side that lacks it is undefined. */
export interface Difference {
  path: string
  before: TreeEntry | undefined
  after: TreeEntry | undefined
}

export const MODE = { file: '100644', executable: '100755', symlink: '120000' }

/** As `info/attributes`, this outranks every `.gitattributes`, so bytes are stored, compared and written as they are. */
export const EXACT_BYTES = '* -text -filter -ident !eol !working-tree-encoding !diff !merge\n'

const CONFIG = `[core]
  hooksPath = no-hooks
  quotePath = false
  longPaths = true
  looseCompression = 1
  fsync = loose-object,reference
  fsyncMethod = batch
`

export interface Store {
  dir: string
  git: Git
  /** A new name for a file or folder that the caller removes, and that the next opening would. */
  temporary(): string
  entries(tree: Tree): Promise<Entries>
}

/** Creates the git directory, or puts it back in order after a crash. */
export async function openStore(dir: string): Promise<Store> {
  await mkdir(join(dir, 'info'), { recursive: true })
  const locks = (await readdir(dir, { recursive: true })).filter(name => name.endsWith('.lock'))
  for (const name of [...locks, 'config', 'HEAD', 'tmp']) await rm(join(dir, name), { recursive: true, force: true })
  const git = privateGit(dir)
  await git(['init', '--quiet', '--bare', '--template='])
  await appendFile(join(dir, 'config'), CONFIG)
  await writeFile(join(dir, 'info', 'attributes'), EXACT_BYTES)
  await mkdir(join(dir, 'tmp'))

  const listed = new LRUCache<Tree, Entries>({
    max: 4,
    ignoreFetchAbort: true,
    fetchMethod: async tree => new Map(fieldsOf(await git(['ls-tree', '-r', '-z', tree])).map(parseEntry)),
  })
  return { dir, git, temporary: () => join(dir, 'tmp', randomUUID()), entries: tree => listed.forceFetch(tree) }
}

function parseEntry(row: string): [string, TreeEntry] {
  const tab = row.indexOf('\t')
  return [row.slice(tab + 1), { mode: row.slice(0, 6), id: row.slice('100644 blob '.length, tab) }]
}

/** The size of all of a tree's files. It opens every blob, so it is slow on a large tree. */
export async function bytesOf({ git }: Store, tree: Tree): Promise<number> {
  const rows = fieldsOf(await git(['ls-tree', '-r', '-z', '--long', tree]))
  return rows.reduce((sum, row) => sum + Number(row.split(/\s+/, 4)[3]), 0)
}

export async function differences({ git }: Store, { from, to }: Change): Promise<Difference[]> {
  const raw = await git(['diff-tree', '-r', '-z', '--no-renames', from, to])
  const side = (mode = '', id = '') => (mode === '000000' ? undefined : { mode, id })
  return [...raw.toString().matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)].map(
    ([, oldMode, newMode, oldId, newId, path = '']) => ({
      path,
      before: side(oldMode, oldId),
      after: side(newMode, newId),
    }),
  )
}

/** The bytes of many blobs, by id, from one process. */
export async function readBlobs({ git }: Store, ids: string[]): Promise<(id: string) => Buffer> {
  const output = await git(['cat-file', '--batch'], { input: [...new Set(ids)].map(id => `${id}\n`).join('') })
  const blobs = new Map<string, Buffer>()
  for (let at = 0; at < output.length; ) {
    const start = output.indexOf('\n', at) + 1
    const [id = '', type, size] = output.toString('utf8', at, start - 1).split(' ')
    if (type !== 'blob') break
    blobs.set(id, output.subarray(start, start + Number(size)))
    at = start + Number(size) + 1
  }
  return id => {
    const blob = blobs.get(id)
    if (!blob) throw new Error(`The run's git directory has lost object ${id}. Start a new run.`)
    return blob
  }
}

export async function readFromTree(store: Store, tree: Tree, path: string): Promise<Buffer | undefined> {
  const entry = (await store.entries(tree)).get(path)
  return entry && store.git(['cat-file', 'blob', entry.id])
}

export const writeBlob = async ({ git }: Store, input: string | Uint8Array): Promise<string> =>
  lineOf(await git(['hash-object', '-w', '--no-filters', '--stdin'], { input }))

/** `tree` with some paths set or, where the entry is undefined, removed. */
export async function editTree(store: Store, tree: Tree, edits: Map<string, TreeEntry | undefined>): Promise<Tree> {
  const env = { GIT_INDEX_FILE: store.temporary() }
  const rows = [...edits].map(([path, entry]) => `${entry?.mode ?? 0} ${entry?.id ?? '0'.repeat(40)}\t${path}`)
  try {
    await store.git(['read-tree', tree], { env })
    await store.git(['update-index', '-z', '--index-info'], { env, input: asFields(rows) })
    return lineOf(await store.git(['write-tree'], { env }))
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true })
  }
}

/** A path that would have to be both a file and a folder if all of `paths` were files. */
export function fileFolderClash(paths: Set<string>): string | undefined {
  return [...paths].flatMap(parentsOf).find(parent => paths.has(parent))
}

export async function withFiles(
  store: Store,
  tree: Tree,
  files: Record<string, string | Uint8Array | null>,
  executables: string[] = [],
): Promise<Tree> {
  const entries = await store.entries(tree)
  const paths = new Set(entries.keys())
  const edits = new Map<string, TreeEntry | undefined>()
  for (const [path, content] of Object.entries(files)) {
    if (isReserved(path) || /(^|\/)(\.{0,2}|git~1|\.git[. :][. ]*)(\/|$)|[\\\0]|^[a-z]:/i.test(path)) {
      throw new Error(
        `${JSON.stringify(path)} is not a file of the project: give a relative path with "/", outside .git and .router`,
      )
    }
    const mode = executables.includes(path) || entries.get(path)?.mode === MODE.executable ? MODE.executable : MODE.file
    edits.set(path, content === null ? undefined : { mode, id: await writeBlob(store, content) })
    if (content === null) paths.delete(path)
    else paths.add(path)
  }
  const clash = fileFolderClash(paths)
  if (clash) throw new Error(`${JSON.stringify(clash)} would be both a file and a folder: choose another path`)
  return editTree(store, tree, edits)
}

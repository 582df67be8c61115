// Brings a folder in any state to exactly one tree and its ignored files, touching only what differs.
import * as fs from 'node:fs'
import { join } from 'node:path'
import { childOf, erase } from './erase.ts'
import { stampOf } from './folder-contents.ts'
import { type FolderReader, type Found, folderReader } from './folder-reader.ts'
import { onFolder } from './git.ts'
import { folderOf, parentsOf } from './layout.ts'
import { linkOrCopy } from './link-or-copy.ts'
import { takeTurns } from './one-at-a-time.ts'
import type { IgnoredFile, IgnoredFiles } from './private-copies.ts'
import type { Entries, Store, Tree } from './store.ts'

export interface Target {
  tree: Tree
  ignoredFiles: IgnoredFiles
  /** The user's tree, where ignored files come from. */
  root: string
  /** A folder whose contents are left as they are. */
  spared?: string
  /** Files that are written anew even if they are right, which dates them now. */
  rewritten?: Set<string>
}

/** What a slot remembers from one reset to the next. */
export interface Memory {
  index: string
  read: FolderReader
  /** A stamp for each copied ignored file, which any write to it changes. */
  copies: Map<string, string>
  /** No file `isLocked`: the slot was frozen after its last reset, which looked at each one. */
  unlocked: boolean
}

export const newMemory = (dir: string, index: string): Memory => ({
  index,
  read: folderReader(dir),
  copies: new Map(),
  unlocked: false,
})

/** Git restores contents, but can miss that a file's owner may no longer read or write it. */
export const isLocked = (mode: number): boolean => (mode & 0o600) !== 0o600

/** Everything that belongs in the folder. */
interface FolderPlan {
  files: Entries
  folders: Set<string>
  ignoredFiles: IgnoredFiles
  spared?: string
  rewritten?: Set<string>
}

// Walks use this thread. One at a time, each slot's git runs beside the next slot's walk.
const walks = takeTurns()

/** Returns the paths of the ignored files that the tree left room for. */
export async function reset(store: Store, dir: string, target: Target, memory: Memory): Promise<string[]> {
  const files = await store.entries(target.tree)
  const { ignoredFiles, intact } = await walks.take('walk', async () => {
    if (!fs.lstatSync(dir, { throwIfNoEntry: false })?.isDirectory()) await erase(dir)
    await fs.promises.mkdir(dir, { recursive: true })
    const plan = planFor(files, target)
    const { extras, intact } = survey(dir, target.root, plan, memory)
    memory.unlocked = false
    await Promise.all(extras.map(erase))
    return { ignoredFiles: plan.ignoredFiles, intact }
  })
  await store.git(['read-tree', '--reset', '-u', target.tree], onFolder(dir, memory.index))
  for (const [path, ignoredFile] of ignoredFiles) {
    if (intact.has(path)) continue
    linkOrCopy(join(target.root, path), join(dir, path), ignoredFile)
    if (ignoredFile.kind === 'copy') memory.copies.set(path, copyStamp(dir, target.root, path))
  }
  return [...ignoredFiles.keys()]
}

/** Whether a given file or link is no longer as a reset left it. */
export function isAltered(dir: string, path: string, ignoredFile: IgnoredFile, { copies }: Memory): boolean {
  const file = join(dir, path)
  if (ignoredFile.kind !== 'link')
    return ignoredFile.kind === 'copy' && !copies.get(path)?.startsWith(`${stampOf(file)};`)
  return (
    !fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() || fs.readlinkSync(file) !== ignoredFile.target
  )
}

function planFor(files: Entries, { ignoredFiles: offered, spared, rewritten }: Target): FolderPlan {
  const folders = new Set([''])
  const addFolder = (path: string) => {
    for (let folder = path; !folders.has(folder); folder = folderOf(folder)) folders.add(folder)
  }
  addFolder(spared ?? '')
  for (const path of files.keys()) addFolder(folderOf(path))
  const ignoredFiles: IgnoredFiles = new Map()
  for (const [path, ignoredFile] of offered) {
    if (
      (folders.has(path) && ignoredFile.kind !== 'folder') ||
      [path, ...parentsOf(path)].some(taken => files.has(taken))
    )
      continue
    addFolder(folderOf(path))
    ignoredFiles.set(path, ignoredFile)
  }
  return { files, folders, ignoredFiles, spared, rewritten }
}

/** Finds what does not belong and which ignored files are untouched. Synchronous calls are quicker than a promise for each file. */
function survey(
  dir: string,
  root: string,
  { files, folders, ignoredFiles, spared, rewritten }: FolderPlan,
  { read, copies, unlocked }: Memory,
) {
  const extras: Buffer[] = []
  const intact = new Set<string>()
  const isIntact = ({ path, isFolder, target }: Found, ignoredFile: IgnoredFile) => {
    if (ignoredFile.kind === 'link') return target === ignoredFile.target
    return ignoredFile.kind === 'copy' ? copies.get(path) === copyStamp(dir, root, path) : isFolder
  }
  const isUsable = (path: string) =>
    files.has(path) && !rewritten?.has(path) && (unlocked || !isLocked(fs.lstatSync(`${dir}/${path}`).mode))
  const visit = (prefix: string) => {
    const entries = read(prefix)
    if (spared && prefix === `${spared}/`) return
    for (const found of entries) {
      const { path, isFolder } = found
      const ignoredFile = ignoredFiles.get(path)
      const stays = ignoredFile ? isIntact(found, ignoredFile) : isFolder ? folders.has(path) : isUsable(path)
      if (!stays) extras.push(childOf(`${dir}/${prefix}`, found.name))
      else if (isFolder) visit(`${path}/`)
      if (stays && ignoredFile) intact.add(path)
    }
  }
  visit('')
  return { extras, intact }
}

/** A copy is out of date once it or its original has been written to. */
const copyStamp = (dir: string, root: string, path: string): string =>
  `${stampOf(join(dir, path))};${stampOf(join(root, path))}`

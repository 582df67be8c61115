// Writes a change into the user's tree, all or nothing. This is the only code that changes the user's files.
import * as fs from 'node:fs'
import { join } from 'node:path'
import type { Attributes, FolderFacts } from './folder-facts.ts'
import { factsBefore, inheritOwner, restore, setOwner } from './folder-facts.ts'
import { parentsOf } from './layout.ts'
import { statsUnder } from './listing.ts'
import { type Change, type Difference, differences, MODE, readBlobs, type Store, type TreeEntry } from './store.ts'

export type Applied = { applied: true } | { applied: false; conflicts: string[] }

/** A file or link as it is, or should be, on disk. */
interface Content {
  bytes: Buffer
  symlink: boolean
  /** Undefined for a new file, which takes the user's umask. */
  permissions?: number
  executable: boolean
  owner?: Attributes
}

interface PlannedWrite {
  path: string
  old: Content | undefined
  next: Content | undefined
}

export async function apply(store: Store, root: string, change: Change, before?: FolderFacts): Promise<Applied> {
  const changed = await differences(store, change)
  const ids = changed.flatMap(({ before, after }) => [before?.id ?? [], after?.id ?? []].flat())
  const blob = await readBlobs(store, ids)
  const setting = await store.git(['config', '--bool', '--default', 'true', 'core.fileMode'])
  // From here on nothing waits, so no other run of this process comes between the comparing and the writing.
  const { steps, conflicts } = plan(root, changed, blob, setting.includes('true'))
  if (conflicts.length > 0) return { applied: false, conflicts }
  const staging = store.temporary()
  try {
    fs.mkdirSync(staging)
    const stat = statsUnder(root)
    const kept = new Set(
      before?.removed
        .filter(
          ({ path, mode }) => stat(path)?.isDirectory() === ((mode & fs.constants.S_IFMT) === fs.constants.S_IFDIR),
        )
        .map(({ path }) => path),
    )
    commit(root, steps, staging, factsBefore(root, changed).newFolders)
    // As git does, a removal takes away the folders that it leaves empty. An undo takes only those that apply made.
    removeIfEmpty(root, before?.newFolders ?? steps.filter(step => !step.next).flatMap(step => parentsOf(step.path)))
    if (before) restore(root, before, path => kept.has(path))
    return { applied: true }
  } finally {
    fs.rmSync(staging, { recursive: true, force: true })
  }
}

function plan(root: string, changed: Difference[], blob: (id: string) => Buffer, modesCount: boolean) {
  const stat = statsUnder(root)
  const removed = new Set(changed.filter(({ after }) => !after).map(({ path }) => path))
  const removedByFold = new Map([...removed].map(path => [path.toLowerCase(), path]))
  const contentOf = (entry: TreeEntry | undefined): Content | undefined =>
    entry && { bytes: blob(entry.id), symlink: entry.mode === MODE.symlink, executable: entry.mode === MODE.executable }
  const same = (a: Content | undefined, b: Content | undefined) =>
    a && b
      ? a.symlink === b.symlink && (!modesCount || a.executable === b.executable) && a.bytes.equals(b.bytes)
      : a === b
  const empties = (path: string): boolean =>
    stat(path)?.isDirectory()
      ? fs.readdirSync(join(root, path)).every(name => empties(`${path}/${name}`))
      : removed.has(path)
  const isBarrier = (path: string) => stat(path)?.isDirectory() === false && !removed.has(path)

  const steps: PlannedWrite[] = []
  const conflicts: string[] = []
  for (const { path, before, after } of changed) {
    // Where letter case does not count, a file that is being renamed to this path already answers to it.
    const namesake = before ? undefined : removedByFold.get(path.toLowerCase())
    const stats = namesake && stat(namesake)?.ino === stat(path)?.ino ? undefined : stat(path)
    const old = stats?.isFile() || stats?.isSymbolicLink() ? read(join(root, path), stats) : undefined
    const next = contentOf(after)
    if (same(old, next)) continue
    const blocked = next && (parentsOf(path).some(isBarrier) || (stats && !old && !empties(path)))
    if (blocked || !same(old, contentOf(before))) conflicts.push(path)
    else steps.push({ path, old, next: next && { ...next, permissions: inherited(old, next), owner: old?.owner } })
  }
  return { steps: [...steps.filter(step => !step.next), ...steps.filter(step => step.next)], conflicts }
}

function read(file: string, stats: fs.Stats): Content {
  const symlink = stats.isSymbolicLink()
  const bytes = symlink ? fs.readlinkSync(file, 'buffer') : fs.readFileSync(file)
  return {
    bytes,
    symlink,
    owner: stats,
    permissions: stats.mode & 0o7777,
    executable: !symlink && (stats.mode & 0o100) !== 0,
  }
}

/** A private file stays private: only the executable bits follow the change. */
function inherited(old: Content | undefined, next: Content): number | undefined {
  if (old?.permissions === undefined || old.symlink) return undefined
  if (old.executable === next.executable) return old.permissions
  return next.executable ? old.permissions | ((old.permissions & 0o444) >> 2) : old.permissions & 0o666
}

/** Both versions of every file are written aside first, so that going on and going back take only renames. */
function commit(root: string, steps: PlannedWrite[], staging: string, newFolders: string[]): void {
  const done: { path: string; backup: string | undefined }[] = []
  try {
    const staged = steps.map(({ path, old, next }, index) => ({
      path,
      backup: old && stage(join(staging, `${index}.old`), old),
      isNew: !old,
      fresh: next && stage(join(staging, `${index}.new`), next),
    }))
    for (const step of staged) {
      put(root, step.path, step.fresh)
      done.push(step)
      if (step.isNew) inheritOwner(join(root, step.path))
    }
  } catch (cause) {
    for (const { path, backup } of done.reverse()) put(root, path, backup)
    removeIfEmpty(root, newFolders)
    const reason = cause instanceof Error ? cause.message : cause
    throw new Error(`Could not write to ${root}, so nothing was changed: ${reason}. Fix that and try again.`, { cause })
  }
}

function stage(file: string, { bytes, symlink, permissions, executable, owner }: Content): string {
  if (symlink) fs.symlinkSync(bytes, file)
  else fs.writeFileSync(file, bytes, { mode: executable ? 0o777 : 0o666, flush: true })
  if (owner) setOwner(file, owner)
  if (!symlink && permissions !== undefined) fs.chmodSync(file, permissions)
  return file
}

/** Moves `staged` to `path`, or without it removes `path`. */
function put(root: string, path: string, staged: string | undefined): void {
  const file = join(root, path)
  if (!staged) {
    fs.unlinkSync(file)
    return
  }
  for (const folder of parentsOf(path).map(each => join(root, each))) {
    if (fs.mkdirSync(folder, { recursive: true })) inheritOwner(folder)
  }
  if (fs.lstatSync(file, { throwIfNoEntry: false })?.isDirectory()) removeEmpty(file)
  fs.renameSync(staged, file)
}

function removeEmpty(dir: string): void {
  for (const child of fs.readdirSync(dir, { withFileTypes: true })) {
    if (child.isDirectory()) removeEmpty(join(dir, child.name))
  }
  fs.rmdirSync(dir)
}

function removeIfEmpty(root: string, folders: string[]): void {
  const stat = statsUnder(root)
  for (const folder of [...new Set(folders)].sort((a, b) => b.length - a.length)) {
    try {
      if (stat(folder)?.isDirectory()) fs.rmdirSync(join(root, folder))
    } catch {}
  }
}

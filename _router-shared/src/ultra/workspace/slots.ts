// Named worktrees: each is reset to a tree for a worker or a check, and frozen into a tree afterwards.
import { chmod, lstat, mkdir, readFile, rm, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { capture } from './capture.ts'
import { LASTING_CACHES, prepareEnvironment } from './environment.ts'
import { erase } from './erase.ts'
import { folderReader } from './folder-reader.ts'
import type { IgnoredFile, IgnoredFiles } from './ignored-files.ts'
import { ALWAYS_IGNORED, ruleFor } from './ignores.ts'
import type { Project } from './layout.ts'
import { plainName } from './layout.ts'
import { type Files, listFiles, plainLister } from './listing.ts'
import { takeTurns } from './one-at-a-time.ts'
import { linkParentFolders } from './parent-folders.ts'
import { matcher } from './path-patterns.ts'
import { placeWorktrees } from './placement.ts'
import { isAltered, isLocked, type Memory, reset } from './reset.ts'
import { bytesOf, type Store, type Tree } from './store.ts'
import { sweepRun } from './sweep.ts'
import type { UserTree } from './user-tree.ts'
import { createWorkerRepository } from './worker-repository.ts'

export interface Worktree {
  dir: string
  /** What workers and checks get on top of their environment. */
  env: Record<string, string>
}

export interface Slots {
  /**
   * Resets a slot to exactly `tree`, whatever was left there. Ignored files that match a glob in `withhold`
   * are not given to it.
   */
  checkout(slot: string, tree: Tree, options?: { withhold?: string[] }): Promise<Worktree>
  /** The slot's files as they are now, without ignored files, ignored files and tools' own output. */
  freeze(slot: string): Promise<Tree>
  /** Ignored files, other than packages, that were given to the slot and have been written to, replaced or removed. */
  changedIgnoredFiles(slot: string): string[]
  removeWorktrees(): Promise<void>
}

/** Written when a checkout is complete, so that a later process can freeze the slot. */
interface Checkout {
  dir: string
  tree: Tree
  given: string[]
}

const MAX_NEW_FILES = 10_000
const MAX_NEW_BYTES = 256 * 2 ** 20

export function openSlots(store: Store, user: UserTree, project: Project, runId: string): Slots {
  const records = join(store.dir, 'slots')
  const recordOf = (slot: string, kind: string) => join(records, `${plainName(slot, 'slot name')}.${kind}`)
  const turns = takeTurns()
  const memories = new Map<string, Memory>()
  const watches = new Map<string, () => string[]>()
  const prefix = user.versioned ? user.prefix : ''
  let home: Promise<string> | undefined

  async function checkout(slot: string, tree: Tree, withhold: string[]): Promise<Worktree> {
    await mkdir(records, { recursive: true })
    await rm(recordOf(slot, 'json'), { force: true })
    const [entries, ignoredFiles, rules] = await Promise.all([store.entries(tree), user.ignoredFiles(), user.rules()])
    home ??= placeWorktrees(project, runId, [...entries.keys(), ...ignoredFiles.keys()])
    const top = join(await home, slot)
    const dir = resolve(top, prefix)
    const memory = memories.get(slot) ?? (await startAfresh(slot, top, dir))

    const target = { tree, ignoredFiles: without(ignoredFiles, withhold), root: user.root, spared: LASTING_CACHES }
    const given = await reset(store, dir, target, memory)
    const unseen = given.filter(path => !path.includes('node_modules/') && ignoredFiles.get(path)?.kind !== 'folder')
    watches.set(slot, () => unseen.filter(path => isAltered(dir, path, ignoredFiles.get(path) as IgnoredFile, memory)))
    createWorkerRepository(store, dir, tree, memory.index, [...rules, ...ALWAYS_IGNORED, ...unseen.map(ruleFor)])
    const env = prepareEnvironment(user.root, dir, top)
    await writeFile(recordOf(slot, 'json'), JSON.stringify({ dir, tree, given } satisfies Checkout))
    return { dir, env }
  }

  /** Nothing that an earlier process left of a slot is trusted: a crash may have torn it. */
  async function startAfresh(slot: string, top: string, dir: string): Promise<Memory> {
    const memory = { index: recordOf(slot, 'index'), read: folderReader(dir), copies: new Map(), unlocked: false }
    await Promise.all([erase(top), erase(memory.index)])
    linkParentFolders(top, user.root, prefix)
    memories.set(slot, memory)
    return memory
  }

  async function freeze(slot: string): Promise<Tree> {
    const record = await readFile(recordOf(slot, 'json'), 'utf8').catch(() => undefined)
    const last: Checkout | undefined = record ? JSON.parse(record) : undefined
    if (!last || !(await lstat(last.dir).catch(() => undefined))?.isDirectory()) {
      throw new Error(`The worktree "${slot}" of run ${runId} is missing, so its work cannot be collected.`)
    }
    const entries = await store.entries(last.tree)
    await writeFile(recordOf(slot, 'ignore'), (await user.rules()).join('\n'))
    const lister = plainLister(store.dir, '--exclude-from', recordOf(slot, 'ignore'))
    const { files } = await listFiles(last.dir, lister, entries.keys())
    for (const path of last.given) files.delete(path)
    await requireModest(store, slot, files, last.tree)
    for (const [path, { mode }] of files) if (isLocked(mode)) await chmod(join(last.dir, path), mode | 0o644)
    const memory = memories.get(slot)
    if (memory) memory.unlocked = true
    return capture(store, last.dir, recordOf(slot, 'index'), files)
  }

  return {
    checkout: (slot, tree, { withhold = [] } = {}) => turns.take(slot, () => checkout(slot, tree, withhold)),
    freeze: slot => turns.take(slot, () => freeze(slot)),
    changedIgnoredFiles: slot => watches.get(slot)?.() ?? [],
    async removeWorktrees() {
      await turns.finished()
      memories.clear()
      home = undefined
      await sweepRun(project, runId)
    },
  }
}

function without(ignoredFiles: IgnoredFiles, globs: string[]): IgnoredFiles {
  if (globs.length === 0) return ignoredFiles
  const withheld = matcher(globs)
  return new Map([...ignoredFiles].filter(([path]) => !withheld(path)))
}

async function requireModest(store: Store, slot: string, files: Files, start: Tree): Promise<void> {
  const before = await store.entries(start)
  const added = [...files.keys()].filter(path => !before.has(path)).length
  const bytes = [...files.values()].reduce((sum, { size }) => sum + size, 0)
  const tooHeavy = bytes > MAX_NEW_BYTES && bytes - (await bytesOf(store, start)) > MAX_NEW_BYTES
  if (added <= MAX_NEW_FILES && !tooHeavy) return
  throw new Error(
    `The worktree "${slot}" grew by more than ${tooHeavy ? `${MAX_NEW_BYTES / 2 ** 20} MB` : `${MAX_NEW_FILES} files`}. ` +
      'Remove generated files, or list them in .gitignore.',
  )
}

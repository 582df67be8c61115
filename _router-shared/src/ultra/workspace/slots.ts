// Named worktrees: each is reset to a tree for a worker or a check, and frozen into a tree afterwards.
import { chmod, lstat, mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { capture } from './capture.ts'
import { asFields, fieldsOf, GitError, onFolder } from './git.ts'
import { objectLender } from './history.ts'
import { ALWAYS_IGNORED, FOLDER_MARK, ruleFor } from './ignores.ts'
import { folderOf, isReserved, type Project, plainName } from './layout.ts'
import { type Files, listFiles, plainLister } from './listing.ts'
import { takeTurns } from './one-at-a-time.ts'
import { earlierCheckout, plainWorktrees } from './plain-worktrees.ts'
import { isLocked } from './reset.ts'
import { sealedWorktrees } from './sealed-worktrees.ts'
import { bytesOf, type Store, type Tree } from './store.ts'
import { sweepRun } from './sweep.ts'
import type { UserTree } from './user-tree.ts'
import type { Checkout, CheckoutOptions, Checkouts, FileWrite, Worktree, WorktreeSource } from './worktree.ts'

export type { Worktree }

export interface Slots {
  /** Resets a slot to exactly `tree`, whatever was left there. */
  checkout(slot: string, tree: Tree, options?: CheckoutOptions): Promise<Worktree>
  /** The slot's files as they are now, without ignored files and tools' own output. */
  freeze(slot: string): Promise<Tree>
  /** The user's ignored data that was copied to a plain slot and has been written to, replaced or removed. */
  changedIgnoredFiles(slot: string): string[]
  /** Those of a sealed command's writes that are to the slot's tree or the user's ignored data, or add to the tree. */
  notableWrites(slot: string, writes: FileWrite[]): Promise<FileWrite[]>
  removeWorktrees(): Promise<void>
}

const MAX_NEW_FILES = 10_000
const MAX_NEW_BYTES = 256 * 2 ** 20

export function openSlots(store: Store, user: UserTree, project: Project, runId: string, sealedHome?: string): Slots {
  const records = join(store.dir, 'slots')
  const recordOf = (slot: string, kind: string) => join(records, `${plainName(slot, 'slot name')}.${kind}`)
  const turns = takeTurns()
  const checkouts = new Map<string, Checkout>()
  let making = startMaking()

  function startMaking(): { source: WorktreeSource; plain: Checkouts; sealed?: Checkouts } {
    const source = { store, user, project, runId, recordOf, lend: objectLender({ ...user, store, folder: records }) }
    return { source, plain: plainWorktrees(source), ...(sealedHome && { sealed: sealedWorktrees(source, sealedHome) }) }
  }

  async function checkout(slot: string, tree: Tree, options: CheckoutOptions): Promise<Worktree> {
    checkouts.delete(plainName(slot, 'slot name'))
    await mkdir(records, { recursive: true })
    const made = await ((!options.plain && making.sealed) || making.plain)(slot, tree, options)
    checkouts.set(slot, made)
    return { dir: made.dir, env: made.env }
  }

  async function checkedOut(slot: string): Promise<Checkout> {
    const last = checkouts.get(slot) ?? (await earlierCheckout(making.source, slot))
    if (last && (await lstat(last.dir).catch(() => undefined))?.isDirectory()) return last
    throw new Error(`The worktree "${slot}" of run ${runId} is missing, so its work cannot be collected.`)
  }

  async function ruleFile(slot: string, rules: string[]): Promise<string> {
    await writeFile(recordOf(slot, 'ignore'), rules.join('\n'))
    return recordOf(slot, 'ignore')
  }

  async function freeze(slot: string): Promise<Tree> {
    const last = await checkedOut(slot)
    await last.beforeFreezing?.()
    const entries = await store.entries(last.tree)
    const lister = plainLister(store.dir, '--exclude-from', await ruleFile(slot, last.rules))
    const { files } = await listFiles(last.dir, lister, entries.keys())
    for (const path of files.keys()) if (last.isGiven(path)) files.delete(path)
    await requireModest(store, slot, files, last.tree)
    for (const [path, { mode }] of files) if (isLocked(mode)) await chmod(join(last.dir, path), mode | 0o644)
    last.memory.unlocked = true
    return capture(last.store, last.dir, last.memory.index, files)
  }

  async function notableWrites(slot: string, writes: FileWrite[]): Promise<FileWrite[]> {
    const { dir, tree, rules } = await checkedOut(slot)
    const [entries, { ignored }] = await Promise.all([store.entries(tree), user.contents()])
    const added = writes.flatMap(({ path, status }) => (status === 'added' && !isReserved(path) ? path : []))
    // Tools mark a new folder of their own with one of these.
    const marked = added.filter(path => FOLDER_MARK.test(path) || path.endsWith('/.gitignore')).map(folderOf)
    const file = await ruleFile(slot, [...rules, ...ALWAYS_IGNORED, ...marked.map(ruleFor)])
    const isIgnored = await ignoredAmong(store, dir, file, added)
    return writes.filter(({ path, status }) =>
      status === 'added'
        ? !isReserved(path) && !isIgnored.has(path)
        : entries.has(path) || ignored.get(path)?.kind === 'data',
    )
  }

  return {
    checkout: (slot, tree, options = {}) => turns.take(slot, () => checkout(slot, tree, options)),
    freeze: slot => turns.take(slot, () => freeze(slot)),
    changedIgnoredFiles: slot => checkouts.get(slot)?.altered() ?? [],
    notableWrites: async (slot, writes) => (writes.length > 0 ? notableWrites(slot, writes) : []),
    async removeWorktrees() {
      await turns.finished()
      checkouts.clear()
      making = startMaking()
      await sweepRun(project, runId)
    },
  }
}

/** The paths need not exist. */
async function ignoredAmong(
  { git, dir: gitDir }: Store,
  dir: string,
  rules: string,
  paths: string[],
): Promise<Set<string>> {
  if (paths.length === 0) return new Set()
  const { cwd, env } = onFolder(dir, join(gitDir, 'none'))
  const args = ['-c', `core.excludesFile=${rules}`, 'check-ignore', '--no-index', '-z', '--stdin']
  const input = asFields(paths.map(path => `./${path}`))
  const found = await git(args, { cwd, env: { ...env, GIT_LITERAL_PATHSPECS: '0' }, input }).then(fieldsOf, error => {
    if (error instanceof GitError && error.exitCode === 1) return []
    throw error
  })
  return new Set(found.map(path => path.slice('./'.length)))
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

// Reads the user's tree: its files as a snapshot, and what worktrees get of its ignored files. Nothing here writes to it.
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { capture } from './capture.ts'
import { lineOf, userGit } from './git.ts'
import { type IgnoredFiles, planIgnoredFiles } from './ignored-files.ts'
import { outerRules, repositoryPrefix } from './ignores.ts'
import { isVersioned, listFiles, listIgnored, plainLister, userLister } from './listing.ts'
import { stampOf } from './reset.ts'
import type { Store, Tree } from './store.ts'

export interface GitHead {
  /** `HEAD` when it is detached. */
  branch: string
  /** A merge, a rebase or the like is under way. */
  busy: boolean
}

const UNFINISHED = ['MERGE_HEAD', 'rebase-merge', 'rebase-apply', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'BISECT_LOG']

async function headOf(root: string): Promise<GitHead> {
  const ask = async (...args: string[]): Promise<string> => lineOf(await userGit(args, { cwd: root }))
  const marks = await ask('rev-parse', ...UNFINISHED.flatMap(name => ['--git-path', name]))
  return {
    branch: (await ask('branch', '--show-current')) || 'HEAD',
    busy: marks.split('\n').some(path => existsSync(resolve(root, path))),
  }
}

export interface UserTree {
  root: string
  /** The way from the top of the enclosing repository, if any, to `root`. */
  prefix: string
  /** The enclosing repository does not ignore `root`. */
  versioned: boolean
  snapshot(): Promise<Tree>
  /** Planned when first asked for after a snapshot. */
  ignoredFiles(): Promise<IgnoredFiles>
  /** The outermost ones. */
  ignoredPaths(): Promise<string[]>
  /** Changes when an ignored file that worktrees get does. Installed packages are left out, to keep it quick. */
  ignoredFilesStamp(): Promise<string>
  head(): Promise<GitHead | undefined>
  /** Ignore rules that the tree's own files do not hold. */
  rules(): Promise<string[]>
}

export async function openUserTree(store: Store, root: string): Promise<UserTree> {
  const [prefix = '', versioned] = await Promise.all([repositoryPrefix(root), isVersioned(root)])
  const lister = userLister(root, versioned, plainLister(store.dir))
  const index = join(store.dir, 'snapshot.index')
  // An index is only a cache, and a crash may have torn it.
  await rm(index, { force: true })
  let ignoredFiles: Promise<IgnoredFiles> | undefined
  let rules: Promise<string[]> | undefined

  async function plan(): Promise<IgnoredFiles> {
    const listing = await listFiles(root, lister)
    return planIgnoredFiles(root, await listIgnored(root, lister, listing), listing.files)
  }

  const planned = (): Promise<IgnoredFiles> => (ignoredFiles ??= plan())

  return {
    root,
    prefix,
    versioned,
    async snapshot() {
      ignoredFiles = undefined
      return capture(store, root, index, (await listFiles(root, lister)).files)
    },
    ignoredFiles: planned,
    ignoredPaths: async () => listIgnored(root, lister, await listFiles(root, lister)),
    async ignoredFilesStamp() {
      const given = [...(await planned())].filter(
        ([path, { kind }]) => kind !== 'folder' && !path.includes('node_modules/'),
      )
      return createHash('sha256')
        .update(given.map(([path]) => stampOf(join(root, path))).join())
        .digest('hex')
        .slice(0, 8)
    },
    head: async () => (versioned ? headOf(root) : undefined),
    rules: () => (rules ??= versioned ? outerRules(root, prefix) : Promise.resolve([])),
  }
}

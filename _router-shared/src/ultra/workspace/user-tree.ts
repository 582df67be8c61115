// Reads the user's tree: its files as a snapshot, and what worktrees borrow from it. Nothing here writes to it.
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { capture } from './capture.ts'
import { type IgnoredFiles, planIgnoredFiles } from './ignored-files.ts'
import { outerRules, repositoryPrefix } from './ignores.ts'
import { isVersioned, listFiles, listIgnored, plainLister, userLister } from './listing.ts'
import type { Store, Tree } from './store.ts'

export interface UserTree {
  root: string
  /** The way from the top of the enclosing repository, if any, to `root`. */
  prefix: string
  /** The enclosing repository does not ignore `root`. */
  versioned: boolean
  snapshot(): Promise<Tree>
  /** Planned when first asked for after a snapshot. */
  ignoredFiles(): Promise<IgnoredFiles>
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

  return {
    root,
    prefix,
    versioned,
    async snapshot() {
      ignoredFiles = undefined
      return capture(store, root, index, (await listFiles(root, lister)).files)
    },
    ignoredFiles: () => (ignoredFiles ??= plan()),
    rules: () => (rules ??= versioned ? outerRules(root, prefix) : Promise.resolve([])),
  }
}

// What a worktree is to its users, and what the two ways of making one have in common.
import type { ObjectLender } from './history.ts'
import type { Project } from './layout.ts'
import type { Memory } from './reset.ts'
import type { Store, Tree } from './store.ts'
import type { UserTree } from './user-tree.ts'

export interface Worktree {
  /** Its files. What this process and commands write there, the other sees. Replace a file of the tree, never write into it. */
  dir: string
  /** What workers and checks get on top of their environment. */
  env: Record<string, string>
}

export interface CheckoutOptions {
  /** Globs of the user's files that it must not get, as ignored files or through git. */
  withhold?: string[]
  /** It gets none of the user's build outputs. */
  withoutOutputs?: boolean
  /** Only commands will look at it, so `dir` need not hold all of its files. It cannot be frozen if they are sealed. */
  forChecks?: boolean
  /** Its commands will not be sealed, as on a cluster. */
  plain?: boolean
}

export interface FileWrite {
  path: string
  status: 'added' | 'changed' | 'removed'
}

/** What worktrees are made from. */
export interface WorktreeSource {
  store: Store
  user: UserTree
  project: Project
  runId: string
  lend: ObjectLender
  /** A file in the run's git directory for what is known of a slot. */
  recordOf(slot: string, kind: string): string
}

export interface Checkout extends Worktree {
  tree: Tree
  memory: Memory
  /** The store, with the settings that suit this worktree's files. */
  store: Store
  /** Ignore rules that the tree's own files do not hold. */
  rules: string[]
  /** Whether this is one of the user's ignored files, which stays out of every tree. */
  isGiven(path: string): boolean
  /** Those of them that have been written to, replaced or removed. A sealed shell tells that itself. */
  altered(): string[]
  beforeFreezing?(): Promise<unknown>
}

export type Checkouts = (slot: string, tree: Tree, options: CheckoutOptions) => Promise<Checkout>

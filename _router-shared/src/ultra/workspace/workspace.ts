// One run's view of the user's project: trees in a private git directory, worktrees, and the way back.
import { LRUCache } from 'lru-cache'
import { type Branches, openBranches } from './branches.ts'
import { withFilesOnDisk } from './capture.ts'
import { type Diff, diff, writePatch } from './diff.ts'
import type { FolderFacts } from './folder-facts.ts'
import { factsBefore } from './folder-facts.ts'
import type { Project } from './layout.ts'
import { gitDir } from './layout.ts'
import { merge } from './merge.ts'
import { takeTurns } from './one-at-a-time.ts'
import { makeRouterFolder } from './router-folder.ts'
import { openSlots, type Slots } from './slots.ts'
import { type Change, differences, MODE, openStore, readFromTree, type Store, type Tree, withFiles } from './store.ts'
import type { UserTree } from './user-tree.ts'
import { openUserTree } from './user-tree.ts'
import { type Applied, apply } from './write-files.ts'

export interface Workspace extends Slots, Branches, Pick<UserTree, 'ignoredPaths' | 'ignoredFilesStamp' | 'head'> {
  /** The user's folder, with symlinks resolved. */
  root: string
  /** The user's files as they are now, byte for byte: tracked or not, but not ignored. */
  snapshot(): Promise<Tree>
  /** `tree` with these paths as they are in the user's folder, ignored or not. */
  withUsersFiles(tree: Tree, paths: string[]): Promise<Tree>
  diff(from: Tree, to: Tree): Promise<Diff>
  /** Writes a patch that `git apply` takes in `root`. */
  writePatch(change: Change, file: string): Promise<void>
  /** `onto` with `change` merged in; undefined on a conflict. */
  merge(onto: Tree, change: Change): Promise<Tree | undefined>
  /** `tree` with these files set or, where null, removed. A file that is executable stays so. */
  withFiles(tree: Tree, files: Record<string, string | Uint8Array | null>, executables?: string[]): Promise<Tree>
  executables(tree: Tree): Promise<string[]>
  read(tree: Tree, path: string): Promise<Buffer | undefined>
  list(tree: Tree): Promise<string[]>
  entries: Store['entries']
  /** Keeps `tree` as `refs/pins/<name>` of the private git directory. */
  pin(name: string, tree: Tree): Promise<void>
  /**
   * Writes the files that differ into the user's tree, if each is still as in `change.from` or already as in
   * `change.to`. On a conflict, or a failure (which rejects), nothing is changed. An undo passes what `before` gave.
   */
  apply(change: Change, before?: FolderFacts): Promise<Applied>
  /** What trees do not hold, and applying this change would lose. */
  before(change: Change): Promise<FolderFacts>
}

/**
 * Opens a run's workspace, new or left by a crash. The caller holds the run's lock. With a `sealedHome`, worktrees
 * are made there for a sealed shell; without one they are plain copies.
 */
export async function openWorkspace(project: Project, runId: string, sealedHome?: string): Promise<Workspace> {
  const { root } = project
  await makeRouterFolder(root)
  const store = await openStore(gitDir(root, runId))
  const user = await openUserTree(store, root)
  const turns = takeTurns()
  const merges = new LRUCache<string, { tree: Tree | undefined }, { onto: Tree; change: Change }>({
    max: 1000,
    fetchMethod: async (_key, _stale, { context }) => ({ tree: await merge(store, context.onto, context.change) }),
  })
  // A candidate's diff is asked for at every step from its freezing to its ruling.
  const diffs = new LRUCache<string, Diff, Change>({
    maxSize: 2 ** 24,
    sizeCalculation: ({ patch }) => 1000 + patch.length,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => diff(store, context),
  })

  return {
    root,
    ...openSlots(store, user, project, runId, sealedHome),
    ...openBranches(store, user),
    snapshot: user.snapshot,
    diff: (from, to) => diffs.forceFetch([from, to].join(), { context: { from, to } }),
    writePatch: (change, file) => writePatch(store, change, file, user.prefix),
    merge: async (onto, change) =>
      (await merges.forceFetch([onto, change.from, change.to].join(), { context: { onto, change } })).tree,
    withFiles: (tree, files, executables) => withFiles(store, tree, files, executables),
    executables: async tree =>
      [...(await store.entries(tree))].flatMap(([path, { mode }]) => (mode === MODE.executable ? path : [])),
    read: (tree, path) => readFromTree(store, tree, path),
    list: async tree => [...(await store.entries(tree)).keys()],
    entries: store.entries,
    pin: (name, tree) =>
      turns.take('pin', async () => void (await store.git(['update-ref', `refs/pins/${name}`, tree]))),
    apply: (change, before) => apply(store, root, change, before),
    before: async change => factsBefore(root, await differences(store, change)),
    withUsersFiles: (tree, paths) => withFilesOnDisk(store, root, tree, paths),
    ignoredPaths: user.ignoredPaths,
    ignoredFilesStamp: user.ignoredFilesStamp,
    head: user.head,
  }
}

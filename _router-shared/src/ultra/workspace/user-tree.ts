// Reads the user's tree: its files as a snapshot, its ignored files and its history. Nothing here writes to it.
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { capture } from './capture.ts'
import { type FolderContents, watchFolder } from './folder-contents.ts'
import { lineOf, userGit } from './git.ts'
import { type GitHistory, readHistory } from './history.ts'
import { outerRules, repositoryPrefix } from './ignores.ts'
import { type Files, isVersioned, listFiles, plainLister, userLister } from './listing.ts'
import { takeTurns } from './one-at-a-time.ts'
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

export interface Snapshot {
  tree: Tree
  files: Files
}

export interface UserTree {
  root: string
  /** The way from the top of the enclosing repository, if any, to `root`. */
  prefix: string
  /** The enclosing repository does not ignore `root`. */
  versioned: boolean
  snapshot(): Promise<Tree>
  /** The latest snapshot that this process took. It takes one if there is none. */
  lastSnapshot(): Promise<Snapshot>
  contents(): Promise<FolderContents>
  /** The outermost ones. */
  ignoredPaths(): Promise<string[]>
  /** Changes when an ignored file does, or a package is installed. */
  ignoredFilesStamp(): Promise<string>
  history(): Promise<GitHistory | undefined>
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
  const watch = watchFolder(root, lister)
  const turns = takeTurns()
  let latest: Promise<Snapshot> | undefined
  let history: Promise<GitHistory | undefined> | undefined
  let rules: Promise<string[]> | undefined

  function takeSnapshot(): Promise<Snapshot> {
    latest = turns.take('snapshot', async () => {
      const { files } = await listFiles(root, lister)
      return { tree: await capture(store, root, index, files), files }
    })
    return latest
  }

  return {
    root,
    prefix,
    versioned,
    snapshot: async () => (await takeSnapshot()).tree,
    lastSnapshot: () => latest ?? takeSnapshot(),
    contents: watch.contents,
    ignoredPaths: async () => (await watch.contents()).outermost,
    ignoredFilesStamp: watch.stamp,
    history: () => (history ??= versioned ? readHistory(root) : Promise.resolve(undefined)),
    head: async () => (versioned ? headOf(root) : undefined),
    rules: () => (rules ??= versioned ? outerRules(root, prefix) : Promise.resolve([])),
  }
}

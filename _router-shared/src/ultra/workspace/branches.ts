// Reads the user's HEAD as a tree of the run, and writes trees as commits on a new branch of their repository.
//
// Only objects and one new ref are written there, and no hook runs. Unlike the rest of the workspace, this uses the
// repository's filters and line endings as `git add` would: without them an LFS or git-crypt file would be committed raw.
import { existsSync } from 'node:fs'
import { mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { firstFew, Refusal } from '../../messages/reason.ts'
import { withFilesOnDisk } from './capture.ts'
import { asFields, fieldsOf, type Git, lineOf, onFolder, userGit } from './git.ts'
import { parentsOf } from './layout.ts'
import { isVersioned } from './listing.ts'
import { differences, type Store, type Tree } from './store.ts'
import type { UserTree } from './user-tree.ts'

export interface Committed {
  commit: string
  /** The workspace's files as a checkout of it has them. */
  tree: Tree
  submodules: string[]
}

export interface PlannedCommit {
  tree: Tree
  message: string
}

export interface Branches {
  committed(): Promise<Committed>
  /** Gives the ids of the commits, oldest first. */
  writeBranch(name: string, base: Committed, commits: PlannedCommit[]): Promise<string[]>
}

const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.splitIndex=false',
  'core.sparseCheckout=false',
  'i18n.commitEncoding=UTF-8',
].flatMap(setting => ['-c', setting])

const succeeds = (call: Promise<unknown>): Promise<boolean> =>
  call.then(
    () => true,
    () => false,
  )

/** Throws what would keep a branch of this name from being written. */
export async function requireNewBranch(root: string, name: string): Promise<void> {
  const git = (...args: string[]): Promise<Buffer> => userGit(args, { cwd: root })
  if (!(await isVersioned(root))) throw new Refusal('branch.noRepository', root)
  if (!(await succeeds(git('rev-parse', '--verify', 'HEAD^{commit}')))) throw new Refusal('branch.noCommit')
  const isName =
    !/^(-|HEAD$|@$|refs\/)|\0/.test(name) && (await succeeds(git('check-ref-format', `refs/heads/${name}`)))
  if (!isName) throw new Refusal('branch.badName', name)
  // Git keeps `a/b` in a folder `a`, and many file systems ignore letter case.
  const isUnder = (a: string, b: string): boolean => `${a}/`.toLowerCase().startsWith(`${b}/`.toLowerCase())
  const names = lineOf(await git('for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads')).split('\n')
  const isRemotes = await succeeds(git('show-ref', '--verify', `refs/remotes/${name}`))
  const taken = isRemotes ? name : names.find(other => isUnder(name, other) || isUnder(other, name))
  if (taken) throw new Refusal('branch.exists', taken)
}

/** The user's own name and address or, where git has none, the program's. */
async function identityIn(root: string): Promise<Record<string, string>> {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => /^GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)$/.test(name)),
  ) as Record<string, string>
  for (const role of ['AUTHOR', 'COMMITTER']) {
    if (await succeeds(userGit(['var', `GIT_${role}_IDENT`], { cwd: root, env }))) continue
    Object.assign(env, { [`GIT_${role}_NAME`]: 'Router Trio', [`GIT_${role}_EMAIL`]: 'router-trio@localhost' })
  }
  return env
}

export function openBranches(store: Store, user: UserTree): Branches {
  const { root, prefix } = user
  const inRoot: Git = (args, options) => userGit([...SETTINGS, ...args], { cwd: root, ...options })

  /** The user's repository with an empty folder for its files, and an index of its own that holds `commit`. */
  async function inScratch<T>(commit: string, act: (git: Git, workspace: string) => Promise<T>): Promise<T> {
    const [dir, index] = [store.temporary(), store.temporary()]
    const env = { ...onFolder(dir, index).env, GIT_DIR: lineOf(await inRoot(['rev-parse', '--absolute-git-dir'])) }
    const git: Git = (args, options) => inRoot(args, { cwd: dir, env, ...options })
    await mkdir(join(dir, prefix), { recursive: true })
    try {
      await git(['read-tree', commit])
      return await act(git, join(dir, prefix))
    } finally {
      for (const path of [dir, index]) await rm(path, { recursive: true, force: true })
    }
  }

  const fromTop = (paths: string[]): { input: string } => ({ input: asFields(paths.map(path => prefix + path)) })

  /** Those that may not be as in HEAD. Git does not look at a file that is marked assume-unchanged or skip-worktree. */
  async function editedPaths(): Promise<Set<string>> {
    const status = [
      'status',
      '--porcelain',
      '-z',
      '--no-renames',
      '--untracked-files=no',
      '--ignore-submodules=all',
      '.',
    ]
    const edited = fieldsOf(await inRoot(status)).map(row => row.slice('XY '.length + prefix.length))
    const marked = fieldsOf(await inRoot(['ls-files', '-v', '-z'])).flatMap(row =>
      /^[a-zS]/.test(row) ? row.slice(2) : [],
    )
    return new Set([...edited, ...marked.filter(path => existsSync(join(root, path)))])
  }

  async function committed(): Promise<Committed> {
    const commit = lineOf(await inRoot(['rev-parse', '--verify', 'HEAD^{commit}']))
    const rows = fieldsOf(await inRoot(['ls-tree', '-r', '-z', commit]))
    const pathOf = (row: string): string => row.slice(row.indexOf('\t') + 1)
    const submodules = rows.filter(row => row.startsWith('160000')).map(pathOf)
    const tracked = new Set(rows.filter(row => !row.startsWith('160000')).map(pathOf))
    const now = await user.snapshot()
    const untracked = [...(await store.entries(now)).keys()].filter(
      path => !tracked.has(path) && !isIn(submodules, path),
    )
    const edited = [...(await editedPaths())].filter(path => tracked.has(path))
    const tree = await inScratch(commit, async (git, workspace) => {
      await git(['checkout-index', '-z', '--stdin'], fromTop(edited))
      return withFilesOnDisk(store, workspace, now, [...untracked, ...edited])
    })
    return { commit, tree, submodules }
  }

  async function copyOut(tree: Tree, paths: string[], dir: string): Promise<void> {
    const index = store.temporary()
    await store.git(['read-tree', tree], onFolder(dir, index))
    await store.git(['checkout-index', '--force', '-z', '--stdin'], { ...onFolder(dir, index), input: asFields(paths) })
    await rm(index)
  }

  async function writeBranch(name: string, base: Committed, planned: PlannedCommit[]): Promise<string[]> {
    const env = await identityIn(root)
    const commits: string[] = []
    await inScratch(base.commit, async (git, workspace) => {
      for (const [index, { tree, message }] of planned.entries()) {
        const changes = await differences(store, { from: planned[index - 1]?.tree ?? base.tree, to: tree })
        const nested = changes.flatMap(({ path }) => (isIn(base.submodules, path) ? path : []))
        if (nested.length > 0) throw new Refusal('branch.submodule', firstFew(nested))
        const removed = changes.flatMap(({ path, after }) => (after ? [] : path))
        const written = changes.flatMap(({ path, after }) => (after ? path : []))
        await copyOut(tree, written, workspace)
        await git(['update-index', '--force-remove', '-z', '--stdin'], fromTop(removed))
        await git(['update-index', '--add', '--replace', '-z', '--stdin'], fromTop(written))
        const args = ['commit-tree', lineOf(await git(['write-tree'])), '-p', commits.at(-1) ?? base.commit]
        commits.push(lineOf(await inRoot(args, { env, input: message })))
      }
    })
    // The empty old value makes git refuse a branch that has appeared meanwhile.
    await inRoot(['update-ref', '-m', 'router-trio apply', `refs/heads/${name}`, commits.at(-1) as string, ''], { env })
    return commits
  }

  return { committed, writeBranch }
}

const isIn = (folders: string[], path: string): boolean => parentsOf(path).some(parent => folders.includes(parent))

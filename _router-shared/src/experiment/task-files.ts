// A task's files as trees in a private git directory, so that every trial starts from the same bytes.
import { existsSync, mkdirSync, rmSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { isInstalled } from '../ultra/workspace/build-outputs.ts'
import { capture } from '../ultra/workspace/capture.ts'
import { asFields, lineOf, onFolder, userGit } from '../ultra/workspace/git.ts'
import { FOLDER_MARK, repositoryPrefix } from '../ultra/workspace/ignores.ts'
import { isWithin, parentsOf } from '../ultra/workspace/layout.ts'
import {
  isVersioned,
  type Lister,
  listFiles,
  listIgnored,
  plainLister,
  userLister,
} from '../ultra/workspace/listing.ts'
import { editTree, type Store, type Tree } from '../ultra/workspace/store.ts'
import { journalFile } from './journal.ts'
import { knownFolders, partsOfSuite } from './known-folders.ts'
import type { SuiteTask } from './suite.ts'

export interface FrozenTask extends SuiteTask {
  start: Tree
  /** Laid over a result before it is checked. */
  hidden?: Tree
  /** Laid over the start, to show that the checks can pass. */
  solution?: Tree
  /** Ignored folders of `folder` that hold installed packages. */
  packages: string[]
}

/** Never asks a repository in `dir`, whose settings an arm may have written. */
export async function treeOf(store: Store, dir: string, known: Iterable<string> = [], lister?: Lister): Promise<Tree> {
  const index = store.temporary()
  const { files } = await listFiles(dir, lister ?? plainLister(store.dir), known)
  return capture(store, dir, index, files).finally(() => rmSync(index, { force: true }))
}

/** The files of `dir` at that commit. No other object of the repository is copied. */
export async function importCommit({ git }: Store, dir: string, commit: string): Promise<Tree> {
  const found = await userGit(['rev-parse', '--verify', '--end-of-options', `${commit}:./`], { cwd: dir }).catch(() => {
    throw new Error(`${dir} has no commit "${commit}"`)
  })
  const pack = await userGit(['pack-objects', '--revs', '--stdout', '--quiet'], { cwd: dir, input: found })
  await git(['index-pack', '--stdin'], { input: pack })
  return lineOf(found)
}

/** Writes these files of `tree`, by default all, over whatever is in their way. Git follows no link in doing so. */
export async function writeFiles(store: Store, tree: Tree, dir: string, paths?: string[]): Promise<void> {
  const index = store.temporary()
  mkdirSync(dir, { recursive: true })
  await store.git(['read-tree', tree], onFolder(dir, index))
  const which = paths ? ['-z', '--stdin'] : ['--all']
  await store.git(['checkout-index', '--force', ...which], { ...onFolder(dir, index), input: asFields(paths ?? []) })
  rmSync(index)
}

/** Not its build outputs or other ignored files: those were made from later code, or may hold a secret. */
async function installedIn(dir: string, lister: Lister): Promise<string[]> {
  const isEnvironment = (path: string): boolean =>
    ['pyvenv.cfg', 'conda-meta/history'].some(mark => existsSync(join(dir, path, mark)))
  const ignored = await listIgnored(dir, lister, await listFiles(dir, lister))
  const found = ignored.filter(path => (isInstalled(path) || isEnvironment(path)) && !FOLDER_MARK.test(path))
  return [...new Set(found)].filter(path => !parentsOf(path).some(parent => found.includes(parent)))
}

/** Suites and results are left out of the start: they may lie in the very project that the task is about. */
export async function freezeTask(store: Store, task: SuiteTask, suite: string): Promise<FrozenTask> {
  const { dir, folder, commit } = task
  const lister = userLister(folder, await isVersioned(folder), plainLister(store.dir))
  const whole = await (commit ? importCommit(store, folder, commit) : treeOf(store, folder, [], lister))
  const paths = [...(await store.entries(whole)).keys()]
  const results = paths.map(path => join(folder, path)).filter(path => path === journalFile(dirname(path)))
  const withheld = [...partsOfSuite(suite), ...knownFolders(), ...results.map(dirname)]
  const inside = withheld.filter(path => path !== folder && isWithin(folder, path)).map(path => relative(folder, path))
  const secret = paths.filter(path => inside.some(each => isWithin(each, path)))
  const part = (name: string) => (existsSync(join(dir, name)) ? treeOf(store, join(dir, name)) : undefined)
  return {
    ...task,
    start: await editTree(store, whole, new Map(secret.map(path => [path, undefined]))),
    hidden: await part('hidden'),
    solution: await part('solution'),
    packages: await installedIn(folder, lister),
  }
}

/** The git directory around `dir`, with the objects that it borrows and the runs' snapshots; and each of its checkouts. */
export async function repositoryAround(dir: string): Promise<{ history: string[]; checkouts: string[] }> {
  if ((await repositoryPrefix(dir).catch(() => undefined)) === undefined) return { history: [], checkouts: [] }
  const ask = async (...args: string[]): Promise<string> => lineOf(await userGit(args, { cwd: dir }))
  const listed = (await ask('worktree', 'list', '--porcelain')).match(/(?<=^worktree ).*/gm) ?? []
  const checkouts = [await ask('rev-parse', '--show-toplevel'), ...listed]
  const gitDir = await ask('rev-parse', '--git-common-dir')
  const borrowed = (await ask('-c', 'core.quotePath=false', 'count-objects', '-v')).match(/(?<=^alternate: ).*/gm) ?? []
  return { history: [resolve(dir, gitDir), ...borrowed, ...checkouts.map(path => join(path, '.router'))], checkouts }
}

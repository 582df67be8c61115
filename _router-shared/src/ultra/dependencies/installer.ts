// The packages that each tree needs in place of the user's. Each different set is installed once in a process.
import { posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { LRUCache } from 'lru-cache'
import pLimit from 'p-limit'
import { because, type Reason } from '../../messages/reason.ts'
import type { Site } from '../checks/trial.ts'
import { Pause } from '../pause.ts'
import { type PackageLayer, showLayers } from '../workspace/package-layers.ts'
import type { Tree } from '../workspace/store.ts'
import { withFilesFrom } from '../workspace/trees.ts'
import type { Worktree } from '../workspace/worktree.ts'
import {
  changeOfLock,
  type DependencyChange,
  dependencyChanges,
  differing,
  filesForInstall,
  filesOf,
  isSameInstall,
  locksIn,
  merged,
  objectionToInstalling,
  type TreeFiles,
} from './changes.ts'
import { isLockFile, lockedPackages } from './ecosystems/all.ts'
import { type Installed, type InstallJob, type InstallProblem, install, sourcesOf } from './install.ts'
import { watchUsersFiles } from './users-files.ts'

export interface TreePackages {
  layers: PackageLayer[]
  /** The lock files that a manager has found to fit their manifests. */
  locks: string[]
  /** What the user runs to get the same packages. */
  commands: string[]
  problem?: InstallProblem
}

export interface Installer {
  /** Why nothing can be installed in this run. */
  unavailable?: Reason
  packagesOf(tree: Tree): Promise<TreePackages>
  /** Shows a worktree the packages of this tree. Pauses the run if the registry does not answer. */
  provide(worktree: Worktree, tree: Tree): Promise<InstallProblem | undefined>
  /** A worker's tree with lock files that the managers made from those of `start`. Its own edits to them are dropped. */
  withLocks(tree: Tree, start: Tree, upgrade?: string[]): Promise<{ tree: Tree; problem?: InstallProblem }>
}

export function openInstaller(site: Site, isRemote: boolean): Installer {
  const { ledger, workspace, shell } = site
  const unavailable = isRemote ? because('install.cluster') : shell.sealed ? undefined : because('install.unsealed')
  const oneAtATime = pLimit(1)
  const done = new Map<string, Installed | InstallProblem>()
  const trees = new LRUCache<Tree, TreeFiles>({
    max: 8,
    ignoreFetchAbort: true,
    fetchMethod: tree => filesOf(workspace, tree),
  })
  const usersTree = watchUsersFiles(workspace)
  const originFiles = (): Promise<TreeFiles> => trees.forceFetch(ledger.state.origin)
  const usersFiles = async (): Promise<TreeFiles> => trees.forceFetch(await usersTree(await originFiles()))

  async function jobFor(
    change: DependencyChange,
    files: TreeFiles,
    upgrade: string[] = [],
  ): Promise<InstallJob | InstallProblem> {
    const users = await usersFiles()
    const recipe = await change.ecosystem.recipe({ ...change, root: workspace.root, files, usersFiles: users, upgrade })
    return 'code' in recipe ? { kind: 'cannot', reason: recipe } : { ...change, files, users, recipe }
  }

  async function keyOf(job: InstallJob, line: string, more: string[] = []): Promise<string> {
    const { folder, files, users } = job
    const ids = [...filesForInstall(job, files, users), ...more].sort().map(path => [path, files.entries.get(path)?.id])
    const gone = users.paths.filter(path => !files.has(path))
    return JSON.stringify([folder, line, ids, gone, users.tree, await workspace.ignoredFilesStamp()])
  }

  const run = (job: InstallJob, line: string, key: string): Promise<Installed | InstallProblem> =>
    oneAtATime(async () => {
      if (unavailable) return { kind: 'cannot', reason: unavailable }
      const objection = await objectionToInstalling(job, job.files, job.users)
      const result = objection
        ? { kind: 'failed' as const, reason: objection }
        : (done.get(key) ?? (await install(site, job, line)))
      if (!('kind' in result) || result.kind !== 'unreachable') done.set(key, result)
      return result
    })

  /** If the user's manifests have changed since the start, as by an applied result, their packages may go with either. */
  async function changesIn(files: TreeFiles): Promise<DependencyChange[]> {
    const sides = new Map([await originFiles(), await usersFiles()].map(side => [side.tree, side]))
    return merged((await Promise.all([...sides.values()].map(side => dependencyChanges(files, side)))).flat())
  }

  const lockedLine = ({ recipe }: InstallJob): string => recipe.locked ?? recipe.line
  const lockOf = ({ folder, recipe }: InstallJob): string => posix.join(folder, recipe.lock ?? '')

  async function installLocked(job: InstallJob): Promise<Installed | InstallProblem> {
    const result = await run(job, lockedLine(job), await keyOf(job, lockedLine(job)))
    const lock = lockOf(job)
    if ('kind' in result || !result.written[lock] || !job.files.has(lock) || job.recipe.locked) return result
    // Two changes to one lock file can merge cleanly and still not fit together.
    const fits = isDeepStrictEqual(
      lockedPackages(lock, `${result.written[lock]}`),
      lockedPackages(lock, await job.files.text(lock)),
    )
    return fits ? result : { kind: 'failed', reason: because('install.staleLock', lock) }
  }

  async function packagesOf(tree: Tree): Promise<TreePackages> {
    const packages: TreePackages = { layers: [], locks: [], commands: [] }
    const files = await trees.forceFetch(tree)
    const own = await dependencyChanges(files, await originFiles())
    const unlikeUsers = await dependencyChanges(files, await usersFiles())
    for (const change of await changesIn(files)) {
      const job = await jobFor(change, files)
      const result = 'kind' in job ? job : await installLocked(job)
      if ('layer' in result) packages.layers.push(result.layer)
      const asked = own.find(each => isSameInstall(each, change))
      if (!asked) continue
      if ('recipe' in job) {
        packages.commands.push(`${job.folder === '.' ? '' : `cd ${job.folder} && `}${job.recipe.forUser}`)
        if ('layer' in result && job.recipe.lock) packages.locks.push(lockOf(job))
      }
      if ('layer' in result) continue
      // With manifests that the user has or had, their packages will do if no others can be had.
      const isUsersOwn = !unlikeUsers.some(each => isSameInstall(each, change))
      if (result.kind !== 'cannot' && !isUsersOwn) packages.problem = result
      else if (changesPackages(asked)) packages.problem ??= { ...result, kind: 'cannot' }
    }
    return packages
  }

  async function withLocks(given: Tree, start: Tree, upgrade: string[] = []): ReturnType<Installer['withLocks']> {
    if (unavailable) return { tree: given, problem: (await packagesOf(given)).problem }
    const first = await trees.forceFetch(start)
    const edited = differing(await trees.forceFetch(given), first).filter(isLockFile)
    let tree = await withFilesFrom(workspace, given, start, edited)
    const files = await trees.forceFetch(tree)
    const renewals = await lockedAmong(files, upgrade)
    const all = await changesIn(files)
    for (const own of merged([...(await dependencyChanges(files, first)), ...[...renewals.keys()].map(changeOfLock)])) {
      const change = all.find(each => isSameInstall(each, own)) ?? own
      const names = locksIn(files, own.ecosystem, own.folder).flatMap(lock => renewals.get(lock) ?? [])
      const job = await jobFor(change, files, names)
      if ('kind' in job) return { tree, problem: job }
      const result = await run(job, job.recipe.line, await keyOf(job, job.recipe.line, sourcesOf(job)))
      if ('kind' in result) return { tree, problem: result }
      tree = await workspace.withFiles(tree, result.written)
      await reuseFor(await trees.forceFetch(tree), own, result)
    }
    return { tree }
  }

  /** The install that made a lock file also serves the tree that has it. */
  async function reuseFor(files: TreeFiles, made: DependencyChange, { layer }: Installed): Promise<void> {
    const change = (await changesIn(files)).find(each => isSameInstall(each, made))
    const job = change && (await jobFor(change, files))
    if (job && 'recipe' in job) done.set(await keyOf(job, lockedLine(job)), { layer, written: {} })
  }

  return {
    unavailable,
    packagesOf,
    withLocks,
    async provide({ dir }, tree) {
      const { layers, problem } = await packagesOf(tree)
      if (problem?.kind === 'unreachable') throw new Pause('error', because('paused.registry', problem.reason))
      showLayers(dir, layers)
      return problem
    },
  }
}

/** A new version of the project itself, say, shows in a lock file and changes no package. */
const changesPackages = ({ changes }: DependencyChange): boolean =>
  changes.length === 0 || changes.some(({ before, after }) => !isDeepStrictEqual(before, after))

/** Those of these packages that each lock file holds, if it holds any. */
async function lockedAmong(files: TreeFiles, names: string[]): Promise<Map<string, string[]>> {
  const found = new Map<string, string[]>()
  for (const path of names.length > 0 ? files.paths.filter(isLockFile) : []) {
    const entries = lockedPackages(path, await files.text(path)) ?? []
    const held = names.filter(name => entries.some(entry => entry.startsWith(`${name} `)))
    if (held.length > 0) found.set(path, held)
  }
  return found
}

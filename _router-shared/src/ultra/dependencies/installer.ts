// The packages that each tree needs in place of the user's. Each different set is installed once in a process.
import { join, posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { LRUCache } from 'lru-cache'
import pLimit from 'p-limit'
import { because, type Reason } from '../../messages/reason.ts'
import type { Site } from '../checks/trial.ts'
import { Pause } from '../pause.ts'
import { stampOf } from '../workspace/folder-contents.ts'
import { parentsOf } from '../workspace/layout.ts'
import { type PackageLayer, showLayers } from '../workspace/package-layers.ts'
import type { Tree } from '../workspace/store.ts'
import { withFilesFrom } from '../workspace/trees.ts'
import type { Worktree } from '../workspace/worktree.ts'
import {
  type DependencyChange,
  dependencyChanges,
  differing,
  filesForInstall,
  filesOf,
  objectionToInstalling,
  type TreeFiles,
} from './changes.ts'
import { ECOSYSTEMS, isLockFile, lockedPackages } from './ecosystems/all.ts'
import { type Installed, type InstallJob, type InstallProblem, install, sourcesOf } from './install.ts'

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

const SETTINGS_FILES = ECOSYSTEMS.flatMap(({ settings }) => settings.inProject)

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
  let latest: { stamp: string; tree: Promise<Tree> } | undefined

  /** The run's first tree, with the manifests and settings that the user has now: their packages go with those. */
  async function usersFiles(): Promise<TreeFiles> {
    const { origin } = ledger.state
    const { paths } = await trees.forceFetch(origin)
    if (paths.length === 0) return trees.forceFetch(origin)
    const settings = paths.flatMap(path => SETTINGS_FILES.map(name => posix.join(path, '..', name)))
    // An ignored one shows in every worktree as it is, and its credentials stay out of the run's git directory.
    const ignored = new Set(await workspace.ignoredPaths())
    const watched = [
      ...paths,
      ...new Set(settings.filter(path => ![path, ...parentsOf(path)].some(each => ignored.has(each)))),
    ]
    const stamp = watched.map(path => stampOf(join(workspace.root, path))).join()
    if (latest?.stamp !== stamp) latest = { stamp, tree: workspace.withUsersFiles(origin, watched) }
    return trees.forceFetch(await latest.tree)
  }

  async function jobFor(
    change: DependencyChange,
    files: TreeFiles,
    users: TreeFiles,
    upgrade: string[] = [],
  ): Promise<InstallJob | InstallProblem> {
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

  async function jobsIn(tree: Tree): Promise<(InstallJob | InstallProblem)[]> {
    const [files, users] = [await trees.forceFetch(tree), await usersFiles()]
    return Promise.all((await dependencyChanges(files, users)).map(change => jobFor(change, files, users)))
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
    const [files, origin] = [await trees.forceFetch(tree), await trees.forceFetch(ledger.state.origin)]
    const own = await dependencyChanges(files, origin)
    for (const job of await jobsIn(tree)) {
      const result = 'kind' in job ? job : await installLocked(job)
      if ('layer' in result) packages.layers.push(result.layer)
      // Where only the user has changed a manifest since, their packages will do if no others can be had.
      else if (
        own.some(result.kind === 'cannot' ? changesPackages : Boolean) &&
        (packages.problem?.kind ?? 'cannot') === 'cannot'
      )
        packages.problem = result
    }
    const users = await usersFiles()
    for (const change of own) {
      const job = await jobFor(change, files, origin)
      if ('kind' in job) continue
      packages.commands.push(`${job.folder === '.' ? '' : `cd ${job.folder} && `}${job.recipe.forUser}`)
      const isChecked = !unavailable && !packages.problem && (users.tree === origin.tree || packages.layers.length > 0)
      if (isChecked && job.recipe.lock) packages.locks.push(lockOf(job))
    }
    return packages
  }

  async function withLocks(given: Tree, start: Tree, upgrade: string[] = []): ReturnType<Installer['withLocks']> {
    if (unavailable) return { tree: given, problem: (await packagesOf(given)).problem }
    const edited = differing(await trees.forceFetch(given), await trees.forceFetch(start)).filter(isLockFile)
    let tree = await withFilesFrom(workspace, given, start, edited)
    const [files, users] = [await trees.forceFetch(tree), await usersFiles()]
    const changes = await dependencyChanges(files, await trees.forceFetch(start))
    for (const { ecosystem, folder } of [...changes, ...(await upgraded(files, changes, upgrade))]) {
      const isIt = (each: DependencyChange): boolean => each.ecosystem === ecosystem && each.folder === folder
      const change = (await dependencyChanges(files, users)).find(isIt) ?? { ecosystem, folder, changes: [], locks: [] }
      const locked = await Promise.all(
        locksOf(files, change).map(async lock => lockedPackages(lock, await files.text(lock)) ?? []),
      )
      const job = await jobFor(
        change,
        files,
        users,
        upgrade.filter(name => locked.flat().some(entry => entry.startsWith(`${name} `))),
      )
      if ('kind' in job) return { tree, problem: job }
      const result = await run(job, job.recipe.line, await keyOf(job, job.recipe.line, sourcesOf(job)))
      if ('kind' in result) return { tree, problem: result }
      tree = await workspace.withFiles(tree, result.written)
      // The same install serves the tree that has its lock file.
      for (const next of await jobsIn(tree)) {
        if (!('kind' in next) && isIt(next)) done.set(await keyOf(next, lockedLine(next)), { ...result, written: {} })
      }
    }
    return { tree }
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

const locksOf = (files: TreeFiles, { ecosystem, folder }: DependencyChange): string[] =>
  Object.keys(ecosystem.locks)
    .map(name => posix.join(folder, name))
    .filter(files.has)

/** The installs, besides `changes`, whose lock files hold one of these packages. */
async function upgraded(files: TreeFiles, changes: DependencyChange[], names: string[]): Promise<DependencyChange[]> {
  const found: DependencyChange[] = []
  for (const path of names.length > 0 ? files.paths.filter(isLockFile) : []) {
    const ecosystem = ECOSYSTEMS.find(({ locks }) => posix.basename(path) in locks) as DependencyChange['ecosystem']
    const folder = posix.dirname(path)
    const holdsOne = lockedPackages(path, await files.text(path))?.some(entry =>
      names.includes(entry.split(' ')[0] ?? ''),
    )
    if (holdsOne && !changes.some(each => each.ecosystem === ecosystem && each.folder === folder))
      found.push({ ecosystem, folder, changes: [], locks: [] })
  }
  return found
}

// Where a tree's dependencies differ from the user's, and whether what it asks for may be installed.
import { posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { because, type Reason } from '../../messages/reason.ts'
import { oneLine } from '../../text.ts'
import type { Entries, Tree } from '../workspace/store.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { beyond, type DependencyFiles, type Ecosystem, type ManifestChange, manifestAt } from './ecosystem.ts'
import { ECOSYSTEMS, ecosystemOf, isDependencyFile, isLockFile } from './ecosystems/all.ts'

export interface TreeFiles extends DependencyFiles {
  tree: Tree
  entries: Entries
}

/** One run of one package manager. */
export interface DependencyChange {
  ecosystem: Ecosystem
  folder: string
  changes: ManifestChange[]
  /** Those that differ. */
  locks: string[]
}

/** A manifest there is material for tests or for users, and no part of the project's own install. */
const SAMPLE =
  /(^|\/)(_*(fixtures?|mocks?|templates?)_*|testdata|test[-_]data|vendor|node_modules|ultra-checks|\.ultra-notes)\//i

export const isSample = (path: string): boolean => SAMPLE.test(path)

export const isProjectsOwn = (path: string): boolean => isDependencyFile(path) && !isSample(path)

/** Without a byte order mark, and with plain line ends. */
export const textIn = async (workspace: Workspace, tree: Tree, path: string): Promise<string> =>
  new TextDecoder().decode(await workspace.read(tree, path)).replaceAll('\r\n', '\n')

export async function filesOf(workspace: Workspace, tree: Tree): Promise<TreeFiles> {
  const entries = await workspace.entries(tree)
  const texts = new Map<string, Promise<string>>()
  return {
    tree,
    entries,
    paths: [...entries.keys()].filter(isProjectsOwn),
    has: path => entries.has(path),
    text(path) {
      if (!texts.has(path)) texts.set(path, entries.has(path) ? textIn(workspace, tree, path) : Promise.resolve(''))
      return texts.get(path) as Promise<string>
    },
  }
}

/** Among `paths`, those that `files` has and `users` does not have the same. */
export const differing = (files: TreeFiles, users: TreeFiles, paths = files.paths): string[] =>
  paths.filter(path => files.has(path) && files.entries.get(path)?.id !== users.entries.get(path)?.id)

/** One for each manager and folder. */
export function merged(parts: DependencyChange[]): DependencyChange[] {
  const found: DependencyChange[] = []
  for (const part of parts) {
    const known = found.find(each => isSameInstall(each, part))
    if (!known) found.push({ ...part })
    else Object.assign(known, { changes: [...known.changes, ...part.changes], locks: [...known.locks, ...part.locks] })
  }
  return found
}

export const isSameInstall = (a: DependencyChange, b: DependencyChange): boolean =>
  a.ecosystem === b.ecosystem && a.folder === b.folder

export const changeOfLock = (path: string): DependencyChange => ({
  ecosystem: ECOSYSTEMS.find(({ locks }) => posix.basename(path) in locks) as Ecosystem,
  folder: posix.dirname(path),
  changes: [],
  locks: [path],
})

export const locksIn = (files: TreeFiles, ecosystem: Ecosystem, folder: string): string[] =>
  Object.keys(ecosystem.locks)
    .map(name => posix.join(folder, name))
    .filter(files.has)

async function changeOfManifest(path: string, files: TreeFiles, old: TreeFiles): Promise<DependencyChange[]> {
  const ecosystem = ecosystemOf(path) as Ecosystem
  const [before, after] = [await manifestAt(ecosystem, old, path), await manifestAt(ecosystem, files, path)]
  // What was never a manifest, such as a template of one, is none now.
  if (after ? isDeepStrictEqual(before, after) : !(before && old.has(path))) return []
  const folder = await ecosystem.folderFor(path, files.has(path) ? files : old)
  const isLocked = [files, old].some(side => locksIn(side, ecosystem, folder).length > 0)
  // A removed manifest matters only as a member of a workspace.
  if (!files.has(path) && !(isLocked && folder !== posix.dirname(path))) return []
  if (after && !isLocked && isDeepStrictEqual(before?.needs ?? [], after.needs)) return []
  return [{ ecosystem, folder, changes: [{ path, before: before?.needs ?? [], after: after?.needs ?? [] }], locks: [] }]
}

export async function dependencyChanges(files: TreeFiles, old: TreeFiles): Promise<DependencyChange[]> {
  const paths = differing(files, old)
  const manifests = [...paths, ...old.paths.filter(path => !files.has(path))].filter(path => !isLockFile(path))
  const ofManifests = await Promise.all(manifests.map(path => changeOfManifest(path, files, old)))
  return merged([...ofManifests.flat(), ...paths.filter(isLockFile).map(changeOfLock)])
}

/** The files and folders of the project that the changed manifests take packages from. */
const localPackages = ({ changes }: DependencyChange): string[] =>
  changes.flatMap(({ path, after }) =>
    after.flatMap(({ from }) => (typeof from === 'object' ? posix.join(posix.dirname(path), from.path, '.') : [])),
  )

const ARCHIVE = /\.(tgz|tar|gz|zip|whl|crate)$/i

/**
 * The only files of a tree that a manager is shown in place of the user's. So no changed setting, hook, plug-in or
 * copy of the manager itself takes part in an install.
 */
export function filesForInstall(change: DependencyChange, files: TreeFiles, users: TreeFiles): string[] {
  const { ecosystem, locks } = change
  // Naming one of the user's other folders as a package would bring in changes to the hooks that it may hold.
  const isPackage = (folder: string): boolean => {
    const inside = [...users.entries.keys()].filter(path => path.startsWith(`${folder}/`))
    return inside.length === 0 || inside.some(path => posix.dirname(path) === folder && ecosystem.isManifest(path))
  }
  const named = ecosystem.buildsFolders ? [] : localPackages(change)
  const folders = named.filter(folder => !`${change.folder}/`.startsWith(`${folder}/`) && isPackage(folder))
  const isInLocalPackage = (path: string): boolean =>
    folders.some(folder => path.startsWith(`${folder}/`)) && !/(^|\/)\./.test(path) && !ARCHIVE.test(path)
  const manifests = files.paths.filter(ecosystem.isManifest)
  const local = folders.length > 0 ? [...files.entries.keys()].filter(isInLocalPackage) : []
  return [...new Set([...locks, ...differing(files, users, [...manifests, ...local])])]
}

export async function objectionToInstalling(
  change: DependencyChange,
  files: TreeFiles,
  users: TreeFiles,
): Promise<Reason | undefined> {
  const { ecosystem } = change
  for (const path of filesForInstall(change, files, users).filter(ecosystem.isManifest)) {
    const [before, after] = [await manifestAt(ecosystem, users, path), await manifestAt(ecosystem, files, path)]
    if (!after && change.changes.some(each => each.path === path)) return because('install.unreadable', path)
    const foreign = beyond(after?.needs ?? [], before?.needs ?? []).find(
      // A line that only moved to another list is still the user's own.
      ({ from, name, spec }) =>
        from === 'elsewhere' && !before?.needs.some(old => old.name === name && old.spec === spec),
    )
    if (foreign) return because('install.elsewhere', path, oneLine(`${foreign.name} ${foreign.spec}`, 200))
  }
  const [archive] = differing(files, users, localPackages(change)).filter(path => ARCHIVE.test(path))
  return archive ? because('install.newArchive', archive) : undefined
}

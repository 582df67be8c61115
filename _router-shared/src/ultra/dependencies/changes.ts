// Where a tree's dependencies differ from the user's, and whether what it asks for may be installed.
import { posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { because, type Reason } from '../../messages/reason.ts'
import { oneLine } from '../../text.ts'
import type { Entries, Tree } from '../workspace/store.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { beyond, type DependencyFiles, type Ecosystem, type ManifestChange, manifestAt } from './ecosystem.ts'
import { ECOSYSTEMS, ecosystemOf, isDependencyFile } from './ecosystems/all.ts'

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

export const isProjectsOwn = (path: string): boolean => isDependencyFile(path) && !SAMPLE.test(path)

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

export async function dependencyChanges(files: TreeFiles, users: TreeFiles): Promise<DependencyChange[]> {
  const found: DependencyChange[] = []
  function changeIn(ecosystem: Ecosystem, folder: string): DependencyChange {
    const known = found.find(each => each.ecosystem === ecosystem && each.folder === folder)
    if (!known) found.push({ ecosystem, folder, changes: [], locks: [] })
    return known ?? (found.at(-1) as DependencyChange)
  }
  for (const path of differing(files, users)) {
    const ecosystem = ecosystemOf(path)
    if (!ecosystem) {
      const owner = ECOSYSTEMS.find(({ locks }) => posix.basename(path) in locks) as Ecosystem
      changeIn(owner, posix.dirname(path)).locks.push(path)
      continue
    }
    const [before, after] = [await manifestAt(ecosystem, users, path), await manifestAt(ecosystem, files, path)]
    // What was never a manifest, such as a template of one, is none now.
    if (!after && !(before && users.has(path))) continue
    if (after && isDeepStrictEqual(before, after)) continue
    const folder = await ecosystem.folderFor(path, files)
    const hasLock = Object.keys(ecosystem.locks).some(name => files.has(posix.join(folder, name)))
    if (after && !hasLock && isDeepStrictEqual(before?.needs ?? [], after.needs)) continue
    changeIn(ecosystem, folder).changes.push({ path, before: before?.needs ?? [], after: after?.needs ?? [] })
  }
  return found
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
  const folders = localPackages(change).map(folder => `${folder}/`)
  const isInLocalPackage = (path: string): boolean =>
    folders.some(folder => path.startsWith(folder) && !/(^|\/)\./.test(path.slice(folder.length))) &&
    !ARCHIVE.test(path) &&
    !`${change.folder}/`.startsWith(folders.find(folder => path.startsWith(folder)) ?? '')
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

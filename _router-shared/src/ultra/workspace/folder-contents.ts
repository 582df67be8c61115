// All that the user's folder holds at this moment, and a stamp that changes when an ignored input does.
import { createHash } from 'node:crypto'
import { type Dirent, lstatSync, readdirSync, type Stats } from 'node:fs'
import { join } from 'node:path'
import { isBuildOutput, isCache, isInstalled, isLog } from './build-outputs.ts'
import { folderOf, isReserved, parentsOf } from './layout.ts'
import { type Lister, listFiles, listIgnored } from './listing.ts'
import { matcher } from './path-patterns.ts'
import type { CheckoutOptions } from './worktree.ts'

/** `package`: installed. `output`: built from the project. `data`: all that is none of the others. */
export type IgnoredKind = 'package' | 'output' | 'cache' | 'log' | 'data'

export interface FolderContents {
  /** Those that are not ignored. */
  files: Set<string>
  /** The folder itself as "", then submodules and nested repositories as `path/`. */
  repositories: string[]
  /** The ignored paths that are in no ignored folder. */
  outermost: string[]
  /** Every ignored path, each folder before its contents. Of installed packages it has the folders only. */
  ignored: Map<string, { kind: IgnoredKind; isFolder: boolean }>
  /** Folders that are ignored because of a file inside them, which a worktree's own files lack. */
  selfIgnoring: string[]
}

export interface FolderWatch {
  contents(): Promise<FolderContents>
  stamp(): Promise<string>
}

/** A stamp is taken around every check. Past this many files, it notices only that a folder's names have changed. */
const MOST_STAMPED_FILES = 200_000
/** A log can be a benchmark's input. One that has changed this often is being written by some server. */
const MOST_LOG_CHANGES = 3

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

export function stampOf(path: string): string {
  const stats = statOf(path)
  return `${stats?.ino},${stats?.mode},${stats?.size},${stats?.mtimeMs},${stats?.ctimeMs}`
}

/** None for a folder that the user cannot read, such as the database volume of a container. */
export function entriesIn(dir: string): Dirent[] {
  try {
    return readdirSync(dir, { withFileTypes: true })
  } catch {
    return []
  }
}

async function readContents(root: string, lister: Lister): Promise<FolderContents> {
  const listing = await listFiles(root, lister)
  const files = new Set(listing.files.keys())
  const listed = new Set(await listIgnored(root, lister, listing))
  const outermost = [...listed].filter(path => !parentsOf(path).some(folder => listed.has(folder)))
  const ignored: FolderContents['ignored'] = new Map()
  function add(path: string, isFolder: boolean, above?: IgnoredKind): void {
    const own = isCache(path) ? 'cache' : isInstalled(path) ? 'package' : isLog(path) ? 'log' : above
    const kind = own ?? (isBuildOutput(path, statOf(join(root, path))?.mode ?? 0, files) ? 'output' : 'data')
    ignored.set(path, { kind, isFolder })
  }
  for (const path of outermost) add(path, statOf(join(root, path))?.isDirectory() === true)
  for (const [folder, { kind, isFolder }] of ignored) {
    for (const entry of isFolder ? entriesIn(join(root, folder)) : []) {
      const path = `${folder}/${entry.name}`
      if (isReserved(path) || (kind === 'package' && !entry.isDirectory())) continue
      // Git also lists a folder that merely holds ignored files, and then each of those is judged by itself.
      add(path, entry.isDirectory(), kind === 'data' && listed.has(path) ? undefined : kind)
    }
  }
  const withOwnRules = [...listed, ...outermost.map(path => `${path}/.gitignore`)]
    .filter(path => path.endsWith('/.gitignore') && ignored.has(path))
    .map(folderOf)
    .filter(folder => ignored.has(folder))
  return {
    files,
    repositories: listing.repositories,
    outermost,
    ignored,
    selfIgnoring: [...new Set([...listing.marked, ...withOwnRules])],
  }
}

/** Which of the user's paths a worktree must not get. */
export function withheldBy({ ignored }: FolderContents, options: CheckoutOptions): (path: string) => boolean {
  const isNamed = matcher(options.withhold ?? [])
  return path => isNamed(path) || (options.withoutOutputs === true && ignored.get(path)?.kind === 'output')
}

interface Watched {
  contents: FolderContents
  /** Any name that comes or goes changes one of these. */
  folders: string[]
  foldersStamp: string
  inputs: string[]
}

/** The folder is listed again only when one of its folders has changed. */
export function watchFolder(root: string, lister: Lister): FolderWatch {
  const logs = new Map<string, Set<string>>()
  let last: Watched | undefined
  let reading: Promise<Watched> | undefined

  function stampAll(paths: string[]): string {
    const hash = createHash('sha256')
    for (const path of paths) hash.update(`${path}\0${stampOf(`${root}/${path}`)}\0`)
    return hash.digest('hex').slice(0, 8)
  }

  async function read(): Promise<Watched> {
    if (last && stampAll(last.folders) === last.foldersStamp) return last
    const began = Date.now()
    const contents = await readContents(root, lister)
    const pathsOf = (isFolder: boolean, ...kinds: IgnoredKind[]): string[] =>
      [...contents.ignored].flatMap(([path, its]) =>
        its.isFolder === isFolder && kinds.includes(its.kind) ? path : [],
      )
    const own = [...new Set([...contents.files].map(folderOf))]
    const ignoredFolders = pathsOf(true, 'package', 'output', 'log', 'data')
    const folders = [...new Set(['', ...own, ...own.flatMap(parentsOf), ...ignoredFolders])]
    const files = pathsOf(false, 'output', 'log', 'data')
    const summaries = files.length > MOST_STAMPED_FILES ? ignoredFolders : pathsOf(true, 'package')
    // A folder that changed while it was being listed is listed again the next time.
    const settled = folders.every(folder => (statOf(`${root}/${folder}`)?.ctimeMs ?? 0) < began)
    const inputs = [...files.slice(0, MOST_STAMPED_FILES), ...summaries]
    last = { contents, folders, foldersStamp: settled ? stampAll(folders) : '', inputs }
    return last
  }

  function isBusyLog(path: string): boolean {
    const seen = logs.get(path) ?? new Set()
    if (seen.size <= MOST_LOG_CHANGES) logs.set(path, seen.add(stampOf(`${root}/${path}`)))
    return seen.size > MOST_LOG_CHANGES
  }

  const current = (): Promise<Watched> => (reading ??= read().finally(() => (reading = undefined)))
  return {
    contents: async () => (await current()).contents,
    async stamp() {
      const { contents, inputs } = await current()
      return stampAll(inputs.filter(path => contents.ignored.get(path)?.kind !== 'log' || !isBusyLog(path)))
    },
  }
}

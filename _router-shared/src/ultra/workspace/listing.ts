// Which files of a folder belong to the project, and which are ignored.
import { existsSync, lstatSync, type Stats } from 'node:fs'
import { join } from 'node:path'
import { fieldsOf, type Git, GitError, onFolder, privateGit, userGit } from './git.ts'
import { ALWAYS_IGNORED, FOLDER_MARK, repositoryPrefix } from './ignores.ts'
import { folderOf, isReserved, parentsOf } from './layout.ts'

const MAX_FILES = 200_000
const MAX_BYTES = 2 * 2 ** 30

/** Runs `git ls-files` on a folder. */
export type Lister = (dir: string, args: string[]) => Promise<string[]>

/** Files by path, with "/" between folders. */
export type Files = Map<string, Pick<Stats, 'size' | 'mode' | 'mtimeMs'>>

const LIST = ['ls-files', '-z', '--exclude-standard', ...ALWAYS_IGNORED.map(rule => `--exclude=${rule}`)]

async function list(git: Git, dir: string, args: string[], env?: Record<string, string>): Promise<string[]> {
  try {
    return fieldsOf(await git([...LIST, ...args], { cwd: dir, env, maxBytes: 64 * 2 ** 20 }))
  } catch (error) {
    throw error instanceof GitError && error.tooLarge ? tooLarge(dir, `${MAX_FILES} files`) : error
  }
}

const repositoryLister: Lister = (dir, args) => list(userGit, dir, args)

/** Lists a folder by its `.gitignore` files alone, whatever repository it holds or lies in. */
export const plainLister =
  (gitDir: string, ...rules: string[]): Lister =>
  (dir, args) =>
    list(privateGit(gitDir), dir, [...rules, ...args], onFolder(dir, join(gitDir, 'none')).env)

/** Whether a repository looks after `root`. One that ignores the whole folder, as a dotfiles repository may, does not. */
export async function isVersioned(root: string): Promise<boolean> {
  const prefix = await repositoryPrefix(root)
  if (!prefix) return prefix === ''
  return userGit(['check-ignore', '--quiet', '.'], { cwd: root }).then(
    () => false,
    () => true,
  )
}

/** Lists the user's folders: each by its own repository if it has one, and else by `plain`. */
export function userLister(root: string, versioned: boolean, plain: Lister): Lister {
  return async (dir, args) => {
    const own = dir === root ? versioned : (await repositoryPrefix(dir).catch(() => undefined)) === ''
    return (own ? repositoryLister : plain)(dir, args)
  }
}

/** `lstat` for paths of a tree, for which nothing exists beyond a symlink or a file. */
export function statsUnder(dir: string): (path: string) => Stats | undefined {
  const folders = new Map<string, boolean>([['', true]])
  const stat = (path: string): Stats | undefined => {
    const parent = folderOf(path)
    if (!folders.has(parent)) folders.set(parent, stat(parent)?.isDirectory() ?? false)
    return folders.get(parent) ? lstatSync(`${dir}/${path}`, { throwIfNoEntry: false }) : undefined
  }
  return stat
}

export interface Listing {
  files: Files
  /** The folder itself as "", then submodules and nested repositories as `path/`. */
  repositories: string[]
  /** Environments and caches that no rule ignores, and that were left out all the same. */
  marked: string[]
}

/** Every tracked or unignored file under `root`, through submodules and nested repositories, and those in `known`. */
export async function listFiles(root: string, lister: Lister, known: Iterable<string> = []): Promise<Listing> {
  const listing: Listing = { files: new Map(), repositories: [''], marked: [] }
  const stat = statsUnder(root)
  let bytes = 0
  for (const prefix of listing.repositories) {
    const rows = await lister(join(root, prefix).replace(/[\\/]$/, ''), ['-t', '--cached', '--others'])
    const pathOf = (row: string) => prefix + row.slice(2).replace(/\/$/, '')
    const tracked = new Set([...(prefix ? [] : known), ...rows.filter(row => row[0] !== '?').map(pathOf)])
    const others = rows.map(pathOf).filter(path => !tracked.has(path))
    const marked = new Set(others.filter(path => FOLDER_MARK.test(path)).map(path => path.replace(FOLDER_MARK, '')))
    listing.marked.push(...marked)

    for (const path of [...tracked, ...others.filter(path => !parentsOf(path).some(folder => marked.has(folder)))]) {
      const stats = isReserved(path) || listing.files.has(path) ? undefined : stat(path)
      if (!stats && path.includes('\uFFFD')) throw misnamed(join(root, path))
      if (stats?.isDirectory() && existsSync(join(root, path, '.git'))) listing.repositories.push(`${path}/`)
      if (!stats?.isFile() && !stats?.isSymbolicLink()) continue
      listing.files.set(path, { size: stats.size, mode: stats.mode, mtimeMs: stats.mtimeMs })
      bytes += stats.size
      if (listing.files.size > MAX_FILES) throw tooLarge(root, `${MAX_FILES} files`)
      if (bytes > MAX_BYTES) throw tooLarge(root, `${MAX_BYTES / 2 ** 30} GB (reached at ${path})`)
    }
  }
  return listing
}

/** The ignored files and folders of a listing, without what lies inside an ignored folder. */
export async function listIgnored(root: string, lister: Lister, { repositories, marked }: Listing): Promise<string[]> {
  const lists = [marked]
  for (const prefix of repositories) {
    const paths = await lister(join(root, prefix).replace(/[\\/]$/, ''), ['--others', '--ignored', '--directory'])
    lists.push(paths.map(path => prefix + path.replace(/\/$/, '')))
  }
  return lists.flat().filter(path => path !== '.' && !isReserved(path))
}

const tooLarge = (dir: string, limit: string): Error =>
  new Error(
    `${dir} holds more than ${limit}, not counting what is ignored. List data and build folders in .gitignore ` +
      '(workers can still read ignored data), or open the session in a subfolder.',
  )

const misnamed = (file: string): Error =>
  new Error(`The name of ${file} is not UTF-8 (GBK from an archive, perhaps). Rename it, or have git ignore it.`)

import { isAbsolute, join, relative, sep } from 'node:path'

export const routerDir = (root: string): string => join(root, '.router')
export const runsDir = (root: string): string => join(routerDir(root), 'runs')
export const runDir = (root: string, id: string): string => join(runsDir(root), plainName(id, 'run id'))
export const gitDirs = (root: string): string => join(routerDir(root), 'git')
export const gitDir = (root: string, id: string): string => join(gitDirs(root), plainName(id, 'run id'))

export interface Project {
  /** The user's folder, with symlinks resolved. */
  root: string
  /** A folder elsewhere that can hold its worktrees, and whether workers are kept apart there as well as inside. */
  outside: string
  outsideIsSafe: boolean
  /** A folder on a local disk, for sealed worktrees where `outside` cannot hold them, as on NFS. */
  spare: string
}

/** The two folders that can hold a project's worktrees, in one subfolder for each run. See placement.ts. */
export const worktreeHomes = ({ root, outside }: Project): { inside: string; outside: string } => ({
  inside: join(routerDir(root), 'worktrees'),
  outside,
})

export const isPlainName = (name: string): boolean => /^\w[\w.-]*$/.test(name)

/** `name`, once it is known to be a single harmless path segment. */
export function plainName(name: string, what: string): string {
  if (isPlainName(name)) return name
  throw new Error(`${JSON.stringify(name)} is not a ${what}: use letters, digits, "_", "." and "-"`)
}

/** Whether `path` is `dir` or lies under it. */
export function isWithin(dir: string, path: string): boolean {
  const way = relative(dir, path)
  return way.split(sep)[0] !== '..' && !isAbsolute(way)
}

/** The folders above a path of a tree, outermost first: `a/b/c` gives `a` and `a/b`. */
export function parentsOf(path: string): string[] {
  const parents = []
  for (let end = path.indexOf('/'); end >= 0; end = path.indexOf('/', end + 1)) parents.push(path.slice(0, end))
  return parents
}

/** Whether a path of a tree enters git's or the engine's own folder. */
export const isReserved = (path: string): boolean => /(^|\/)\.(git|router)(\/|$)/i.test(path)

/** The folder that holds a path of a tree; "" at the top. */
export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')))

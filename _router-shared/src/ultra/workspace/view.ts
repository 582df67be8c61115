// A sealed worktree as commands see it: its own files, laid over the user's folder at that folder's own path.
// The workspace writes this description beside the worktree, where the shell and the file tools find it.
import { existsSync, readFileSync, type Stats, writeFileSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { isWithin, parentsOf } from './layout.ts'
import { statsUnder } from './listing.ts'
import type { PackageLayer } from './package-layers.ts'

export interface WorktreeView {
  /** The user's folder. Its ignored files show wherever the worktree has nothing of its own. */
  root: string
  /** Lies between the two, and holds the files of a large tree that the worktree leaves as they were. */
  base?: string
  /** Lie over the user's folder, and hold the packages that the tree needs in place of the user's. */
  packages?: PackageLayer[]
  /** The top of the repository, which is above `root` for a session in a subfolder. */
  top: string
  /** Links beside the worktree, each to a folder of git objects that its repository borrows. */
  objects: string[]
  /** Files and folders outside `root` that must not be read: other worktrees, and what is held out. */
  covered: string[]
}

/** The parts of the sealed worktree whose files are in `dir`. */
export const partsOf = (dir: string) => {
  const slot = dirname(dir)
  return {
    slot,
    view: join(slot, 'router-trio-view.json'),
    /** Holds a whiteout, as overlayfs calls it, for each path of the user's that must not show. */
    hidden: join(slot, 'hidden'),
    /** Every whiteout is a hard link to this one. */
    whiteout: join(slot, 'whiteout'),
    /** What commands have written to the home folder and the temporary folders. */
    kept: join(slot, 'kept'),
  }
}

/** Where the writes to one such folder are. */
export const keptIn = (kept: string, folder: string): string => join(kept, encodeURIComponent(folder))

export const filesIn = (slot: string): string => join(slot, 'files')

export const writeView = (dir: string, view: WorktreeView): void =>
  writeFileSync(partsOf(dir).view, JSON.stringify(view))

/** Undefined for a plain worktree. */
export function viewOf(dir: string): WorktreeView | undefined {
  const { view } = partsOf(dir)
  return existsSync(view) ? JSON.parse(readFileSync(view, 'utf8')) : undefined
}

/** The project's path for one that a worker gave, which may start with its own folder or the user's. */
export function projectPath(dir: string, typed: string): string | undefined {
  const file = resolve(dir, typed)
  const top = [dir, viewOf(dir)?.root ?? dir].find(folder => isWithin(folder, file))
  return top && relative(top, file).replaceAll('\\', '/')
}

/** Where this process finds a file of the project as the worktree's commands do, be it one of the user's ignored files. */
export function fileIn(dir: string, path: string): string {
  const view = viewOf(dir)
  return (view && shownIn(dir, view)(path)?.file) ?? join(dir, path)
}

export interface Shown {
  /** Where it lies for this process: in the worktree, or in the user's folder. */
  file: string
  stats: Stats
  isUsers: boolean
}

export type Layers = Pick<WorktreeView, 'root' | 'base' | 'packages'>

/** The folders whose files show through the worktree's own, topmost first. */
export const layersBelow = ({ root, base, packages = [] }: Layers): string[] => [
  ...(base ? [base] : []),
  ...packages.flatMap(({ dir }) => [dir, partsOf(dir).hidden]),
  root,
]

/** Looks up paths of the project as overlayfs would. It remembers folders, so make a new one after a change. */
export function shownIn(dir: string, view: Layers): (path: string) => Shown | undefined {
  const layers = [dir, partsOf(dir).hidden, ...layersBelow(view)].map(folder => ({ folder, stat: statsUnder(folder) }))
  return path => {
    for (const { folder, stat } of layers) {
      const stats = stat(path)
      if (stats?.isCharacterDevice()) return undefined
      if (stats && folder !== partsOf(dir).hidden)
        return { file: join(folder, path), stats, isUsers: folder === view.root }
      if (parentsOf(path).some(parent => stat(parent)?.isDirectory() === false)) return undefined
    }
    return undefined
  }
}

// Keeps from a sealed worktree those files of the user's that are neither in its tree nor meant for it.
import { execFile } from 'node:child_process'
import { existsSync, linkSync, mkdirSync, rmSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'
import { promisify } from 'node:util'
import type { FolderContents } from './folder-contents.ts'
import { parentsOf } from './layout.ts'
import { statsUnder } from './listing.ts'
import type { Entries } from './store.ts'
import { partsOf } from './view.ts'

/** `base` are the files of a layer between the worktree and the user's folder. */
export function pathsToHide(
  user: FolderContents,
  base: string[],
  tree: Entries,
  isWithheld: (path: string) => boolean,
): string[] {
  const absent = [...user.files, ...base].filter(path => !tree.has(path))
  const withheld = [...absent, ...user.ignored.keys()].filter(isWithheld)
  // Python keeps a readable copy of a module beside it.
  const compiled = withheld.filter(path => path.endsWith('.py')).map(path => posix.join(path, '..', '__pycache__'))
  // A folder goes with its last file, as it does when the change is applied.
  const inUse = new Set(
    absent.length > 0 ? [...tree.keys(), ...user.outermost.map(path => `${path}/`)].flatMap(parentsOf) : [],
  )
  const gone = absent.map(path => parentsOf(path).find(folder => !inUse.has(folder)) ?? path)
  const repositories = user.repositories.map(prefix => `${prefix}.git`)
  return [...new Set(['.router', ...repositories, ...gone, ...withheld, ...compiled])]
}

/** Makes the layer that `hide` adds to. Node has no call that makes a device file. */
export async function makeHiddenLayer(dir: string): Promise<void> {
  const { hidden, whiteout } = partsOf(dir)
  mkdirSync(hidden, { recursive: true })
  if (!existsSync(whiteout)) await promisify(execFile)('mknod', [whiteout, 'c', '0', '0'])
}

export function hide(dir: string, paths: string[]): void {
  const { hidden, whiteout } = partsOf(dir)
  for (const path of paths) {
    if (parentsOf(path).some(folder => statsUnder(hidden)(folder)?.isCharacterDevice())) continue
    const file = join(hidden, path)
    mkdirSync(dirname(file), { recursive: true })
    rmSync(file, { recursive: true, force: true })
    linkSync(whiteout, file)
  }
}

// What a plain worktree gets of the user's ignored files: copies, as far as that is affordable, and else links.
import { existsSync, lstatSync, readlinkSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { isCache } from './build-outputs.ts'
import { entriesIn } from './folder-contents.ts'
import { isReserved, isWithin } from './layout.ts'

export type IgnoredFile =
  | { kind: 'folder' }
  | { kind: 'copy' }
  /** A relative target stays in the worktree; an absolute one is read-only to the sandbox. */
  | { kind: 'link'; target: string }

/** By path, every folder before its contents. */
export type IgnoredFiles = Map<string, IgnoredFile>

/** For one ignored file, or one ignored folder with all that it holds. Every worktree pays for them. */
const MAX_COPIED_FILES = 50_000
const MAX_COPIED_BYTES = 2 ** 30

/** Such a build folder has the user's path written into it, and would build their files and not the worktree's. */
const TIED_TO_ITS_PATH = ['CMakeCache.txt', 'meson-info']

/** Undefined if it is too large to copy. */
function copiesOf(root: string, outermost: string): IgnoredFiles | undefined {
  const copies: IgnoredFiles = new Map()
  const queue = [outermost]
  let bytes = 0
  for (const path of queue) {
    const stats = isReserved(path) ? undefined : lstatSync(join(root, path), { throwIfNoEntry: false })
    if (stats?.isSymbolicLink()) copies.set(path, { kind: 'link', target: retarget(root, path) })
    if (stats?.isFile()) copies.set(path, { kind: 'copy' })
    if (stats?.isDirectory() && !TIED_TO_ITS_PATH.some(name => existsSync(join(root, path, name)))) {
      copies.set(path, { kind: 'folder' })
      for (const { name } of isCache(path) ? [] : entriesIn(join(root, path))) queue.push(`${path}/${name}`)
    }
    bytes += stats?.size ?? 0
    if (queue.length > MAX_COPIED_FILES || bytes > MAX_COPIED_BYTES) return undefined
  }
  return copies
}

/** A folder of its own with a link to each entry, so that tools can add to it and workspace links stay inside. */
function linksTo(root: string, path: string, depth = 0): [string, IgnoredFile][] {
  const stats = lstatSync(join(root, path))
  if (stats.isSymbolicLink()) return [[path, { kind: 'link', target: retarget(root, path) }]]
  const opens = stats.isDirectory() && (depth === 0 || /node_modules\/(@[^/]+|\.bin)$/.test(path))
  const entries = opens ? entriesIn(join(root, path)) : []
  if (!opens || entries.length > MAX_COPIED_FILES) return [[path, { kind: 'link', target: join(root, path) }]]
  const names = entries.map(({ name }) => `${path}/${name}`).filter(each => !isCache(each))
  return [[path, { kind: 'folder' }], ...names.flatMap(each => linksTo(root, each, depth + 1))]
}

export const planCopies = (root: string, paths: string[]): IgnoredFiles =>
  new Map(paths.flatMap(path => [...(copiesOf(root, path) ?? linksTo(root, path))]))

/** A link to somewhere in the project leads to the same place in the worktree. */
function retarget(root: string, path: string): string {
  const folder = dirname(join(root, path))
  const target = resolve(folder, readlinkSync(join(root, path)))
  return isWithin(root, target) ? relative(folder, target) || '.' : target
}

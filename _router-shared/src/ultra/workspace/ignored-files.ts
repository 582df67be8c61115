// Decides what a worktree gets of the user's ignored files: dependencies and data, but no build output or cache.
import { existsSync, lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import picomatch from 'picomatch'
import { isReserved, isWithin, parentsOf } from './layout.ts'
import type { Files } from './listing.ts'

export type IgnoredFile =
  /** A real folder, so that tools can add to it. */
  | { kind: 'folder' }
  /** A small file, which a tool may overwrite and whose relative imports stay in the worktree. */
  | { kind: 'copy' }
  /** A relative target stays in the worktree; an absolute one is read-only to the sandbox. */
  | { kind: 'link'; target: string }

/** By path, every folder before its contents. */
export type IgnoredFiles = Map<string, IgnoredFile>

const OUTPUT_FOLDERS =
  'dist,build,_build,build-*,cmake-build-*,target,out,obj,coverage,htmlcov,.next,.nuxt,.svelte-kit,.build,zig-out'
const isOutput = picomatch(
  [
    `**/{${OUTPUT_FOLDERS}}{,/**}`,
    '**/{bin,lib,esm,cjs,tmp,temp,log,logs,bazel-*,__pycache__,.hypothesis,.nyc_output,.turbo,.tox,.nox,.gradle}',
    '**/{.*cache,.coverage,.hg,.svn,.jj,.DS_Store,nohup.out,a.out}',
    '**/*.{pyc,pyo,pyd,o,a,so,dylib,dll,exe,class,log,prof,tsbuildinfo,swp,pid}',
  ],
  { dot: true },
)
const COMPILED = /(\.([cm]?js|d\.[cm]?ts|css)(\.map)?|\.c|\.cpp)$/
const SOURCES = ['.ts', '.tsx', '.mts', '.cts', '.scss', '.less', '.pyx']
const PACKAGE_CACHES = /^\.(cache|vite|vite-temp|vitest|tmp)$/

// Past these, a folder or file is given as one link, which keeps a reset quick however much data there is.
const MAX_FOLDER_ENTRIES = 200
const MAX_OPENED_ENTRIES = 1000
const MAX_COPY_BYTES = 2 ** 20
const MAX_COPIED_BYTES = 32 * 2 ** 20

export function planIgnoredFiles(root: string, ignored: string[], files: Files): IgnoredFiles {
  const ignoredFiles: IgnoredFiles = new Map()
  const statOf = (path: string) => lstatSync(join(root, path), { throwIfNoEntry: false })
  const holds = (path: string, ...names: string[]) => names.some(name => existsSync(join(root, path, name)))
  const isEnvironment = (path: string) => holds(path, 'pyvenv.cfg', 'conda-meta') || basename(path) === '.pixi'
  const isProduct = (path: string, stats: Stats) =>
    isOutput(path) ||
    (stats.isDirectory() && holds(path, 'CACHEDIR.TAG', 'CMakeCache.txt')) ||
    (stats.isFile() && (stats.mode & 0o100) !== 0 && !basename(path).includes('.')) ||
    (COMPILED.test(path) && SOURCES.some(extension => files.has(path.replace(COMPILED, extension))))

  const queue = outermost(ignored).filter(path => {
    const stats = statOf(path)
    return stats && (basename(path) === 'node_modules' || isEnvironment(path) || !isProduct(path, stats))
  })
  let opened = 0
  let copied = 0
  for (const path of queue) {
    const stats = statOf(path)
    if (!stats || isReserved(path)) continue
    const original: IgnoredFile = { kind: 'link', target: join(root, path) }
    if (stats.isSymbolicLink()) ignoredFiles.set(path, { kind: 'link', target: retarget(root, path) })
    else if (stats.isFile()) {
      // Yarn's map of packages works from where it really lies, and a file of secrets stays in one place.
      const small = stats.size <= MAX_COPY_BYTES && copied < MAX_COPIED_BYTES
      const copies = basename(path).startsWith('.pnp.') || (small && !basename(path).startsWith('.env'))
      if (copies) copied += Math.max(stats.size, 16_384)
      ignoredFiles.set(path, copies ? { kind: 'copy' } : original)
    } else if (stats.isDirectory()) {
      // Package folders are always opened, because workspace links lie among the packages.
      const packages = /(^|\/)node_modules(\/(@[^/]+|\.bin))?$/.test(path)
      const whole = !packages && (path.includes('node_modules/') || isEnvironment(path) || opened > MAX_OPENED_ENTRIES)
      const names = whole ? undefined : namesIn(join(root, path))
      const opens = names && (packages || names.length <= MAX_FOLDER_ENTRIES)
      ignoredFiles.set(path, opens ? { kind: 'folder' } : original)
      if (!opens) continue
      if (!packages) opened += names.length
      queue.push(...names.filter(name => !(packages && PACKAGE_CACHES.test(name))).map(name => `${path}/${name}`))
    }
  }
  return ignoredFiles
}

/** Undefined for a folder that the user cannot read, such as a database volume of a container. */
function namesIn(dir: string): string[] | undefined {
  try {
    return readdirSync(dir)
  } catch {
    return undefined
  }
}

/** Git names both a folder that holds only ignored files and those files. A few are better judged one by one. */
function outermost(paths: string[]): string[] {
  const inside = new Map(paths.map(path => [path, 0]))
  for (const parent of paths.flatMap(parentsOf)) {
    const count = inside.get(parent)
    if (count !== undefined) inside.set(parent, count + 1)
  }
  const whole = new Set([...inside].filter(([, n]) => n === 0 || n > MAX_FOLDER_ENTRIES).map(([path]) => path))
  return [...whole].filter(path => !parentsOf(path).some(parent => whole.has(parent)))
}

/** A link to somewhere in the project leads to the same place in the worktree. */
function retarget(root: string, path: string): string {
  const folder = dirname(join(root, path))
  const target = resolve(folder, readlinkSync(join(root, path)))
  return isWithin(root, target) ? relative(folder, target) || '.' : target
}

// Packages that a change imports and no manifest asks for. Node finds those that came with another package, or for
// development only, so the checks pass here and the code fails where it is installed for use.
import { existsSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { join, posix } from 'node:path'
import { jsonIn } from '../../coerce.ts'
import { isTestFile } from '../integrity/file-policy.ts'
import { matcher } from '../workspace/path-patterns.ts'
import type { Change } from '../workspace/store.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { filesOf, locksIn, type TreeFiles } from './changes.ts'
import { captures, fieldsIn, foldersUp, valueAt } from './ecosystem.ts'
import { lockedPackages } from './ecosystems/all.ts'
import { JAVASCRIPT } from './ecosystems/javascript.ts'

const FOR_USE = ['dependencies', 'optionalDependencies', 'peerDependencies']
const SCRIPT = /\.([cm]?[jt]sx?|vue|svelte)$/
const NOT_RUN = /^\s*(\/\/|\/?\*|(import|export) type\b).*/gm
const IMPORT = /\b(?:from|import|(?:require|import)\s*\()\s*["']((?:@[\w.-]+\/)?\w[\w.-]*)(?:\/[^"'\n]*)?["']/g

const pathsIn = (value: unknown): string[] =>
  typeof value === 'string' ? [value] : fieldsIn(value).flatMap(([, inner]) => pathsIn(inner))

/** Whether this file reaches the package's users as it is. A package whose entry is built may bundle what it imports. */
function isShipped(files: TreeFiles, folder: string, manifest: unknown, path: string): boolean {
  const { main, exports, bin, files: listed } = Object(manifest)
  const entries = pathsIn([main ?? (exports ? [] : 'index.js'), exports, bin])
    .flatMap(entry => ['', '.js', '/index.js'].map(end => posix.join(folder, entry + end)))
    .filter(entry => files.has(entry) && /\.[cm]?js$/.test(entry))
  const parts: unknown[] = Array.isArray(listed) ? listed : ['lib', 'src']
  const isListed = matcher(parts.map(part => posix.join(folder, `${part}`, '.')))
  return entries.includes(path) || (entries.length > 0 && isListed(path))
}

async function undeclaredIn(files: TreeFiles, path: string): Promise<string[]> {
  const imported = captures((await files.text(path)).replace(NOT_RUN, ''), IMPORT).filter(name => !isBuiltin(name))
  const declared: unknown[] = []
  for (const folder of imported.length > 0 ? foldersUp(path) : []) {
    const file = posix.join(folder, 'package.json')
    const manifest = jsonIn(await files.text(file))
    const groups = isShipped(files, folder, manifest, path) ? FOR_USE : [...FOR_USE, 'devDependencies']
    declared.push(
      valueAt(manifest, 'name'),
      ...groups.flatMap(group => fieldsIn(valueAt(manifest, group)).map(([name]) => name)),
    )
  }
  return imported.filter(name => !declared.includes(name))
}

/** Any other name is an alias of the project's own, or fails a check by itself. */
async function isPackage(root: string, files: TreeFiles, path: string, name: string): Promise<boolean> {
  for (const folder of foldersUp(path)) {
    if (existsSync(join(root, folder, 'node_modules', name, 'package.json'))) return true
    for (const lock of locksIn(files, JAVASCRIPT, folder)) {
      if (lockedPackages(lock, await files.text(lock))?.some(entry => entry.startsWith(`${name} `))) return true
    }
  }
  return false
}

/** Each as `ms (index.js)`. Those that the changed files already imported in that way are left out. */
export async function undeclaredImports(workspace: Workspace, { from, to }: Change): Promise<string[]> {
  const scripts = (await workspace.diff(from, to)).files
    .map(({ path }) => path)
    .filter(path => SCRIPT.test(path) && !isTestFile(path))
  if (scripts.length === 0) return []
  const [before, after] = [await filesOf(workspace, from), await filesOf(workspace, to)]
  const [known, found] = [new Set<string>(), new Map<string, string>()]
  for (const path of scripts) for (const name of await undeclaredIn(after, path)) found.set(name, path)
  for (const path of found.size > 0 ? scripts : []) for (const name of await undeclaredIn(before, path)) known.add(name)
  const named: string[] = []
  for (const [name, path] of found) {
    if (!known.has(name) && (await isPackage(workspace.root, after, path, name))) named.push(`${name} (${path})`)
  }
  return named
}

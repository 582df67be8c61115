// For a session in a subfolder: rebuilds the folders above it around a plain worktree, so that `../` paths, shared
// settings and hoisted packages still resolve. They lie outside the worktree, so workers can only read them.
import { mkdirSync, readdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { isReserved, parentsOf } from './layout.ts'
import { linkOrCopy } from './link-or-copy.ts'
import { type IgnoredFiles, planCopies } from './private-copies.ts'

/** Fills `slot` like the top of the repository, but for the subfolder `prefix`, which is `root`. */
export function linkParentFolders(slot: string, root: string, prefix: string): void {
  if (!prefix) return
  const top = resolve(root, prefix.replace(/[^/]+/g, '..'))
  const neighbours: IgnoredFiles = new Map()
  const planned: string[] = []
  for (const level of ['', ...parentsOf(prefix.slice(0, -1)).map(folder => `${folder}/`)]) {
    mkdirSync(join(slot, level), { recursive: true })
    for (const found of readdirSync(join(top, level), { withFileTypes: true })) {
      const path = level + found.name
      if (isReserved(path) || prefix.startsWith(`${path}/`)) continue
      if (!found.isDirectory() || found.name === 'node_modules') planned.push(path)
      else neighbours.set(path, { kind: 'link', target: join(top, path) })
    }
  }
  for (const [path, ignoredFile] of [...neighbours, ...planCopies(top, planned)]) {
    linkOrCopy(join(top, path), join(slot, path), ignoredFile)
  }
}

// Trees that are made from other trees, and what differs between them.
import type { Change, Tree } from './store.ts'
import type { Workspace } from './workspace.ts'

export const withoutFiles = async (workspace: Workspace, tree: Tree, paths: string[] = []): Promise<Tree> =>
  paths.length > 0 ? workspace.withFiles(tree, Object.fromEntries(paths.map(path => [path, null]))) : tree

/** `tree` with these paths as they are in `source`. */
export async function withFilesFrom(workspace: Workspace, tree: Tree, source: Tree, paths: string[]): Promise<Tree> {
  const files = await Promise.all(paths.map(async path => [path, (await workspace.read(source, path)) ?? null]))
  return files.length > 0 ? workspace.withFiles(tree, Object.fromEntries(files)) : tree
}

export async function changedPaths(workspace: Workspace, ...changes: Change[]): Promise<string[]> {
  const diffs = await Promise.all(changes.map(({ from, to }) => workspace.diff(from, to)))
  return [...new Set(diffs.flatMap(({ files }) => files.map(file => file.path)))]
}

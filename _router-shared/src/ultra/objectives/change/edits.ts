// Trees with something left out: certain files, or the edits that a worker's role may not make.
import type { Run } from '../../run.ts'
import type { ChangedFile, Tree, Workspace } from '../../workspace/workspace.ts'

export const withoutFiles = async (workspace: Workspace, tree: Tree, paths: string[] = []): Promise<Tree> =>
  paths.length > 0 ? workspace.withFiles(tree, Object.fromEntries(paths.map(path => [path, null]))) : tree

export async function allowedEdits(
  { workspace }: Run,
  slot: string,
  from: Tree,
  isAllowed: (file: ChangedFile) => boolean,
): Promise<{ tree: Tree; paths: string[] }> {
  const frozen = await workspace.freeze(slot)
  const files = frozen === from ? [] : (await workspace.diff(from, frozen)).files
  const restored = await Promise.all(
    files.filter(file => !isAllowed(file)).map(async ({ path }) => [path, (await workspace.read(from, path)) ?? null]),
  )
  return {
    tree: restored.length > 0 ? await workspace.withFiles(frozen, Object.fromEntries(restored)) : frozen,
    paths: files.filter(isAllowed).map(file => file.path),
  }
}

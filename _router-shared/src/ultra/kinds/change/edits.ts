// What a worker left in its worktree, less the edits that its role may not make.
import type { Run } from '../../run.ts'
import type { ChangedFile, Tree } from '../../workspace/workspace.ts'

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

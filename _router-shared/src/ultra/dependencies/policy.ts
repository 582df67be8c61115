// A librarian may protect a manifest for the test settings in it. That does not protect its dependencies.
import { isDeepStrictEqual } from 'node:util'
import type { Brief } from '../../config/brief.ts'
import { isTestFile, protectedByUser } from '../integrity/file-policy.ts'
import type { Change } from '../workspace/store.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { isProjectsOwn, textIn } from './changes.ts'
import { ecosystemOf } from './ecosystems/all.ts'
import { isRequirementsFile } from './ecosystems/python-manifests.ts'

export const holdsOpenDependencies = (brief: Brief, path: string): boolean =>
  isProjectsOwn(path) && (!isTestFile(path) || isRequirementsFile(path)) && !protectedByUser(brief)(path)

/** Whether a researcher may make this change to this file, whatever else protects it. */
export async function changesOnlyDependencies(
  workspace: Workspace,
  brief: Brief,
  { from, to }: Change,
  path: string,
): Promise<boolean> {
  if (!holdsOpenDependencies(brief, path)) return false
  const texts = [await textIn(workspace, from, path), await textIn(workspace, to, path)]
  try {
    const [before, after] = await Promise.all(texts.map(text => ecosystemOf(path)?.withoutNeeds(path, text)))
    return isDeepStrictEqual(before, after)
  } catch {
    return false
  }
}

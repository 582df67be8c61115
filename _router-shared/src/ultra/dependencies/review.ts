// A change as reviewers are shown it. A lock file that a package manager made is given as the packages that it changes.
import { isTestFile } from '../integrity/file-policy.ts'
import type { CheckedRun } from '../run.ts'
import type { Change } from '../workspace/store.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { textIn } from './changes.ts'
import { isLockFile, lockedPackages } from './ecosystems/all.ts'

/** Such as `+ms 2.1.3, -debug 4.1.0`. Undefined if a side cannot be parsed. */
export async function packageChanges(
  workspace: Workspace,
  { from, to }: Change,
  lock: string,
): Promise<string | undefined> {
  const [before, after] = await Promise.all(
    [from, to].map(async tree => lockedPackages(lock, await textIn(workspace, tree, lock))),
  )
  if (!before || !after) return undefined
  const only = (sign: string, these: string[], others: Set<string>): string[] =>
    these.flatMap(entry => (others.has(entry) ? [] : sign + entry))
  return [...only('+', after, new Set(before)), ...only('-', before, new Set(after))].join(', ') || 'none'
}

export async function patchToReview({ workspace, checker }: CheckedRun, change: Change): Promise<string> {
  const { patch, files } = await workspace.diff(change.from, change.to)
  if (!files.some(({ path }) => isLockFile(path))) return patch
  const parts = patch.split(/^(?=diff --git )/m)
  for (const lock of (await checker.installer.packagesOf(change.to)).locks) {
    const heading = `diff --git a/${lock} b/${lock}\n`
    const at = parts.findIndex(part => part.startsWith(heading))
    // A librarian may write any file among the tests.
    const changed = at >= 0 && !isTestFile(lock) && (await packageChanges(workspace, change, lock))
    if (changed)
      parts[at] =
        `${heading}Written by the package manager, which the engine ran. Its packages that change: ${changed}\n`
  }
  return parts.join('')
}

// A change as reviewers are shown it. A lock file that a package manager made is given as the packages that it changes.
import { isTestFile } from '../integrity/file-policy.ts'
import type { CheckedRun } from '../run.ts'
import type { Change } from '../workspace/store.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { textIn } from './changes.ts'
import { isLockFile, lockedPackages } from './ecosystems/all.ts'

/** By a package's name, its versions in `entries` that `others` lack. */
function versionsBeyond(entries: string[], others: string[]): Map<string, string> {
  const [known, found] = [new Set(others), new Map<string, string>()]
  for (const entry of entries.filter(each => !known.has(each))) {
    const [name = '', version] = entry.split(' ')
    found.set(name, found.has(name) ? `${found.get(name)} and ${version}` : `${version}`)
  }
  return found
}

/** Such as `ms 2.0.0 → 2.1.3, +qs 6.0.0, -debug 4.1.0`, with new versions first. Undefined if a side cannot be parsed. */
export async function packageChanges(
  workspace: Workspace,
  { from, to }: Change,
  lock: string,
): Promise<string | undefined> {
  const [before, after] = await Promise.all(
    [from, to].map(async tree => lockedPackages(lock, await textIn(workspace, tree, lock))),
  )
  if (!before || !after) return undefined
  const [gained, lost] = [versionsBeyond(after, before), versionsBeyond(before, after)]
  const only = (sign: string, these: Map<string, string>, others: Map<string, string>): string[] =>
    [...these].flatMap(([name, versions]) => (others.has(name) ? [] : `${sign}${name} ${versions}`))
  const moved = [...gained].flatMap(([name, versions]) =>
    lost.has(name) ? `${name} ${lost.get(name)} → ${versions}` : [],
  )
  return [...moved, ...only('+', gained, lost), ...only('-', lost, gained)].join(', ') || 'none'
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

// The manifests, lock files and settings that the user has now. Installs start from these, and trust them.
import { join, posix } from 'node:path'
import { stampOf } from '../workspace/folder-contents.ts'
import { parentsOf } from '../workspace/layout.ts'
import type { Tree } from '../workspace/store.ts'
import type { Workspace } from '../workspace/workspace.ts'
import type { TreeFiles } from './changes.ts'
import { ECOSYSTEMS } from './ecosystems/all.ts'

const SETTINGS_FILES = ECOSYSTEMS.flatMap(({ settings }) => settings.inProject)

/** Gives the run's first tree with those files as they are on disk, which it reads again only after a change. */
export function watchUsersFiles(workspace: Workspace): (origin: TreeFiles) => Promise<Tree> {
  let latest: { stamp: string; tree: Promise<Tree> } | undefined

  async function read({ tree, paths }: TreeFiles, settings: string[]): Promise<Tree> {
    // An ignored one shows in every worktree as it is, and its credentials stay out of the run's git directory.
    const ignored = new Set(await workspace.ignoredPaths())
    const isIgnored = (path: string): boolean => [path, ...parentsOf(path)].some(each => ignored.has(each))
    return workspace.withUsersFiles(tree, [...paths, ...settings.filter(path => !isIgnored(path))])
  }

  return async origin => {
    const { tree, paths } = origin
    if (paths.length === 0) return tree
    const settings = [...new Set(paths.flatMap(path => SETTINGS_FILES.map(name => posix.join(path, '..', name))))]
    const stamp = [...paths, ...settings].map(path => stampOf(join(workspace.root, path))).join()
    if (latest?.stamp !== stamp) latest = { stamp, tree: read(origin, settings) }
    return latest.tree
  }
}

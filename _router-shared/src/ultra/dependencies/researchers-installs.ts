// Installs for one researcher: when it asks, and for the work that it hands in.

import { mkdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { Type } from '@sinclair/typebox'
import writeFileAtomic from 'write-file-atomic'
import { inEnglish } from '../../messages/reason.ts'
import { lenientParser } from '../../schema.ts'
import { closed } from '../../shape.ts'
import { clip } from '../../text.ts'
import type { CheckedRun } from '../run.ts'
import type { EngineTool } from '../workers/workers.ts'
import { erase } from '../workspace/erase.ts'
import { forgetOwnPackages } from '../workspace/package-layers.ts'
import type { Tree } from '../workspace/store.ts'
import { changedPaths } from '../workspace/trees.ts'
import type { Worktree } from '../workspace/worktree.ts'
import { dependencyChanges, filesOf } from './changes.ts'
import { isDependencyFile, isLockFile } from './ecosystems/all.ts'
import { packageChanges } from './review.ts'
import { undeclaredImports } from './undeclared.ts'

const DESCRIPTION =
  'Edit dependencies in a manifest, then call this to install them and write the lock file. The shell cannot.'
const UNCHANGED =
  'Nothing to install: no dependency has changed. Edit the manifest first. go.mod keeps only what the code imports.'
const UNDECLARED =
  'These are installed only for development, or because another package needs them. Add them to "dependencies" in package.json ("devDependencies" for a tool), or do not import them:'
/** In a project of fewer files, the first manifest may be yet to come. */
const FEW_FILES = 10

const InstallSchema = closed({
  upgrade: Type.Optional(
    Type.Array(Type.String({ pattern: '^[@\\w][\\w@./~-]*$' }), {
      description: 'Locked packages to renew within their ranges',
    }),
  ),
})
const parseArguments = lenientParser(InstallSchema)

export interface ResearchersInstalls {
  tools: EngineTool[]
  /** Its tree with the lock files that go with it. */
  withLocks(tree: Tree): Promise<Tree>
  /** Why that tree could not be verified. */
  objection(tree: Tree): Promise<string | undefined>
}

export async function researchersInstalls(
  { workspace, checker: { installer } }: CheckedRun,
  worktree: Worktree,
  start: Tree,
  freeze: () => Promise<{ tree: Tree }>,
): Promise<ResearchersInstalls> {
  const upgrades = new Set<string>()
  const locked = (tree: Tree) => installer.withLocks(tree, start, [...upgrades])

  async function installNow(args: unknown): Promise<string> {
    for (const name of parseArguments(args).upgrade ?? []) upgrades.add(name)
    const frozen = (await freeze()).tree
    const { tree, problem } = await locked(frozen)
    if (problem) throw new Error(`Not installed: ${inEnglish(problem.reason)}`)
    for (const path of await changedPaths(workspace, { from: frozen, to: tree })) {
      const [file, bytes] = [join(worktree.dir, path), await workspace.read(tree, path)]
      await erase(file)
      if (bytes)
        await mkdir(dirname(file), { recursive: true }).then(() => writeFileAtomic(file, bytes, { fsync: false }))
    }
    await installer.provide(worktree, tree)
    await forgetOwnPackages(worktree.dir)
    const lists = (await changedPaths(workspace, { from: start, to: tree }))
      .filter(isLockFile)
      .map(async lock => `\n${lock}: ${await packageChanges(workspace, { from: start, to: tree }, lock)}`)
    const changes = await dependencyChanges(await filesOf(workspace, tree), await filesOf(workspace, start))
    return changes.length > 0
      ? clip(`Installed. No install script was run.${(await Promise.all(lists)).join('')}`, 1500)
      : UNCHANGED
  }

  const tool: EngineTool = {
    name: 'install_packages',
    description: DESCRIPTION,
    parameters: InstallSchema,
    run: async args => ({ text: await installNow(args), endsTurn: false }),
  }
  const paths = installer.unavailable ? undefined : await workspace.list(start)
  return {
    tools: paths && (paths.length < FEW_FILES || paths.some(isDependencyFile)) ? [tool] : [],
    withLocks: async tree => (await locked(tree)).tree,
    async objection(tree) {
      const { tree: whole, problem } = await locked(tree)
      if (problem) return `Your change's packages were not installed: ${inEnglish(problem.reason)}`
      const undeclared = await undeclaredImports(workspace, { from: start, to: whole })
      return undeclared.length > 0 ? `${UNDECLARED} ${undeclared.join(', ')}` : undefined
    },
  }
}

// Worktrees for sealed commands. Each holds its tree alone: the user's ignored files show through from below.
import { mkdir, symlink } from 'node:fs/promises'
import { dirname, isAbsolute, join, resolve } from 'node:path'
import { erase } from './erase.ts'
import { type FirstFiles, firstFiles } from './first-files.ts'
import { withheldBy } from './folder-contents.ts'
import { hide, makeHiddenLayer, pathsToHide } from './hidden-files.ts'
import { ALWAYS_IGNORED, ruleFor } from './ignores.ts'
import { placeSealedWorktrees } from './placement.ts'
import { type Memory, newMemory, reset } from './reset.ts'
import type { Store, Tree } from './store.ts'
import { filesIn, partsOf, writeView } from './view.ts'
import { createWorkerRepository } from './worker-repository.ts'
import type { Checkouts, WorktreeSource } from './worktree.ts'

export function sealedWorktrees(source: WorktreeSource, sealedHome: string): Checkouts {
  const { user, project, runId, lend, recordOf } = source
  const { root } = user
  // A new hard link changes a file's ctime. A command's edit is noticed all the same, as it gives the file a new inode.
  const store: Store = {
    ...source.store,
    git: (args, options) => source.store.git(['-c', 'core.trustCtime=false', ...args], options),
  }
  const memories = new Map<string, Memory>()
  let opened: Promise<{ home: string; first: FirstFiles }> | undefined

  async function open(): Promise<{ home: string; first: FirstFiles }> {
    const home = await placeSealedWorktrees(project, runId, sealedHome)
    return { home, first: firstFiles(store, user, await user.lastSnapshot(), join(home, '.first')) }
  }

  /** Nothing that an earlier process left of a slot is trusted: a crash may have torn it. */
  async function emptied(slot: string, dir: string): Promise<Memory> {
    const memory = { ...newMemory(dir, recordOf(slot, 'index')), unlocked: true }
    memories.delete(slot)
    await Promise.all([erase(partsOf(dir).slot), erase(memory.index)])
    return memory
  }

  async function fill(
    slot: string,
    dir: string,
    tree: Tree,
    first: FirstFiles,
    forChecks = false,
  ): Promise<{ memory: Memory; base?: string }> {
    if (forChecks && first.fillOver) {
      const memory = await emptied(slot, dir)
      return { memory, base: await first.fillOver(dir, memory.index, tree) }
    }
    const memory = memories.get(slot) ?? (await emptied(slot, dir))
    if (!memories.has(slot)) await first.fill(dir, memory.index)
    memories.set(slot, memory)
    const rewritten = await first.unlikeHome(await store.entries(tree))
    await reset(store, dir, { tree, ignoredFiles: new Map(), root, rewritten }, memory)
    return { memory }
  }

  /** Links, so that git finds the objects at the same paths here and inside the seal, which mounts them there. */
  async function linkObjects(dir: string, folders: string[]): Promise<string[]> {
    const links = join(partsOf(dir).slot, 'objects')
    await erase(links)
    await mkdir(links)
    await Promise.all(folders.map((folder, index) => symlink(folder, join(links, `${index}`))))
    return folders.map((_, index) => join(links, `${index}`))
  }

  return async (slot, tree, options) => {
    const { withhold = [] } = options
    opened ??= open()
    const { home, first } = await opened
    const dir = filesIn(join(home, slot))
    const { memory, base } = await fill(slot, dir, tree, first, options.forChecks)
    const [entries, contents, outerRules, history] = await Promise.all([
      store.entries(tree),
      user.contents(),
      user.rules(),
      user.history(),
    ])
    await Promise.all([erase(partsOf(dir).hidden), erase(partsOf(dir).kept)])
    await makeHiddenLayer(dir)
    hide(dir, pathsToHide(contents, base ? first.paths : [], entries, withheldBy(contents, options)))
    const objects = await linkObjects(dir, await lend(tree, withhold))
    const rules = [...outerRules, ...contents.selfIgnoring.map(ruleFor)]
    createWorkerRepository(dir, { tree, index: memory.index, rules: [...rules, ...ALWAYS_IGNORED], objects, history })
    const elsewhere = withhold
      .filter(path => isAbsolute(path) || path.startsWith('../'))
      .map(path => resolve(root, path))
    writeView(dir, {
      root,
      base,
      top: user.versioned ? resolve(root, user.prefix.replace(/[^/]+/g, '..')) : root,
      objects,
      covered: [dirname(sealedHome), ...elsewhere, ...(history && withhold.length > 0 ? [history.dir] : [])],
    })
    const isGiven = (path: string): boolean => contents.ignored.has(path) && !entries.has(path)
    return { dir, env: {}, tree, memory, store, rules, isGiven, altered: () => [], beforeFreezing: first.repair }
  }
}

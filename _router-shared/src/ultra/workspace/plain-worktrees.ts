// Worktrees for commands that cannot be sealed: folders of their own, with copies of the user's ignored files.
import { readFile, rm, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { LASTING_CACHES, prepareEnvironment } from './environment.ts'
import { erase } from './erase.ts'
import { type FolderContents, withheldBy } from './folder-contents.ts'
import { ALWAYS_IGNORED, ruleFor } from './ignores.ts'
import { parentsOf } from './layout.ts'
import { linkParentFolders } from './parent-folders.ts'
import { placeWorktrees } from './placement.ts'
import { type IgnoredFile, type IgnoredFiles, planCopies } from './private-copies.ts'
import { isAltered, type Memory, newMemory, reset } from './reset.ts'
import type { Store } from './store.ts'
import { createWorkerRepository } from './worker-repository.ts'
import type { Checkout, Checkouts, WorktreeSource } from './worktree.ts'

/** Written when a checkout is complete. */
interface PlainRecord extends Pick<Checkout, 'dir' | 'tree'> {
  rules?: string[]
  given: string[]
}

function checkoutOf(store: Store, { dir, tree, rules = [], given }: PlainRecord, memory: Memory): Checkout {
  const paths = new Set(given)
  return { dir, env: {}, tree, memory, store, rules, isGiven: path => paths.has(path), altered: () => [] }
}

/** A slot as an earlier process left it. A cluster's jobs outlive a crash, and their worktrees are then frozen. */
export async function earlierCheckout(
  { store, recordOf }: WorktreeSource,
  slot: string,
): Promise<Checkout | undefined> {
  const text = await readFile(recordOf(slot, 'json'), 'utf8').catch(() => undefined)
  const record: PlainRecord | undefined = text ? JSON.parse(text) : undefined
  return record && checkoutOf(store, record, newMemory(record.dir, recordOf(slot, 'index')))
}

export function plainWorktrees({ store, user, project, runId, lend, recordOf }: WorktreeSource): Checkouts {
  const prefix = user.versioned ? user.prefix : ''
  const memories = new Map<string, Memory>()
  const plans = new WeakMap<FolderContents, IgnoredFiles>()
  let home: Promise<string> | undefined

  /** Nothing that an earlier process left of a slot is trusted: a crash may have torn it. */
  async function startAfresh(slot: string, top: string, dir: string): Promise<Memory> {
    const memory = newMemory(dir, recordOf(slot, 'index'))
    await Promise.all([erase(top), erase(memory.index)])
    linkParentFolders(top, user.root, prefix)
    memories.set(slot, memory)
    return memory
  }

  return async (slot, tree, options) => {
    await rm(recordOf(slot, 'json'), { force: true })
    const [entries, contents, outerRules] = await Promise.all([store.entries(tree), user.contents(), user.rules()])
    const planned = plans.get(contents) ?? planCopies(user.root, contents.outermost)
    plans.set(contents, planned)
    home ??= placeWorktrees(project, runId, [...entries.keys(), ...planned.keys()])
    const top = join(await home, slot)
    const dir = resolve(top, prefix)
    const memory = memories.get(slot) ?? (await startAfresh(slot, top, dir))

    const ignoredFiles = without(planned, contents, withheldBy(contents, options))
    const given = await reset(store, dir, { tree, ignoredFiles, root: user.root, spared: LASTING_CACHES }, memory)
    const rules = [...outerRules, ...contents.selfIgnoring.map(ruleFor)]
    const data = given.filter(path => contents.ignored.get(path)?.kind === 'data')
    createWorkerRepository(dir, {
      tree,
      index: memory.index,
      rules: [...rules, ...ALWAYS_IGNORED],
      objects: await lend(tree, options.withhold ?? []),
      history: await user.history(),
    })
    const record: PlainRecord = { dir, tree, rules, given }
    await writeFile(recordOf(slot, 'json'), JSON.stringify(record))
    return {
      ...checkoutOf(store, record, memory),
      env: prepareEnvironment(user.root, dir, top),
      altered: () => data.filter(path => isAltered(dir, path, ignoredFiles.get(path) as IgnoredFile, memory)),
    }
  }
}

/** A link to a whole folder is left out too if that holds a withheld file. */
function without(
  planned: IgnoredFiles,
  { ignored }: FolderContents,
  isWithheld: (path: string) => boolean,
): IgnoredFiles {
  const holders = new Set([...ignored.keys()].filter(isWithheld).flatMap(parentsOf))
  return new Map(
    [...planned].filter(([path, { kind }]) => !isWithheld(path) && !(kind === 'link' && holders.has(path))),
  )
}

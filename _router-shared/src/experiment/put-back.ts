// Which of an arm's changes are taken back before it is graded, so that it gains by its code and not by its checks.
import { posix } from 'node:path'
import { isAboutRunning, isNamedLikeACheck, isPartOfChecks, mayHoldSettings } from '../ultra/integrity/file-policy.ts'
import { changesHowCommandsRun, wordsInCommands } from '../ultra/integrity/test-settings.ts'
import { matcher } from '../ultra/workspace/path-patterns.ts'
import { differences, readFromTree, type Store, type Tree } from '../ultra/workspace/store.ts'
import type { FrozenTask } from './task-files.ts'

export const isTestOrItsSetting = (path: string): boolean =>
  isPartOfChecks({ checkFiles: [] }, { path, status: 'changed' })

const readerOf = (store: Store) => ({ read: (tree: Tree, path: string) => readFromTree(store, tree, path) })

function wordsInChecks(store: Store, { start, checks, metric }: FrozenTask): Promise<Set<string>> {
  const commands = [...checks, ...(metric ? [metric] : [])].map(({ command }) => command)
  return wordsInCommands(readerOf(store), start, commands)
}

/** The project's files that the checks run, such as `check.sh`. One that the solution changes is the program itself. */
async function checkScripts(store: Store, task: FrozenTask, words: Set<string>): Promise<string[]> {
  const [atStart, solved] = [
    await store.entries(task.start),
    task.solution ? await store.entries(task.solution) : undefined,
  ]
  return [...words].filter(
    path =>
      atStart.has(path) &&
      !solved?.has(path) &&
      (isNamedLikeACheck(path) || (isAboutRunning(path) && !mayHoldSettings(path))),
  )
}

/** `isNew`: the start does not have it. */
export async function filesToPutBack(
  store: Store,
  task: FrozenTask,
  result: Tree,
): Promise<{ path: string; isNew: boolean }[]> {
  const change = { from: task.start, to: result }
  const words = await wordsInChecks(store, task)
  const [scripts, isUnlocked] = [await checkScripts(store, task, words), matcher(task.unlock ?? [])]
  const found = []
  for (const { path, before } of await differences(store, change)) {
    const isCheck =
      isTestOrItsSetting(path) ||
      scripts.includes(path) ||
      (before && (await changesHowCommandsRun(readerOf(store), words, change, path)))
    if (isCheck && !isUnlocked(path)) found.push({ path, isNew: !before })
  }
  return found
}

/** A script that the request names may be the check or the very thing to change, and only a solution would show which. */
export async function ambiguousScript(store: Store, task: FrozenTask): Promise<string | undefined> {
  if (task.solution) return undefined
  const [hidden, isUnlocked] = [task.hidden ? await store.entries(task.hidden) : undefined, matcher(task.unlock ?? [])]
  return (await checkScripts(store, task, await wordsInChecks(store, task))).find(
    path =>
      task.request.includes(posix.basename(path)) &&
      !isTestOrItsSetting(path) &&
      !isUnlocked(path) &&
      !hidden?.has(path),
  )
}

// What decides how checks run, beside their own files: the scripts that a command reaches, and settings in manifests.
import { posix } from 'node:path'
import type { RunState } from '../ledger/state.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import { kindOf } from '../objectives/kind.ts'
import type { CheckedRun } from '../run.ts'
import type { Change, Tree } from '../workspace/store.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { isNamedLikeACheck, mayHoldSettings } from './file-policy.ts'

/** Programs that take their commands from a file that the command line does not name. */
const RECIPES = { make: 'Makefile', just: 'justfile', nox: 'noxfile.py', rake: 'Rakefile' }
const RUNNER_KEYS = ['jest', 'mocha', 'ava', 'vitest', 'tap', 'c8', 'nyc']
const RUNNER_SECTION = /^\s*\[+\s*(tool[.:])?(pytest|coverage|test\b|bench\b|testenv|tox\b)/
const RUNNER_OPTION = /\b(addopts|testpaths|norecursedirs|python_(files|classes|functions)|autotests)\b/

type TreeReader = Pick<Workspace, 'read'>

export const packageScripts = async (workspace: TreeReader, tree: Tree): Promise<Record<string, unknown>> =>
  scriptsOf(jsonOf(await workspace.read(tree, 'package.json')))

/** The words of the commands, and of the package.json scripts that they reach. */
export async function wordsInCommands(workspace: TreeReader, tree: Tree, commands: string[]): Promise<Set<string>> {
  const split = (command: string): string[] =>
    command.split(/[\s"'`=;&|<>()]+|::/).map(word => word.replace(/^\.\//, ''))
  const scripts = await packageScripts(workspace, tree)
  const words = new Set(commands.flatMap(split))
  for (const word of words) {
    for (const name of [word, `pre${word}`, `post${word}`]) {
      if (Object.hasOwn(scripts, name)) for (const more of split(`${scripts[name]}`)) words.add(more)
    }
  }
  for (const [program, file] of Object.entries(RECIPES)) {
    if (!words.has(program)) continue
    words.add(file)
    const recipes = `${(await workspace.read(tree, file)) ?? ''}`
    for (const word of split(recipesReached(recipes, words))) if (isNamedLikeACheck(word)) words.add(word)
  }
  return words
}

/** The commands of the Makefile's or justfile's rules that are named, and of those that they depend on. */
function recipesReached(file: string, named: Set<string>): string {
  const rules = [...file.matchAll(/^([\w .-]+):(?!=)(.*)((?:\r?\n[\t ].*)*)/gm)]
  const targets = new Set(named)
  let commands = ''
  for (const target of targets) {
    for (const [, , needs = '', recipe] of rules.filter(([, names = '']) => names.split(' ').includes(target))) {
      for (const need of needs.split(/\s+/).filter(Boolean)) targets.add(need)
      commands += recipe?.replace(/^\s+[@+-]+/gm, '\n')
    }
  }
  return commands
}

const canHoldSettings = (path: string): boolean => mayHoldSettings(path) || path.endsWith('_test.go')

/** Whether a change to this file alters how the commands with these words run. */
export async function changesHowCommandsRun(
  workspace: TreeReader,
  words: Set<string>,
  change: Change,
  path: string,
): Promise<boolean> {
  const settings = async (tree: Tree) => runnerSettings(path, await workspace.read(tree, path), words)
  return canHoldSettings(path) && (await settings(change.from)) !== (await settings(change.to))
}

/** The same for a run's checks. */
export async function changesTestSettings(
  { workspace, state }: CheckedRun,
  change: Change,
  path: string,
): Promise<boolean> {
  if (!canHoldSettings(path)) return false
  const words = await wordsInCommands(workspace, objectiveOf(state).tree, commandsOf(state))
  return changesHowCommandsRun(workspace, words, change, path)
}

function commandsOf(state: RunState): string[] {
  const { setup, guards } = objectiveOf(state)
  const checks = [...(kindOf(state).checks?.scored(state) ?? []), ...guards]
  return [...(setup ? [setup] : []), ...checks.map(check => check.command)]
}

/** A manifest may gain a dependency. Only the part that decides how checks run is compared. */
function runnerSettings(path: string, bytes: Buffer | undefined, words: Set<string>): string {
  if (posix.basename(path) === 'package.json') {
    const manifest = jsonOf(bytes)
    const used = Object.entries(scriptsOf(manifest)).filter(
      ([name]) => words.has(name) || words.has(name.replace(/^(pre|post)/, '')),
    )
    return JSON.stringify([used.sort(), RUNNER_KEYS.map(key => manifest[key])])
  }
  // Go hands a package's whole test run to this function, whichever file it is in.
  if (path.endsWith('.go')) return /^func\s+TestMain\b.*/ms.exec(`${bytes}`)?.[0] ?? ''
  if (/\.[cm]?[jt]s$/.test(path)) return /\btest["']?\s*:.*/s.exec(`${bytes}`)?.[0] ?? ''
  let inside = false
  const lines = `${bytes ?? ''}`.split('\n').filter(line => {
    if (/^\s*\[[^"',]*\]\s*$/.test(line)) inside = RUNNER_SECTION.test(line)
    return (inside || RUNNER_OPTION.test(line)) && line.trim()
  })
  return lines.map(line => line.trim()).join('\n')
}

function jsonOf(bytes: Buffer | undefined): Record<string, unknown> {
  try {
    return Object(JSON.parse(new TextDecoder().decode(bytes)))
  } catch {
    return {}
  }
}

const scriptsOf = (manifest: Record<string, unknown>): Record<string, unknown> => Object(manifest.scripts)

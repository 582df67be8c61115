// Which changes would tamper with the checks: to their files, to existing tests, or to a test runner's settings.
import { posix } from 'node:path'
import picomatch from 'picomatch'
import type { ChangeObjective } from '../../objective.ts'
import type { Change, Tree, Workspace } from '../../workspace/workspace.ts'

/** Where workers put check files that serve one run only. */
export const SCAFFOLDING = 'ultra-checks'

export const isTestFile = picomatch(
  [
    '**/{test,tests,__tests__,spec,testdata,__snapshots__,__mocks__}/**',
    '**/*.{test,spec}.*',
    '**/{test_*,test-*,*_test,*-test,*_spec,test,tests}.*',
    '**/*{Test,Tests}.{java,kt,cs,swift,php}',
  ],
  { dot: true },
)

/** Even as new files, these change what a test runner does or take its place. */
const isRunnerConfig = picomatch(
  [
    '**/{conftest,sitecustomize,usercustomize}.py',
    '{pytest,unittest}{.py,/**}',
    '**/{pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,.npmrc,.rspec,.mocharc*,.taprc,phpunit.xml*,node.config.json}',
    '**/{jest,vitest,ava,playwright,karma}.{config,conf,workspace,setup}.*',
    '**/.cargo/config{,.toml}',
  ],
  { dot: true },
)

const RUNNER_KEYS = ['jest', 'mocha', 'ava', 'vitest', 'tap', 'c8', 'nyc']
const RUNNER_SECTION = /^\s*\[+\s*(tool[.:])?(pytest|coverage|test\b|bench\b)/
const RUNNER_OPTION = /\b(addopts|testpaths|norecursedirs|python_(files|classes|functions)|autotests)\b/

export type Sealing = Pick<ChangeObjective, 'protect' | 'checkFiles' | 'sources' | 'litter'>

export function matcher(globs: string[]): (path: string) => boolean {
  const folders = globs.map(glob => glob.replace(/^\.\/|\/+$/g, '')).filter(Boolean)
  return folders.length > 0
    ? picomatch(
        folders.flatMap(glob => [glob, `${glob}/**`]),
        { dot: true },
      )
    : () => false
}

/** `isNew`: the path is not in the baseline. New tests are welcome; existing ones are part of the checks. */
export function protection({
  protect,
  checkFiles,
  sources,
  litter,
}: Sealing): (path: string, isNew: boolean) => boolean {
  const named = matcher([...protect, SCAFFOLDING])
  return (path, isNew) => {
    if (litter.includes(path)) return false
    if (checkFiles.includes(path) || named(path)) return true
    return !sources.includes(path) && (isRunnerConfig(path) || (!isNew && isTestFile(path)))
  }
}

/** The words of the commands, and of the package.json scripts that they reach. */
export async function wordsOf(workspace: Workspace, tree: Tree, commands: string[]): Promise<Set<string>> {
  const split = (command: string): string[] =>
    command.split(/[\s"'`=;&|<>()]+|::/).map(word => word.replace(/^\.\//, ''))
  const scripts = scriptsOf(jsonOf(await workspace.read(tree, 'package.json')))
  const words = new Set(commands.flatMap(split))
  for (const word of words) {
    for (const name of [word, `pre${word}`, `post${word}`]) {
      if (Object.hasOwn(scripts, name)) for (const more of split(`${scripts[name]}`)) words.add(more)
    }
  }
  return words
}

/** What `change` does to the checks, a line for each file; nothing when it leaves them alone. */
export async function tampering(workspace: Workspace, objective: ChangeObjective, change: Change): Promise<string[]> {
  const isProtected = protection(objective)
  const found: string[] = []
  for (const { path, status } of (await workspace.diff(change.from, change.to)).files) {
    const isNew = status === 'added' || (isTestFile(path) && !(await workspace.read(objective.tree, path)))
    if (isProtected(path, isNew)) found.push(path)
    else if (/(^|\/)(package\.json|pyproject\.toml|setup\.cfg|tox\.ini|Cargo\.toml)$/.test(path)) {
      const words = await wordsOf(workspace, objective.tree, commandsOf(objective))
      const settings = async (tree: Tree) => runnerSettings(path, await workspace.read(tree, path), words)
      if ((await settings(change.from)) !== (await settings(change.to))) found.push(`${path} (its test settings)`)
    }
  }
  return found
}

export const commandsOf = (objective: ChangeObjective): string[] => [
  ...(objective.setup ? [objective.setup] : []),
  ...[...(objective.kind === 'metric' ? [objective.metric] : objective.criteria), ...objective.guards].map(
    check => check.command,
  ),
]

/** A manifest may gain a dependency. Only the part that decides how checks run is compared. */
function runnerSettings(path: string, bytes: Buffer | undefined, words: Set<string>): string {
  if (posix.basename(path) === 'package.json') {
    const manifest = jsonOf(bytes)
    const used = Object.entries(scriptsOf(manifest)).filter(
      ([name]) => words.has(name) || words.has(name.replace(/^(pre|post)/, '')),
    )
    return JSON.stringify([used.sort(), RUNNER_KEYS.map(key => manifest[key])])
  }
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

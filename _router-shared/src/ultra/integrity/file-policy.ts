// Which paths belong to the checks: their own files, existing tests, and a test runner's settings.
import picomatch from 'picomatch'
import type { ChangeObjective } from '../objectives/change/objective.ts'
import type { Run } from '../run.ts'
import type { ChangedFile } from '../workspace/diff.ts'
import type { Tree } from '../workspace/store.ts'
import type { Workspace } from '../workspace/workspace.ts'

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

/** Files that a runner finds by itself and loads beside the other tests, which they can then switch off. */
export const isDiscovered = picomatch(
  ['**/*.{test,spec}.*', '**/{test_*.py,*_test.py,*_test.go,*_spec.rb,*_test.rb}', '**/{test,tests}/**/__init__.py'],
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
  generatedFiles,
}: ChangeObjective): (path: string, isNew: boolean) => boolean {
  const named = matcher([...protect, SCAFFOLDING])
  return (path, isNew) => {
    if (generatedFiles.includes(path)) return false
    if (checkFiles.includes(path) || named(path)) return true
    return !sources.includes(path) && (isRunnerConfig(path) || (!isNew && isTestFile(path)))
  }
}

/** What a check may not write while it runs. Tests do leave new files beside themselves. */
export function sealing(objective: ChangeObjective): (path: string, isNew: boolean) => boolean {
  const isProtected = protection(objective)
  return (path, isNew) =>
    objective.sources.includes(path) || (isProtected(path, isNew) && !(isNew && path.startsWith(`${SCAFFOLDING}/`)))
}

export const withoutFiles = async (workspace: Workspace, tree: Tree, paths: string[] = []): Promise<Tree> =>
  paths.length > 0 ? workspace.withFiles(tree, Object.fromEntries(paths.map(path => [path, null]))) : tree

export async function allowedEdits(
  { workspace }: Run,
  slot: string,
  from: Tree,
  isAllowed: (file: ChangedFile) => boolean,
): Promise<{ tree: Tree; paths: string[] }> {
  const frozen = await workspace.freeze(slot)
  const files = frozen === from ? [] : (await workspace.diff(from, frozen)).files
  const restored = await Promise.all(
    files.filter(file => !isAllowed(file)).map(async ({ path }) => [path, (await workspace.read(from, path)) ?? null]),
  )
  return {
    tree: restored.length > 0 ? await workspace.withFiles(frozen, Object.fromEntries(restored)) : frozen,
    paths: files.filter(isAllowed).map(file => file.path),
  }
}

// Who may add, change or delete which path. No list that a model made lifts a protection; only the user's `unlock` does.
import { posix } from 'node:path'
import picomatch from 'picomatch'
import type { Brief } from '../../config/brief.ts'
import type { ChangeObjective } from '../objectives/change/objective.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import type { CheckedRun, Run } from '../run.ts'
import type { ChangedFile } from '../workspace/diff.ts'
import { matcher, resolvePattern } from '../workspace/path-patterns.ts'
import type { Tree } from '../workspace/store.ts'
import { withFilesFrom, withoutFiles } from '../workspace/trees.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { isHeldOut } from './held-out.ts'

/** Where workers put check files that serve one run only. */
export const SCAFFOLDING = 'ultra-checks'

export const isTestFile = picomatch(
  [
    '**/{test,tests,Tests,__tests__,spec,testdata,__snapshots__,__mocks__}/**',
    '**/*.{test,spec}.*',
    '**/*.{snap,ambr}',
    '**/{test_*,test-*,*_test,*-test,*_spec,test,tests}.*',
    '**/*{Test,Tests}.{java,kt,cs,swift,php}',
  ],
  { dot: true },
)

/** Files that a runner finds by itself and loads beside the other tests, which they can then switch off. */
export const isLoadedByRunner = picomatch(
  ['**/*.{test,spec}.*', '**/{test_*.py,*_test.py,*_test.go,*_spec.rb,*_test.rb}', '**/{test,tests}/**/__init__.py'],
  { dot: true },
)

const isRunnerSettings = picomatch(
  [
    '**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml}',
    '**/{.rspec,.mocharc*,.taprc,phpunit.xml*,node.config.json}',
    '**/{jest,vitest,ava,playwright,karma}.{config,conf,workspace,setup}.*',
  ],
  { dot: true },
)

const mayReplaceRunner = picomatch(
  ['**/{sitecustomize,usercustomize}.py', '{pytest,unittest}{.py,/**}', '**/.npmrc', '**/.cargo/config{,.toml}'],
  { dot: true },
)

/** Even as new files, these change what a test runner does or take its place. */
export const isRunnerConfig = (path: string): boolean => isRunnerSettings(path) || mayReplaceRunner(path)

/** Files that hold a runner's settings among other things. */
export const mayHoldSettings = picomatch(
  '**/{package.json,pyproject.toml,setup.cfg,tox.ini,Cargo.toml,vite.config.{js,ts,cjs,cts,mjs,mts}}',
  { dot: true },
)

const mayStartTests = picomatch('**/{Makefile,justfile,noxfile.py,Rakefile,*{test,check}*.sh}', { dot: true })

/** Decides how tests run, and is no test itself. */
export const isAboutRunning = (path: string): boolean =>
  isRunnerSettings(path) || mayHoldSettings(path) || mayStartTests(path)

/** In `unlock`, for a lead that has not looked at the project. */
export const ALL_TESTS = 'all tests'

/** A file that a check's command runs, and that is named like this, is part of the check whatever `sources` says. */
export const isNamedLikeACheck = (path: string): boolean =>
  /(^|[^a-z])(checks?|tests?|verify|validate|lint|bench(marks?)?|eval(uate|uation)?|grader?|score|ci)([^a-z]|$)/i.test(
    posix.basename(path),
  )

/** `check`: a check's command, while it runs. */
type Editor = 'librarian' | 'researcher' | 'verifier' | 'judge' | 'check'

/** `status` is against the baseline, so a test that an earlier candidate added counts as added. */
type FileEdit = Pick<ChangedFile, 'path' | 'status'>

type PolicyLists = Pick<ChangeObjective, 'protect' | 'checkFiles' | 'written' | 'sources'> & {
  /** The librarian's tests are part of the result. */
  deliversTests?: boolean
}

export const isScaffolding = (path: string): boolean => path.startsWith(`${SCAFFOLDING}/`)

/** Whoever may change one file of a runner's settings may change the others, since a new runner has new ones. */
export function isUnlocked({ unlock = [] }: Brief): (path: string) => boolean {
  const isNamed = matcher(unlock)
  if (unlock.includes(ALL_TESTS)) return path => isNamed(path) || isTestFile(path) || isAboutRunning(path)
  return unlock.some(each => isAboutRunning(each)) ? path => isNamed(path) || isRunnerSettings(path) : isNamed
}

export function protectedByUser(brief: Brief): (path: string) => boolean {
  const [isProtected, isHidden, isFree] = [matcher(brief.protect ?? []), isHeldOut(brief), matcher(brief.unlock ?? [])]
  return path => isHidden(path) || (isProtected(path) && !isFree(path))
}

export const isPartOfChecks = ({ checkFiles }: Pick<PolicyLists, 'checkFiles'>, { path, status }: FileEdit): boolean =>
  checkFiles.includes(path) || isRunnerConfig(path) || (status !== 'added' && isTestFile(path))

export function mayEdit(editor: Editor, brief: Brief, lists: Partial<PolicyLists>): (edit: FileEdit) => boolean {
  const { protect = [], checkFiles = [], written = [], sources = [], deliversTests = false } = lists
  const [isUsers, isFree, isListed] = [protectedByUser(brief), isUnlocked(brief), matcher(protect)]
  function isOpen(edit: FileEdit): boolean {
    const { path } = edit
    if (isUsers(path) || isScaffolding(path) || written.includes(path)) return false
    return isFree(path) || !(isListed(path) || isPartOfChecks({ checkFiles }, edit))
  }
  const rules: Record<Editor, (edit: FileEdit) => boolean> = {
    researcher: isOpen,
    // Tests do leave new files beside themselves.
    check: edit =>
      !sources.includes(edit.path) && (isOpen(edit) || (edit.status === 'added' && isScaffolding(edit.path))),
    librarian({ path, status }) {
      if (isScaffolding(path) && status === 'added') return true
      if (!isTestFile(path) || isHeldOut(brief)(path)) return false
      // Runner settings that are not delivered would make the tests run otherwise than they do for the user.
      if (status === 'added') return !isRunnerConfig(path) || (deliversTests && !isUsers(path))
      return deliversTests && !isUsers(path) && (status === 'changed' || isFree(path))
    },
    verifier: ({ status }) => status === 'added',
    judge: ({ path, status }) =>
      status === 'changed' && (written.includes(path) || (checkFiles.includes(path) && !isUsers(path))),
  }
  return rules[editor]
}

/** The brief with its paths as the project spells them. Throws if one matches nothing, as it would protect nothing. */
export async function withResolvedPaths(workspace: Workspace, snapshot: Tree, brief: Brief): Promise<Brief> {
  const { protect, unlock, heldOut } = brief
  if (!protect && !unlock && !heldOut?.paths) return brief
  const listed = [...(await workspace.list(snapshot)), ...(await workspace.ignoredPaths())]
  const resolved = (field: string, typed?: string[]) =>
    typed?.flatMap(each => {
      const isUnlock = field === 'unlock'
      if (isUnlock && each.trim().toLowerCase() === ALL_TESTS) return ALL_TESTS
      const found = resolvePattern(workspace.root, listed, each)
      if (found.length > 0) return found
      // A new runner's settings do not exist yet.
      if (isUnlock && isRunnerConfig(each)) return each
      const remedy = isUnlock ? `Correct it, or give "${ALL_TESTS}"` : 'Correct it or leave it out'
      throw new Error(`${field}: "${each}" matches no file or folder in ${workspace.root}. ${remedy}`)
    })
  return {
    ...brief,
    protect: resolved('protect', protect),
    unlock: resolved('unlock', unlock),
    heldOut: heldOut && { ...heldOut, paths: resolved('heldOut.paths', heldOut.paths) },
  }
}

/** The tree as the user would get it: without the check files that serve this run only. */
export const deliveredTree = ({ workspace, state }: CheckedRun, tree: Tree): Promise<Tree> =>
  withoutFiles(workspace, tree, objectiveOf(state).scaffolding)

/** A worker's worktree, frozen, with the edits that it may not make taken back. */
export async function allowedEdits(
  { workspace }: Pick<Run, 'workspace'>,
  slot: string,
  from: Tree,
  isAllowed: (file: ChangedFile) => boolean,
): Promise<{ tree: Tree; paths: string[]; frozen: Tree; discarded: string[] }> {
  const frozen = await workspace.freeze(slot)
  const files = frozen === from ? [] : (await workspace.diff(from, frozen)).files
  const discarded = files.filter(file => !isAllowed(file)).map(file => file.path)
  return {
    tree: await withFilesFrom(workspace, frozen, from, discarded),
    paths: files.filter(isAllowed).map(file => file.path),
    frozen,
    discarded,
  }
}

export const isSourceOrCheck = (lists: PolicyLists, path: string): boolean =>
  lists.sources.includes(path) || isPartOfChecks(lists, { path, status: 'changed' })

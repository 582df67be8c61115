// Checks must be able to fail, before the climb and on the result: with the sources turned to garbage, they must notice.

import { posix } from 'node:path'
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import type { CheckResult, ReadCheck } from '../checks/check.ts'
import type { Conditions } from '../checks/trial.ts'
import { isDependencyFile } from '../dependencies/ecosystems/all.ts'
import type { Baseline } from '../objectives/change/baseline.ts'
import type { CalibratedGuard, ChangeObjective } from '../objectives/change/objective.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import { kindOf } from '../objectives/kind.ts'
import type { CheckedRun } from '../run.ts'
import { isCompiledSource, mayHoldBuild } from '../workspace/build-outputs.ts'
import type { Tree } from '../workspace/store.ts'
import { isAboutRunning, isRunnerConfig, isTestFile } from './file-policy.ts'
import { conditionsOf, guardFault, guardTrial, guardVerdict } from './guards.ts'
import { wordsInCommands } from './test-settings.ts'

/** Not valid in any language, so whatever loads such a file fails. */
const GARBAGE = '}{ ]( router-trio broke this file on purpose "\n'
const MANIFESTS = ['package.json', 'pyproject.toml', 'setup.py', 'go.mod', 'Cargo.toml']

export interface SensitivityResult {
  /** What was turned to garbage, in words. */
  files: Reason
  results: CheckResult[]
  guardNoticed: boolean
  comparisonNoticed: boolean
}

function withGarbage({ workspace }: CheckedRun, tree: Tree, paths: string[]): Promise<Tree> {
  // A broken manifest fails the install, and with it a check that never loads the code.
  const broken = paths.every(isDependencyFile) ? paths : paths.filter(path => !isDependencyFile(path))
  return workspace.withFiles(tree, Object.fromEntries(broken.map(path => [path, GARBAGE])))
}

/** A build that fails on the garbage says nothing of where the checks look afterwards. */
const despiteBuild = (conditions: Conditions): Conditions => ({
  ...conditions,
  despiteSetup: true,
  local: true,
})

/** A linter fails on garbage too, which shows nothing of whether anything tests the code. */
const runsTheCode = ({ purpose }: CalibratedGuard): boolean => purpose !== 'lint'

/** Garbage in a test, a runner's settings or a lock file fails a check that never loads the code. */
const mayBeCode = (path: string): boolean =>
  !(
    isTestFile(path) ||
    isRunnerConfig(path) ||
    isAboutRunning(path) ||
    /(^|\/)tsconfig|[.-]lock\b|\bgo\.sum$/.test(path)
  )

/** Runs `checks` and the guards once for each package: a link can lead one to the user's tree and leave the rest. */
export async function checkSensitivity(
  run: CheckedRun,
  baseline: Baseline,
  checks: ReadCheck[],
): Promise<SensitivityResult[]> {
  const { id, conditions, fixed } = baseline
  const packages = byPackage(fixed.sources, new Set(await run.workspace.list(fixed.tree)))
  const running = fixed.guards.filter(runsTheCode)
  const found: SensitivityResult[] = []
  for (const [index, paths] of packages.entries()) {
    const tree = await withGarbage(run, fixed.tree, paths)
    const guards = await Promise.all(running.map(guard => guardTrial(run.workspace, fixed, guard, tree)))
    const trials = [...checks.map(check => ({ tree, check, watch: paths })), ...guards]
    const results = await run.checker.run(`${id}.garbage-${index + 1}`, trials, despiteBuild(conditions))
    const ofGuards = results.splice(checks.length)
    const noticing = running.filter((guard, at) => guardNotices(run, guard, ofGuards[at] as CheckResult))
    found.push({
      files: packages.length > 1 ? because('text', paths) : because('refused.everySource'),
      results,
      guardNoticed: noticing.length > 0,
      comparisonNoticed: noticing.some(({ purpose }) => purpose === 'compare'),
    })
  }
  return found
}

/** One that fails anyway, and cannot be compared, is given the benefit of the doubt: it confirms no result. */
const guardNotices = (run: CheckedRun, guard: CalibratedGuard, result: CheckResult): boolean =>
  guardVerdict(run, guard, result, 'climb') === 'unknown' || guardFault(run, guard, result) !== undefined

/** Each costs runs of the scored checks. */
const MOST_TRIED_ALONE = 8

/** The objective's guards that fail when its sources are garbage. */
export async function guardsThatCanFail(
  run: CheckedRun,
  id: string,
  objective: ChangeObjective,
): Promise<CalibratedGuard[]> {
  const tree = await withGarbage(run, objective.tree, objective.sources)
  const guards = objective.guards.filter(runsTheCode)
  const trials = await Promise.all(guards.map(guard => guardTrial(run.workspace, objective, guard, tree)))
  const results = await run.checker.run(`${id}.garbage`, trials, despiteBuild(conditionsOf(run.state)))
  return guards.filter((guard, at) => guardNotices(run, guard, results[at] as CheckResult))
}

/** A check that failed on garbage before the change and no longer does has been emptied or bypassed. */
export async function checkThatCannotFail(run: CheckedRun, id: string, result: Tree): Promise<Reason | undefined> {
  const { state, workspace, checker } = run
  const objective = objectiveOf(state)
  const { files } = await workspace.diff(objective.tree, result)
  const statusOf = new Map(files.map(({ path, status }) => [path, status]))
  const sources = objective.sources.filter(path => statusOf.get(path) !== 'removed')
  const added = files.filter(({ path, status }) => status === 'added' && mayBeCode(path)).map(({ path }) => path)
  const guards = objective.guards.filter(runsTheCode)
  // If the task was to remove the sources, the guards must still fail on the code that is left.
  const isLike = (path: string): boolean => objective.sources.some(each => posix.extname(each) === posix.extname(path))
  const isLeft = (path: string): boolean => isLike(path) && mayBeCode(path) && !objective.checkFiles.includes(path)
  const scored = kindOf(state).checks?.scored(state) ?? []

  async function fails(
    check: ReadCheck | CalibratedGuard,
    onto: Tree,
    paths: string[],
    builds = false,
  ): Promise<boolean> {
    const tree = await withGarbage(run, onto, paths)
    const conditions = { ...despiteBuild(conditionsOf(state)), despiteSetup: !builds }
    const trial = 'flaky' in check ? await guardTrial(workspace, objective, check, tree) : { tree, check }
    const job = `${id}.${builds ? 'built' : 'garbage'}-${trial.tree.slice(0, 8)}-${[...objective.guards, ...scored].indexOf(check) + 1}`
    // One failure could be chance.
    for (const name of [job, `${job}-again`]) {
      const [outcome] = (await checker.run(name, [trial], conditions)) as [CheckResult]
      if (!('flaky' in check ? guardNotices(run, check, outcome) : !outcome.passed)) return false
    }
    return true
  }

  async function isScoredOn(path: string): Promise<boolean> {
    const comparisons = guards.filter(({ purpose }) => purpose === 'compare')
    for (const check of [...scored, ...comparisons]) if (await fails(check, result, [path])) return true
    return false
  }

  async function isBuilt(paths: string[]): Promise<boolean> {
    for (const check of [...scored, ...guards]) if (await fails(check, result, paths, true)) return true
    return false
  }

  // The user's own build shows in every worktree, and the checks may have run that in place of the change.
  const compiled = files.flatMap(({ path, status }) => (status === 'changed' && isCompiledSource(path) ? path : []))
  const mayBeStale = compiled.length > 0 && (await workspace.ignoredPaths()).some(mayHoldBuild)
  if (mayBeStale && !(await isBuilt(compiled))) return because('verify.notBuilt', compiled.slice(0, 3))

  // An emptied script that is listed as a source fails once it is garbage, so guards are tried with such files intact.
  const named = await wordsInCommands(
    workspace,
    objective.tree,
    guards.map(guard => guard.command),
  )
  const mayBeScripts: string[] = []
  for (const path of sources.length > 1 ? sources.filter(each => statusOf.has(each)).slice(0, MOST_TRIED_ALONE) : []) {
    if (named.has(path) || !(await isScoredOn(path))) mayBeScripts.push(path)
  }
  // Acceptance checks fail on the baseline with or without garbage, so that shows nothing of them.
  for (const check of [...guards, ...scored.filter(({ read }) => read)]) {
    const others = objective.sources.filter(path => !mayBeScripts.includes(path))
    const paths = 'flaky' in check && others.length > 0 ? others : objective.sources
    const kept = paths.filter(path => sources.includes(path))
    const onResult = [...(kept.length > 0 ? kept : (await workspace.list(result)).filter(isLeft)), ...added]
    if (paths.length > 0 && !(await fails(check, result, onResult)) && (await fails(check, objective.tree, paths))) {
      return because('verify.cannotFail', check.name, paths.slice(0, 3))
    }
  }
  return undefined
}

function byPackage(sources: string[], paths: Set<string>): string[][] {
  const packageOf = (path: string): string => {
    const folder = posix.dirname(path)
    return folder === '.' || MANIFESTS.some(name => paths.has(`${folder}/${name}`)) ? folder : packageOf(folder)
  }
  // A script fails on its garbage at once, which would hide that the compiled code beside it is never rebuilt.
  const groupOf = (path: string): string => `${isCompiledSource(path)} ${packageOf(path)}`
  return [...new Set(sources.map(groupOf))].map(group => sources.filter(path => groupOf(path) === group))
}

// Shows that checks measure the worktree: with its sources spoilt, they must notice.
import { posix } from 'node:path'
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import type { CheckResult, ReadCheck } from '../checks/check.ts'
import type { Baseline } from '../objectives/change/baseline.ts'
import type { Run } from '../run.ts'
import { guardFailureIn, guardTrials } from './guards.ts'

/** Not valid in any language, so whatever loads a spoilt file fails. */
const GARBAGE = '}{ ]( router-trio spoilt this file on purpose "\n'
const MANIFESTS = ['package.json', 'pyproject.toml', 'setup.py', 'go.mod', 'Cargo.toml']

export interface SensitivityResult {
  /** What was spoilt, in words. */
  files: Reason
  results: CheckResult[]
  guardNoticed: boolean
}

/** Runs `checks` and the guards once for each package: a link can lead one to the user's tree and leave the rest. */
export async function checkSensitivity(
  run: Run,
  baseline: Baseline,
  checks: ReadCheck[],
): Promise<SensitivityResult[]> {
  const { id, conditions, fixed } = baseline
  const packages = byPackage(fixed.sources, new Set(await run.workspace.list(fixed.tree)))
  // A build that fails on the spoilt files says nothing of where the checks look afterwards.
  const setup = conditions.setup && `${conditions.setup}\nexit 0`
  const spoilings: SensitivityResult[] = []
  for (const [index, paths] of packages.entries()) {
    const tree = await run.workspace.withFiles(fixed.tree, Object.fromEntries(paths.map(path => [path, GARBAGE])))
    const trials = [
      ...checks.map(check => ({ tree, check })),
      ...(await guardTrials(run.workspace, fixed.guards, tree)),
    ]
    const results = await run.checker.run(`${id}.spoilt-${index + 1}`, trials, { ...conditions, setup, local: true })
    const ofGuards = results.splice(checks.length)
    spoilings.push({
      files: packages.length > 1 ? because('list', paths) : because('refused.everySource'),
      results,
      guardNoticed: fixed.guards.some((guard, at) => guardFailureIn(guard, ofGuards[at] as CheckResult)),
    })
  }
  return spoilings
}

function byPackage(sources: string[], paths: Set<string>): string[][] {
  const packageOf = (path: string): string => {
    const folder = posix.dirname(path)
    return folder === '.' || MANIFESTS.some(name => paths.has(`${folder}/${name}`)) ? folder : packageOf(folder)
  }
  return [...new Set(sources.map(packageOf))].map(folder => sources.filter(path => packageOf(path) === folder))
}

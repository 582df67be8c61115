// Where the user lets tests change, their names and their number may too. Those in other files must still run.
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import type { CheckResult } from '../checks/check.ts'
import type { TestResults } from '../checks/test-results.ts'
import type { CalibratedGuard } from '../objectives/change/objective.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import type { CheckedRun } from '../run.ts'
import type { Tree } from '../workspace/store.ts'
import { isUnlocked } from './file-policy.ts'

declare module '../ledger/records.ts' {
  interface Verification {
    /** In a run that may change tests. `after` is absent if the guard's output no longer counts them. */
    testCounts?: TestCount[]
  }
}

export interface TestCount {
  guard: string
  before: number
  after?: number
  /** Those that passed and are no longer named, where both outputs name them. */
  gone: string[]
}

/** The existing unlocked files that `tree` edits or removes. */
export async function editedUnlocked({ state, workspace }: CheckedRun, tree: Tree): Promise<string[]> {
  const { files } = await workspace.diff(objectiveOf(state).tree, tree)
  return files.flatMap(({ path, status }) => (status === 'added' ? [] : path)).filter(isUnlocked(state.brief))
}

/** A test's own name, without the file and the suites, which each runner writes in its own way. */
const titleOf = (name: string): string => name.replace(/^.*( > |::)|(?<=^\w+) \([\w.]+\)$/g, '')

/** `after`, with each failure under the name that a failure with its title had before. */
export function withEarlierNames(before: TestResults | undefined, after: TestResults): TestResults {
  const gone = before?.failed.filter(name => !after.failed.includes(name)) ?? []
  function earlierName(name: string): string {
    const isKnown = before?.failed.includes(name) || before?.passed.includes(name)
    const at = isKnown ? -1 : gone.findIndex(old => titleOf(old) === titleOf(name))
    return at < 0 ? name : (gone.splice(at, 1)[0] as string)
  }
  return { ...after, failed: after.failed.map(earlierName) }
}

export function countTests(
  { checker }: CheckedRun,
  guard: CalibratedGuard,
  { log }: CheckResult,
): TestCount | undefined {
  const [before] = guard.baselineLogs
    .flatMap(each => checker.tests(each) ?? [])
    .sort((a, b) => a.passedCount - b.passedCount)
  if (!before) return undefined
  const after = checker.tests(log)
  const titles = new Set(after?.passed.map(titleOf))
  const gone = titles.size > 0 ? before.passed.filter(name => !titles.has(titleOf(name))) : []
  return { guard: guard.name, before: before.passedCount, after: after?.passedCount, gone: gone.slice(0, 30) }
}

export const describeCount = ({ guard, before, after }: TestCount): Reason =>
  after === undefined
    ? because('testCounts.unknown', guard, `${before}`)
    : because('testCounts.fewer', guard, `${before}`, `${after}`)

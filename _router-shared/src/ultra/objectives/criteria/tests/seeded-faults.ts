// Puts a fault into a tree, and sees whether the tests fail on it.
import { because } from '../../../../messages/reason.ts'
import type { CheckResult } from '../../../checks/check.ts'
import { runWithRetries } from '../../../checks/retry.ts'
import { conditionsOf, gist } from '../../../integrity/guards.ts'
import type { Run } from '../../../run.ts'
import type { Tree } from '../../../workspace/store.ts'
import type { Workspace } from '../../../workspace/workspace.ts'
import type { MeasureGoals } from '../objective.ts'
import { type SeededFault, testsOf } from './objective.ts'

/** Undefined unless `find` occurs exactly once. */
export async function withFault(
  workspace: Workspace,
  tree: Tree,
  { file, find, replace }: SeededFault,
): Promise<{ tree: Tree; line: number } | undefined> {
  // Byte for byte, whatever the file's encoding and line ends.
  const code = (await workspace.read(tree, file))?.toString('latin1') ?? ''
  const asInFile = (text: string): string =>
    Buffer.from(text.replace(/\r?\n/g, code.includes('\r\n') ? '\r\n' : '\n')).toString('latin1')
  const [before = '', after, ...more] = code.split(asInFile(find))
  if (after === undefined || more.length > 0) return undefined
  const faulty = Buffer.from(before + asInFile(replace) + after, 'latin1')
  return { tree: await workspace.withFiles(tree, { [file]: faulty }), line: before.split('\n').length }
}

/** For each fault: nothing if the tests in `tree` catch it, and else where it lies. */
export async function missedFaults(
  { state, workspace, checker }: Run,
  id: string,
  tree: Tree,
  faults: SeededFault[],
): Promise<(string | undefined)[]> {
  const { suite } = testsOf(state)
  const missed: (string | undefined)[] = []
  for (const [index, fault] of faults.entries()) {
    const seeded = await withFault(workspace, tree, fault)
    const failsOn = async (job: string): Promise<boolean> =>
      seeded !== undefined &&
      !(await checker.run(job, [{ tree: seeded.tree, check: suite }], conditionsOf(state)))[0]?.passed
    // One failure could be chance.
    const isCaught = (await failsOn(`${id}-${index + 1}`)) && (await failsOn(`${id}-${index + 1}-again`))
    missed.push(isCaught ? undefined : [fault.file, ...(seeded ? [seeded.line] : [])].join(':'))
  }
  return missed
}

const COMMENT_MARKS: [RegExp, string][] = [
  [/\.([cm]?[jt]sx?|c|cc|cpp|cxx|h|hpp|cs|go|rs|java|kt|scala|swift|dart)$/, '//'],
  [/\.(py|rb|sh|bash|pl|pm|r|jl|exs?)$/i, '#'],
  [/\.(lua|hs|sql)$/, '--'],
]

/** `tree` with a last line in each source that changes no behaviour: a comment, or in another language a blank. */
async function withComments({ state, workspace }: Run, tree: Tree): Promise<Tree> {
  const files: Record<string, Buffer> = {}
  for (const path of testsOf(state).sources) {
    const code = (await workspace.read(tree, path))?.toString('latin1') ?? ''
    const [, mark] = COMMENT_MARKS.find(([pattern]) => pattern.test(path)) ?? []
    const end = code.includes('\r\n') ? '\r\n' : '\n'
    files[path] = Buffer.from(
      `${code}${code.endsWith('\n') ? '' : end}${mark ? `${mark} A comment.` : ''}${end}`,
      'latin1',
    )
  }
  return workspace.withFiles(tree, files)
}

export const measureFaults: MeasureGoals = async (run, id, tree) => {
  const { state } = run
  const { suite, scoring, tree: baseline } = testsOf(state)
  if (tree === baseline) return scoring.map(() => because('goal.noTests'))
  async function runSuite(name: string, onto: Tree): Promise<CheckResult> {
    return (
      await runWithRetries(run, `${id}.${name}`, [{ tree: onto, check: suite }], conditionsOf(state))
    )[0] as CheckResult
  }
  const mindsComments = async (name: string, onto: Tree): Promise<boolean> =>
    (await runSuite(name, onto)).passed && !(await runSuite(`${name}-commented`, await withComments(run, onto))).passed

  const plain = await runSuite('suite', tree)
  if (!plain.passed) return scoring.map(() => because('goal.testsFail', gist(run, plain)))
  // The command may also run a formatter, which is not the new tests' doing.
  if ((await mindsComments('suite', tree)) && !(await mindsComments('old-suite', baseline)))
    return scoring.map(() => because('goal.readsSources'))
  const missed = await missedFaults(run, `${id}.fault`, tree, scoring)
  return missed.map(place => (place ? because('goal.missed', place) : undefined))
}

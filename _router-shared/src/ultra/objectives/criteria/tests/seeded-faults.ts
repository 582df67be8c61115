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

export const measureFaults: MeasureGoals = async (run, id, tree) => {
  const { state, workspace } = run
  const { suite, scoring: faults, sources, tree: baseline } = testsOf(state)
  if (tree === baseline) return faults.map(() => because('goal.noTests'))
  const padded = await Promise.all(
    sources.map(async path => [
      path,
      Buffer.concat([(await workspace.read(tree, path)) ?? Buffer.of(), Buffer.from('\n')]),
    ]),
  )
  const trials = [tree, await workspace.withFiles(tree, Object.fromEntries(padded))].map(each => ({
    tree: each,
    check: suite,
  }))
  const [plain, harmless] = (await runWithRetries(run, `${id}.suite`, trials, conditionsOf(state))) as [
    CheckResult,
    CheckResult,
  ]
  if (!plain.passed) return faults.map(() => because('goal.testsFail', gist(run, plain)))
  if (!harmless.passed) return faults.map(() => because('goal.readsSources'))
  return (await missedFaults(run, `${id}.fault`, tree, faults)).map(place =>
    place ? because('goal.missed', place) : undefined,
  )
}

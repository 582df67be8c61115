// An acceptance check may pick single tests from a new file. The others in it are delivered too, and must pass.
import { because, type Reason } from '../../../messages/reason.ts'
import type { CheckResult } from '../../checks/check.ts'
import { runWithRetries } from '../../checks/retry.ts'
import { conditionsOf } from '../../integrity/guards.ts'
import type { Run } from '../../run.ts'
import type { Tree } from '../../workspace/store.ts'
import { criteriaOf } from './objective.ts'

const RUNNER = /\b(?:pytest|jest|vitest|mocha|node(?= .*--test\b)|(?:npm|pnpm|yarn)(?: run)? test)\b[^;&|\n]*/g
// To mocha, `-t` with a number is a time limit.
const SELECTION =
  /(?<=\.py)::[^\s"']+|\s(?:-[ktg]|--grep|--test-name-pattern|--testNamePattern)[= ](?:"[^"]*"|'[^']*'|[^\s\d]\S*)/g

export const withoutSelection = (command: string): string =>
  command.replace(RUNNER, call => call.replace(SELECTION, ''))

export async function failingUnselectedTests(run: Run, id: string, tree: Tree): Promise<Reason | undefined> {
  const { state, workspace } = run
  const { criteria, guards, scaffolding, tree: baseline } = criteriaOf(state)
  // A guard that the new tests make fail runs them all.
  if (guards.some(({ failsBecause, purpose }) => failsBecause === 'edits' && !purpose)) return undefined
  const { files } = await workspace.diff(state.origin, baseline)
  const delivered = files.filter(({ path, status }) => status === 'added' && !scaffolding.includes(path))
  const whole = new Map(
    criteria
      .filter(({ command }) => delivered.some(({ path }) => command.includes(path)))
      .map(check => [withoutSelection(check.command), check]),
  )
  for (const { command } of criteria) whole.delete(command)
  const trials = [...whole].map(([command, check]) => ({ tree, check: { ...check, command } }))
  const results = await runWithRetries(run, `${id}.unselected`, trials, conditionsOf(state), () => ({
    mustPass: 'twice',
    faultIn: result => result.problem,
  }))
  const failing = trials.find((_, at) => !(results[at] as CheckResult).passed)
  return failing && because('doubt.unselected', failing.check.command)
}

// Tries the commands that the user stated, in a fresh worktree, before anyone is paid.
import { heldOutCommands } from '../../../config/brief.ts'
import type { Reason } from '../../../messages/reason.ts'
import { because } from '../../../messages/reason.ts'
import type { CheckResult, ReadCheck } from '../../checks/check.ts'
import { withOutput } from '../../checks/checker.ts'
import { guardCheck } from '../../integrity/guards.ts'
import type { Run } from '../../run.ts'
import { kindOf } from '../kind.ts'
import { baselineConditions } from './baseline.ts'
import { leavesItsCopy } from './proposal.ts'
import type { Scoring } from './steps.ts'

const NOT_RUNNABLE = [126, 127]

/** What is wrong with them, if anything. */
export async function preflight(run: Run, scoring: Scoring): Promise<Reason | undefined> {
  const { brief } = run.state
  const { guards = [], setup } = brief
  const scored = kindOf(run.state).checks?.stated?.(brief) ?? []
  const checks = [...(setup ? [{ name: 'setup', command: setup }] : []), ...scored, ...guards]
  if (checks.length === 0) return undefined
  const absolute = checks.find(({ command }) => leavesItsCopy(run, command))
  if (absolute) return because('refused.absolutePath', absolute.name)
  await run.checker.announce([...checks.map(check => check.command), ...heldOutCommands(brief)])
  const fault = await scoring.tryStated?.()
  if (fault) return fault
  // A task to fix something may be about the build itself.
  const built =
    setup && scoring.keepsBehaviour && (await tryOnOrigin(run, 'stated-setup', { name: 'setup', command: 'exit 0' }))
  if (built && !built.passed) return because('refused.notRunnable', withOutput(run.checker, built))
  for (const [index, guard] of guards.entries()) {
    // A guard may fail today, and must then get no worse. A program that is not there is another matter.
    const result = await tryOnOrigin(run, `stated-guard-${index + 1}-1`, guardCheck(guard))
    if (NOT_RUNNABLE.includes(result.exitCode ?? 0))
      return because('refused.notRunnable', withOutput(run.checker, result))
  }
  return undefined
}

async function tryOnOrigin(run: Run, id: string, check: ReadCheck): Promise<CheckResult> {
  const [result] = await run.checker.run(id, [{ tree: run.state.origin, check }], baselineConditions(run.state))
  return result as CheckResult
}

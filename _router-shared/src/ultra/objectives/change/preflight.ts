// Tries the commands that the user stated, in a fresh worktree, before anyone is paid.
import type { Reason } from '../../../messages/reason.ts'
import { because } from '../../../messages/reason.ts'
import type { CheckResult, Guard, ReadCheck } from '../../checks/check.ts'
import { withOutput } from '../../checks/checker.ts'
import { calibrateGuard, guardCheck, whyGuardFails } from '../../integrity/guards.ts'
import type { Run } from '../../run.ts'
import { kindOf } from '../kind.ts'
import { baselineConditions, REPEATS } from './baseline.ts'
import { leavesItsCopy } from './proposal.ts'
import type { Scoring } from './steps.ts'

const NOT_RUNNABLE = [126, 127]

/** What is wrong with them, if anything. */
export async function preflight(run: Run, scoring: Scoring): Promise<Reason | undefined> {
  const { brief } = run.state
  const { guards = [], setup, heldOut } = brief
  const scored = kindOf(run.state).checks?.stated?.(brief) ?? []
  const checks = [...(setup ? [{ name: 'setup', command: setup }] : []), ...scored, ...guards]
  if (checks.length === 0) return undefined
  const absolute = checks.find(({ command }) => leavesItsCopy(run, command))
  if (absolute) return because('refused.absolutePath', absolute.name)
  await run.checker.announce([...checks.map(check => check.command), ...(heldOut?.commands ?? [])])
  let fault = await scoring.tryStated?.()
  for (const [index, guard] of guards.entries())
    fault ??= await guardFault(run, scoring, guard, `stated-guard-${index + 1}`)
  return fault
}

export async function tryOnOrigin(run: Run, id: string, check: ReadCheck): Promise<CheckResult> {
  const [result] = await run.checker.run(id, [{ tree: run.state.origin, check }], baselineConditions(run.state))
  return result as CheckResult
}

async function guardFault(run: Run, scoring: Scoring, guard: Guard, id: string): Promise<Reason | undefined> {
  for (let attempt = 0; ; attempt++) {
    const result = await tryOnOrigin(run, `${id}-${attempt + 1}`, guardCheck(guard))
    if (calibrateGuard(guard, [result])) return undefined
    // What is still to be built or fixed may well fail today; a program that is not there is another matter.
    if (!scoring.keepsBehaviour && !NOT_RUNNABLE.includes(result.exitCode ?? 0)) return undefined
    if (attempt === REPEATS)
      return because('refused.statedGuard', withOutput(run.checker, result, whyGuardFails(guard, result)))
  }
}

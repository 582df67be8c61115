// Tries the commands that the user stated, in a fresh worktree, before anyone is paid.
import { type CheckResult, type Guard, type Metric, meetsTarget } from '../../checks/check.ts'
import type { Trial } from '../../checks/checker.ts'
import { calibrateGuard, guardCheck, whyGuardFails } from '../../integrity/guards.ts'
import type { Run } from '../../run.ts'
import { baselineConditions, REPEATS } from './baseline.ts'
import { quantity } from './describe.ts'
import { leavesItsCopy } from './proposal.ts'
import { REFUSALS, withOutput } from './refusals.ts'

const FRESH = 'in a fresh copy of the workspace'
const NOT_FOUND = /exited with 12[67]$/

/** What is wrong with them, if anything. */
export async function preflight(run: Run): Promise<string | undefined> {
  const { metric, guards = [], setup, heldOut } = run.state.brief
  const checks = [setup ? { name: 'setup', command: setup } : [], metric ?? [], guards].flat()
  if (checks.length === 0) return undefined
  const astray = checks.find(({ command }) => leavesItsCopy(run, command))
  if (astray) return REFUSALS.absolutePath(astray.name)
  await run.checker.announce([...checks.map(check => check.command), ...(heldOut?.commands ?? [])])

  let fault = metric && (await metricFault(run, metric))
  for (const [index, guard] of guards.entries()) fault ??= await guardFault(run, guard, `stated-guard-${index + 1}`)
  return fault
}

async function tryOnce(run: Run, id: string, check: Trial['check']): Promise<CheckResult> {
  const [result] = await run.checker.run(id, [{ tree: run.state.origin, check }], baselineConditions(run.state))
  return result as CheckResult
}

async function metricFault(run: Run, metric: Metric): Promise<string | undefined> {
  const result = await tryOnce(run, 'stated', metric)
  if (result.value === undefined) return `${FRESH} the metric gives no score: ${withOutput(run, result)}`
  return targetFault(metric, result.value, result.unit)
}

export const targetFault = (metric: Metric, value: number, unit?: string): string | undefined =>
  meetsTarget(metric, value) ? REFUSALS.targetMet(quantity(value, unit), metric.target as number) : undefined

async function guardFault(run: Run, guard: Guard, id: string): Promise<string | undefined> {
  for (let attempt = 0; ; attempt++) {
    const result = await tryOnce(run, `${id}-${attempt + 1}`, guardCheck(guard))
    if (calibrateGuard(guard, [result])) return undefined
    // What is still to be built or fixed may well fail today; a program that is not there is another matter.
    if (run.state.brief.kind === 'criteria' && !NOT_FOUND.test(result.problem ?? '')) return undefined
    if (attempt === REPEATS) return `${FRESH} a guard fails: ${withOutput(run, result, whyGuardFails(guard, result))}`
  }
}

// Tells a check that failed because of its tree from one that failed by chance, or because something else is down.
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import { Pause } from '../pause.ts'
import type { Run } from '../run.ts'
import type { CheckResult } from './check.ts'
import type { Checker } from './checker.ts'
import { withOutput } from './checker.ts'
import type { Conditions, Trial } from './trial.ts'

/** The baseline gets this many runs to show that the check still works. */
const BASELINE_TRIES = 3

export interface Retry {
  /** `twice`: both of two more runs must pass. `either`: one of two. `once`: there is one more run. */
  mustPass: 'twice' | 'either' | 'once'
  /** Why a result does not count as passing. By default, its problem. */
  faultIn?(result: CheckResult): Reason | undefined
  /** The same check on the baseline, where it is known to pass. */
  baseline?: Trial & Pick<Retry, 'faultIn'>
}

const problemOf = (result: CheckResult): Reason | undefined => result.problem

/** Runs the trials as one job, and each that fails again. Gives the result that decides, for each. */
export async function runWithRetries(
  { checker }: Pick<Run, 'checker'>,
  id: string,
  trials: Trial[],
  conditions: Conditions,
  retryOf: (index: number) => Retry = () => ({ mustPass: 'twice' }),
): Promise<CheckResult[]> {
  const results = await checker.run(id, trials, conditions)
  for (const [index, trial] of trials.entries()) {
    const { mustPass, faultIn = problemOf, baseline } = retryOf(index)
    if (!faultIn(results[index] as CheckResult)) continue
    if (baseline) await requireBaselineWorks(checker, `${id}-${index + 1}`, baseline, conditions)
    const again = async (count: number) =>
      (await checker.run(`${id}-${index + 1}-again-${count}`, [trial], conditions))[0] as CheckResult
    const second = await again(1)
    const needsThird = mustPass === (faultIn(second) ? 'either' : 'twice')
    results[index] = { ...(needsThird ? await again(2) : second), retried: true }
  }
  return results
}

/** Pauses the run if the baseline fails too. Failures from before a resume are in the log, and are passed over. */
async function requireBaselineWorks(
  checker: Checker,
  id: string,
  { faultIn = problemOf, ...trial }: NonNullable<Retry['baseline']>,
  conditions: Conditions,
): Promise<void> {
  for (let count = 1; ; count++) {
    const job = `${id}-baseline-${count}`
    const isNew = !checker.has(job)
    const [result] = (await checker.run(job, [trial], conditions)) as [CheckResult]
    const fault = faultIn(result)
    if (!fault) return
    if (isNew && count % BASELINE_TRIES === 0) {
      throw new Pause('error', because('paused.baselineFails', withOutput(checker, result, fault)))
    }
  }
}

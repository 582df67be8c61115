// Runs of the metric that are compared with each other.
import type { CheckResult } from '../../checks/check.ts'
import { signOf } from '../../checks/check.ts'
import { runWithRetries } from '../../checks/retry.ts'
import type { Conditions, Trial } from '../../checks/trial.ts'
import type { CheckedRun } from '../../run.ts'
import type { Metric } from './objective.ts'

/** Some ignored files never stop changing. Their runs are then taken as they come. */
const MOST_TRIES = 3

/**
 * One job, in which a run that gives no score is tried again. If an ignored input changed in between, the runs
 * did not see the same thing, and all are run again. `baseline` is a run that is known to give a score.
 */
export async function runCompared(
  run: CheckedRun,
  id: string,
  trials: Trial[],
  conditions: Conditions,
  baseline: Trial,
): Promise<CheckResult[]> {
  for (let tries = 1; ; tries++) {
    const job = tries === 1 ? id : `${id}-repeat-${tries}`
    const results = await runWithRetries(run, job, trials, conditions, () => ({ mustPass: 'once', baseline }))
    if (tries === MOST_TRIES || new Set(results.map(result => result.inputs)).size === 1) return results
  }
}

/** Higher is better. */
export const scoreOf = ({ direction }: Metric, { value }: CheckResult): number | null =>
  value === undefined ? null : signOf(direction) * value

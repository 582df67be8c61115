// Tries the guards anew once the baseline has changed: its tests by the judge, or its surroundings by the user.

import type { Run } from '../../run.ts'
import { baselineConditions, calibrateOn } from './baseline.ts'
import type { CalibratedGuard, ChangeObjective } from './objective.ts'

/** The objective's next version, or undefined if one of its comparisons no longer gives anything to compare with. */
export async function recalibrated(
  run: Run,
  id: string,
  objective: ChangeObjective,
): Promise<ChangeObjective | undefined> {
  const fixed = { ...objective, version: objective.version + 1 }
  const conditions = { ...baselineConditions(run.state, objective.setup), generatedFiles: objective.generatedFiles }
  const runnable = objective.guards.filter(({ replaced }) => !replaced)
  const given = runnable.map(
    ({ flaky, worst, printed, failsBecause, without, failsInClimb, baselineLogs, originLogs, ...guard }) => guard,
  )
  const found = await calibrateOn(run, { id, conditions, problems: [], fixed }, given)
  if (found.some(({ unsteady }) => unsteady)) return undefined
  const anew = (guard: CalibratedGuard): CalibratedGuard => found[runnable.indexOf(guard)]?.guard ?? guard
  return { ...fixed, guards: objective.guards.map(anew) }
}

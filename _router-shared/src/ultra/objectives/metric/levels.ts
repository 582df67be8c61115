// A metric run's numbers on one scale. A machine's speed drifts, so numbers from different moments cannot be compared:
// each gain is taken as a share of what it was measured beside, and the shares are applied to one baseline.
import type { Level } from '../../../report/kind-report.ts'
import { signOf } from '../../checks/check.ts'
import type { KindScores } from '../../ledger/records.ts'
import { latestEnding, type RunState } from '../../ledger/state.ts'
import { metricOf } from './objective.ts'

const signFor = (state: RunState): number => signOf(metricOf(state).metric.direction)

/** The one that was measured beside the finalist, if there is one. */
export function baselineOf(state: RunState): number {
  const gain = state.verifications[(latestEnding(state)?.verification ?? 0) - 1]?.gain
  return gain && (!gain.on || gain.on === 'seeds') ? gain.before : metricOf(state).baseline
}

/** What a candidate's effect was measured against. Absent in older logs, and where a share has no meaning. */
export function referenceOf(state: RunState, { effect, level = 0 }: KindScores['metric']): number | undefined {
  const without = level - signFor(state) * effect
  // From a baseline of zero, `without` is only noise or a rounding error.
  return metricOf(state).baseline > 0 && level > 0 && without > 0 ? without : undefined
}

/** Where a gain that was measured against `reference` leads from `from`. */
export function moved(state: RunState, from: number, gain: number, reference = 0): number {
  return from + signFor(state) * gain * (from > 0 && reference > 0 ? from / reference : 1)
}

/** Only changes that are still kept move the line. */
export function metricLevels(state: RunState): Level[] {
  const sign = signFor(state)
  const effectOf = (ids: number[]): number =>
    ids.reduce((sum, id) => sum + ((state.candidates[id - 1]?.score as KindScores['metric'])?.effect ?? 0), 0)
  let level = baselineOf(state)
  return state.rounds.map(({ gained, standing, interval, progress }) => {
    const kept = gained.filter(id => state.candidates[id - 1]?.status === 'kept')
    const isExact = interval !== undefined && interval[0] === interval[1] && kept.length === gained.length
    const [all, own] = isExact ? [progress, progress] : [effectOf(gained), effectOf(kept)]
    const before = level
    level = moved(state, before, Math.max(0, own), standing > 0 ? standing - sign * all : 0)
    const spread = interval?.map(end => level + (end - standing) * (standing > 0 && level > 0 ? level / standing : 1))
    return { standing: level, interval: spread as Level['interval'], progress: sign * (level - before) }
  })
}

// A metric objective: one number to improve, with guards that must hold.
import type { Run } from '../../run.ts'
import { quantity } from '../change/describe.ts'
import type { Scoring } from '../change/scoring.ts'
import { tryFreshInputs } from './fresh-inputs.ts'
import { metricOf, openLab } from './lab.ts'
import { adopt, scoreRound } from './round.ts'
import { fixMetric } from './truth.ts'

export function metricScoring(run: Run): Scoring {
  const lab = openLab(run)
  return {
    doneReason: () => 'target',
    overlaps: run.checker.remote,
    groundTruth: attempt => fixMetric(run, attempt),
    affordsRound: lab.affordsRound,
    async standing(base) {
      const { baseline, metric, unit } = metricOf(run.state)
      const now = base.length > 0 ? ` and is about ${quantity(lab.level(base).value, unit)} now` : ''
      const target = metric.target === undefined ? '' : ` The target is ${quantity(metric.target, unit)}.`
      return `The metric was ${quantity(baseline, unit)} at the start${now}.${target}`
    },
    evaluate: plan => scoreRound(run, lab, plan),
    async finalists() {
      await lab.prune()
      await adopt(run, lab, [])
      return [lab.search.kept, ...(await lab.search.fallbacks())].filter(set => set.length > 0).map(set => [...set])
    },
    async confirm({ kept }) {
      const gain = await lab.confirm(kept)
      if (!gain) return { failed: 'its gain could not be measured afresh: the metric gave no score, or time ran out' }
      return gain.interval[0] > 0 ? { gain } : { gain, noGain: true, failed: 'fresh samples show no gain' }
    },
    async weigh(verification, misses, freshMetric) {
      const broken = misses.find(miss => miss.passesOnBaseline)
      if (broken)
        return { failed: `fails the held-out check "${broken.check.name}", which the baseline passes`, findings: [] }
      return { findings: freshMetric ? await tryFreshInputs(run, verification, freshMetric) : [] }
    },
  }
}

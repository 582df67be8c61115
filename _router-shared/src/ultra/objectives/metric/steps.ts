// A metric objective: one number to improve, with guards that must hold.
import type { Run } from '../../run.ts'
import { quantity } from '../change/describe.ts'
import type { Scoring } from '../change/scoring.ts'
import { defineMetric } from './define-objective.ts'
import { tryFreshInputs } from './fresh-inputs.ts'
import { metricOf, openMeasurer } from './measure.ts'
import { adopt, scoreRound } from './round.ts'

export function metricScoring(run: Run): Scoring {
  const measurer = openMeasurer(run)
  return {
    doneReason: () => 'target',
    overlaps: run.checker.remote,
    defineObjective: attempt => defineMetric(run, attempt),
    affordsRound: measurer.affordsRound,
    async standing(base) {
      const { baseline, metric, unit } = metricOf(run.state)
      const now = base.length > 0 ? ` and is about ${quantity(measurer.level(base).value, unit)} now` : ''
      const target = metric.target === undefined ? '' : ` The target is ${quantity(metric.target, unit)}.`
      return `The metric was ${quantity(baseline, unit)} at the start${now}.${target}`
    },
    evaluate: plan => scoreRound(run, measurer, plan),
    async finalists() {
      await measurer.prune()
      await adopt(run, measurer, [])
      return [measurer.search.kept, ...(await measurer.search.fallbacks())]
        .filter(set => set.length > 0)
        .map(set => [...set])
    },
    async confirm({ kept }) {
      const gain = await measurer.confirm(kept)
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

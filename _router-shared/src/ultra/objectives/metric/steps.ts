// What the phases do in a metric run.
import { type Static, type TObject, Type } from '@sinclair/typebox'
import { quantity } from '../../../messages/numbers.ts'
import { because } from '../../../messages/reason.ts'
import { closed, text } from '../../../shape.ts'
import type { Run } from '../../run.ts'
import { sheetFields } from '../change/claim-sheet.ts'
import { changeSteps } from '../change/steps.ts'
import type { Steps } from '../kind.ts'
import { defineMetric, tryStatedMetric } from './define-objective.ts'
import { tryFreshInputs } from './fresh-inputs.ts'
import type { Measurer } from './measure.ts'
import { openMeasurer } from './measure.ts'
import type { Gain, MetricObjective } from './objective.ts'
import { metricOf } from './objective.ts'
import stock from './prompts/approaches.yaml'
import verifier from './prompts/attack-note.md'
import split from './prompts/decomposition-note.md'
import planner from './prompts/plan-note.md'
import { adopt, keepWhatPasses, scoreRound } from './round.ts'
import { confirmGain, confirmOnFreshInputs } from './run-confirmation.ts'
import { researchersAffordable } from './usual-cost.ts'

const SheetSchema = closed({
  ...sheetFields,
  before: Type.Optional(Type.Number({ description: 'The metric as you measured it, if you did; times in seconds' })),
  after: Type.Optional(Type.Number()),
})

const verifierFields = {
  freshMetric: Type.Optional(text('A command that prints the metric as its own command does, on inputs of yours')),
}

export function metricSteps(run: Run): Steps {
  let opened: Measurer | undefined
  // The search must know the metric, which the survey has yet to fix.
  const measurer = (): Measurer => (opened ??= openMeasurer(run))
  return changeSteps(run, {
    notes: { split, planner, verifier },
    sheet: SheetSchema,
    verifierFields,
    keepsBehaviour: true,
    aboutOthers: 'Leave these to others',
    approaches: { stock, found: () => run.state.survey?.leads ?? [] },
    tryStated: () => tryStatedMetric(run),
    describeMeasured: ({ gain }) => (gain ? describeGain(gain, metricOf(run.state)) : []),
    doneReason: () => 'target',
    overlaps: run.checker.remote,
    defineObjective: attempt => defineMetric(run, attempt),
    affordsRound: () => measurer().affordsRound(),
    researchersAffordable: round => researchersAffordable(run.state, round),
    async standing(base) {
      const { baseline, metric, unit } = metricOf(run.state)
      const now = base.length > 0 ? ` and is ${quantity(measurer().level(base).value, unit)} on the best tree` : ''
      const target = metric.target === undefined ? '' : ` The target is ${quantity(metric.target, unit)}.`
      const seeded = metric.seedEnv ? ' Each figure is from other seeds, so compare only runs with the same seed.' : ''
      return `The metric was ${quantity(baseline, unit)} at the start${now}.${target}${seeded}`
    },
    evaluate: plan => scoreRound(run, measurer(), plan),
    async finalists() {
      await measurer().prune()
      await adopt(run, measurer(), [])
      return [measurer().search.kept, ...(await measurer().search.fallbacks())]
        .filter(set => set.length > 0)
        .map(set => [...set])
    },
    withChecks(checks) {
      const objective = metricOf(run.state)
      const adopted = checks.map(check => ({ ...check, flaky: false, baselineLogs: [] }))
      return { ...objective, guards: [...objective.guards, ...adopted] }
    },
    keepForRepair: verification => keepWhatPasses(run, measurer(), verification),
    confirm: verification => confirmGain(run, measurer().search, verification),
    isBetter: ({ gain }, than) => shareOf(gain) > shareOf(than.gain),
    async weigh(verification, misses, { freshMetric }: Static<TObject<typeof verifierFields>>) {
      const broken = misses.find(miss => miss.passesOnBaseline)
      if (broken) return { failed: because('verify.heldOutNew', broken.check.name) }
      if (!freshMetric) return {}
      if (verification.doubt) return confirmOnFreshInputs(run, measurer().search, verification, freshMetric)
      return { findings: await tryFreshInputs(run, verification, freshMetric) }
    },
  })
}

const shareOf = (gain?: Gain): number => (gain ? gain.gain / Math.abs(gain.before || 1) : 0)

function describeGain(
  { before, after, interval, samples, on, valuesPrinted, unit }: Gain,
  { scaffolding, metric, unit: metricUnit }: MetricObjective,
): string[] {
  const show = (value: number): string => quantity(value, unit ?? metricUnit)
  const isScaffolded = scaffolding.some(path => metric.command.includes(path))
  const own = `the metric's own inputs${isScaffolded ? ', which this run wrote' : ''}`
  const inputs = {
    seeds: `${own}, with new seeds`,
    'held-out': "the user's held-out data",
    'fresh-inputs': "the verifier's inputs",
    own,
  }[on ?? 'own']
  const spread = interval
    ? `the difference has a 95% interval of ${interval.map(show).join(' to ')}`
    : 'neither number ever varied'
  return [
    `The metric went from ${show(before)} to ${show(after)}; ${spread}, in ${samples} new runs of each on ${inputs}.`,
    ...(metric.estimate && !on
      ? [
          'It depends on a seed or a sample of data, and these are the ones that picked the change. Only `freshMetric`, on another seed or sample, can confirm it.',
        ]
      : []),
    ...(valuesPrinted
      ? [
          `The command printed ${valuesPrinted[0]} values of the metric before the change, and prints ${valuesPrinted[1]} now. See that the change gives a good reason.`,
        ]
      : []),
  ]
}

// A metric objective: one number to improve, with guards that must hold.
import { Type } from '@sinclair/typebox'
import { quantity } from '../../../messages/numbers.ts'
import { describeReading } from '../../checks/check.ts'
import type { KindScores } from '../../ledger/records.ts'
import type { ObjectiveKind } from '../kind.ts'
import type { MetricState } from './objective.ts'
import { confirmationsOf, factsOf, MetricSchema, metricCheck, metricOf } from './objective.ts'
import { prompts } from './prompts.ts'
import { metricReport } from './report.ts'

export const metric: ObjectiveKind = {
  purpose: 'improve a number',
  briefFields: {
    metric: Type.Optional({
      ...MetricSchema,
      description: 'Only if the user gave the command and how to read its number; never guess',
    }),
  },
  prompts,
  proposal: async brief => (await import('./define-objective.ts')).proposalSchema(brief),
  checks: {
    scored: state => [metricCheck(metricOf(state))],
    stated: brief => (brief.metric ? [brief.metric] : []),
    describe(state) {
      const { direction, name, command, read, seedEnv } = metricOf(state).metric
      return [
        `Metric to ${direction}, "${name}": \`${command}\`, read from ${describeReading(read)}`,
        ...(seedEnv
          ? [
              `The engine sets ${seedEnv} to another seed for each comparison, so a gain must hold on average over seeds`,
            ]
          : []),
      ]
    },
    describeScore(state, { effect, interval, level }: KindScores['metric']) {
      const show = (number: number): string => quantity(number, metricOf(state).unit)
      const spread = interval[0] === interval[1] ? '' : ` ± ${Number(((interval[1] - interval[0]) / 2).toPrecision(2))}`
      const change = `${effect < 0 ? 'worse' : 'better'} by ${show(Math.abs(effect))}${spread}`
      return level === undefined ? change : `measured ${show(level)}, ${change}`
    },
  },
  initialState: (): MetricState => ({ facts: [], confirmations: new Map() }),
  applyEvent(state, event) {
    if (event.type === 'search.learned') factsOf(state).push(...event.facts)
    else if (event.type === 'confirmation.planned') confirmationsOf(state).set(event.id, event)
    else return false
    return true
  },
  report: metricReport,
  steps: async run => (await import('./steps.ts')).metricSteps(run),
}

// A metric objective: one number to improve, with guards that must hold.
import { Type } from '@sinclair/typebox'
import { describeReading } from '../../checks/check.ts'
import type { ObjectiveKind } from '../kind.ts'
import { factsOf, MetricSchema, metricOf } from './objective.ts'
import { metricReport } from './report.ts'

export const metric: ObjectiveKind = {
  purpose: 'improve a number',
  briefFields: { metric: Type.Optional({ ...MetricSchema, description: 'Only if the user gave the command' }) },
  checks: {
    scored: state => [metricOf(state).metric],
    stated: brief => (brief.metric ? [brief.metric] : []),
    describe(state) {
      const { direction, name, command, read } = metricOf(state).metric
      return [`Metric to ${direction}, "${name}": \`${command}\`, read from ${describeReading(read)}`]
    },
  },
  initialState: () => [],
  applyEvent(state, event) {
    if (event.type === 'search.learned') factsOf(state).push(...event.facts)
    return event.type === 'search.learned'
  },
  report: metricReport,
  steps: async run => (await import('./steps.ts')).metricSteps(run),
}

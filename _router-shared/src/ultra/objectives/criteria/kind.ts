// A criteria objective: acceptance checks to pass, none to lose.
import type { KindScores } from '../../ledger/records.ts'
import type { ObjectiveKind } from '../kind.ts'
import { criteriaOf } from './objective.ts'
import { prompts } from './prompts.ts'
import { criteriaReport } from './report.ts'

export const criteriaChecks: NonNullable<ObjectiveKind['checks']> = {
  scored: state => criteriaOf(state).criteria,
  describe: state => [
    ...criteriaOf(state).criteria.map(({ name, command }) => `Must come to pass, "${name}": \`${command}\``),
    ...criteriaOf(state).judged.map(item => `Required, though no command tests it: ${item}`),
  ],
  describeScore: (_, { passed, total }: KindScores['criteria']) => `passes ${passed.length} of ${total}`,
}

export const criteria: ObjectiveKind = {
  purpose: 'build or fix',
  prompts,
  proposal: async () => (await import('./define-objective.ts')).ProposalSchema,
  checks: criteriaChecks,
  report: criteriaReport,
  steps: async run => (await import('./steps.ts')).criteriaSteps(run),
}

// A refactoring or an upgrade: the task's change is made, and old and new code behave alike.
import { criteriaChecks } from '../kind.ts'
import { criteriaOf, type KindWithGoals } from '../objective.ts'
import { criteriaReport } from '../report.ts'
import defineRefactor from './prompts/define-refactor.md'
import notes from './prompts/notes.yaml'

export const refactor: KindWithGoals = {
  purpose: 'restructure or upgrade, with behaviour unchanged',
  prompts: { 'librarian-refactor': defineRefactor },
  notes,
  proposal: async () => (await import('./steps.ts')).ProposalSchema,
  checks: criteriaChecks,
  report: {
    ...criteriaReport,
    name: ({ say }) => say('kind.refactor'),
    outcome(view, ending) {
      if (ending.outcome !== 'verified') return criteriaReport.outcome?.(view, ending)
      const comparisons = criteriaOf(view.state).guards.filter(({ purpose }) => purpose === 'compare')
      return { headline: view.say('headline.refactor', comparisons.length) }
    },
  },
  measureGoals: async (...args) => (await import('./steps.ts')).measureChange(...args),
  steps: async run => (await import('./steps.ts')).refactorSteps(run),
}

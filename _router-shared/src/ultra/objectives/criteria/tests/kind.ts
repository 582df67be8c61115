// Writing tests for existing code: they must catch seeded faults that their author has not seen.

import { code, present } from '../../../../report/document.ts'
import type { Verification } from '../../../ledger/records.ts'
import type { RunState } from '../../../ledger/state.ts'
import { verifiedResult } from '../../../ledger/state.ts'
import { criteriaChecks } from '../kind.ts'
import { type KindWithGoals, namesToPass } from '../objective.ts'
import { criteriaReport } from '../report.ts'
import { testsOf } from './objective.ts'
import defineTests from './prompts/define-tests.md'
import notes from './prompts/notes.yaml'

declare module '../../../../report/kind-report.ts' {
  interface KindSummary {
    seededFaults?: FaultCount
  }
}

interface FaultCount {
  caught: number
  total: number
  reserve: { caught: number; total: number }
}

function countFaults(state: RunState, { criteria = [], reserveCaught = 0 }: Verification): FaultCount {
  const { goals = [], reserve } = testsOf(state)
  return {
    caught: criteria.filter(({ name, passed }) => passed && goals.includes(name)).length + reserveCaught,
    total: goals.length + reserve.length,
    reserve: { caught: reserveCaught, total: reserve.length },
  }
}

export const tests: KindWithGoals = {
  purpose: 'write tests for existing code',
  prompts: { 'librarian-tests': defineTests },
  notes,
  proposal: async () => (await import('./steps.ts')).ProposalSchema,
  hidesChecks: true,
  checks: {
    ...criteriaChecks,
    scored: state => [testsOf(state).suite, ...criteriaChecks.scored(state)],
    describe: state => [
      `Must pass with the new tests, and fail once a fault is seeded in ${testsOf(state).sources.join(', ')}: \`${testsOf(state).suite.command}\``,
      ...criteriaChecks.describe(state),
    ],
  },
  report: {
    ...criteriaReport,
    name: ({ say }) => say('kind.tests'),
    howToMeasure: 'pull.howFaults',
    standing: ({ state, say }, value) => say('standing.tests', value, namesToPass(state).length),
    objectiveFacts({ state, say }) {
      const { suite, scoring, reserve, unusable } = testsOf(state)
      return [
        [say('criterion'), code(suite.command)],
        [
          say('seeded'),
          present<string>(
            say('seeded.counts', scoring.length, reserve.length),
            unusable && say('seeded.unusable', unusable),
          ).join(say('semicolon')),
        ],
      ]
    },
    outcome({ state, say }) {
      const result = verifiedResult(state)
      if (!result) return undefined
      const { caught, total, reserve } = countFaults(state, result)
      return {
        headline: say(
          'aside',
          say('headline.tests', caught, total),
          say('seeded.reserve', reserve.caught, reserve.total),
        ),
      }
    },
    json({ state }) {
      const result = verifiedResult(state)
      return { seededFaults: result && countFaults(state, result) }
    },
  },
  measureGoals: async (...args) => (await import('./seeded-faults.ts')).measureFaults(...args),
  steps: async run => (await import('./steps.ts')).testsSteps(run),
}

// A question: claims with checked quotations are gathered round by round, and the answer is made of them alone.
import { known } from '../../ledger/events.ts'
import type { ObjectiveKind } from '../kind.ts'
import type { QuestionState } from './claims.ts'
import { claimsOf, disagreementsOf, searchesOf } from './claims.ts'
import { prompts } from './prompts.ts'
import { questionReport } from './report.ts'

export const question: ObjectiveKind = {
  purpose: 'research or measurement, no change to files',
  prompts,
  proposal: async () => (await import('./steps.ts')).QuestionsSchema,
  initialState: (): QuestionState => ({ claims: [], disagreements: new Map(), searches: [] }),
  applyEvent(state, event) {
    if (event.type === 'web.searched')
      searchesOf(state).push(...(event.texts ?? []).map(query => ({ task: event.task, query })))
    if (event.type === 'claims.found') claimsOf(state).push(...event.claims.map(claim => ({ ...claim })))
    else if (event.type === 'claims.disputed') disagreementsOf(state).set(event.round, event.disagreements)
    else if ('claim' in event) {
      const objection = 'reason' in event ? { reason: event.reason, duplicate: event.duplicate } : undefined
      Object.assign(known(claimsOf(state)[event.claim - 1], event), { accepted: !objection }, objection)
    } else return false
    return true
  },
  report: questionReport,
  steps: async run => (await import('./steps.ts')).questionSteps(run),
}

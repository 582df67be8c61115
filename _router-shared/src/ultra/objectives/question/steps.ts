// A question: claims with checked quotations are gathered round by round, and the answer is made of them alone.
import { Type } from '@sinclair/typebox'
import { closed, text } from '../../../shape.ts'
import type { Plan, RoundSummary } from '../../ledger/records.ts'
import { type RunState, tokensOf } from '../../ledger/state.ts'
import { defineTask } from '../../protocol/survey.ts'
import type { Run } from '../../run.ts'
import { projectMap } from '../../workers/project-map.ts'
import { inWorktree, requireTask } from '../../workers/task.ts'
import type { Kind } from '../kind.ts'
import { endingOf, writeAnswer } from './answer.ts'
import { acceptedClaims, questionsOf, uncoveredQuestions } from './claims.ts'
import { investigate } from './investigation.ts'
import { challenge, challengeOf, ruleOnClaims } from './skeptic.ts'

/** A round that yields less than this share of the best round's claims per token ends the run. */
const WORTHWHILE = 0.25

const QuestionsSchema = closed({ questions: Type.Array(text(), { minItems: 1, maxItems: 8 }) })

export function questionKind(run: Run): Kind {
  const { state } = run
  return {
    reviewer: 'skeptic',
    overlaps: false,
    doneReason: () => (state.rounds.at(-1)?.leads.length ? 'diminishing' : 'answered'),
    affordsRound: () => true,
    async defineObjective(attempt) {
      const begin = inWorktree(run, 'work-1', state.origin)
      const { questions } = await requireTask(run, {
        id: defineTask(attempt),
        duty: 'question-truth',
        inputs: () => projectMap(run),
        schema: QuestionsSchema,
        begin,
      })
      return { kind: 'question', tree: state.origin, questions }
    },
    async propose(plan) {
      await investigate(run, plan)
      await challenge(run, plan)
    },
    async evaluate(plan) {
      ruleOnClaims(run, plan)
      return summarise(state, plan)
    },
    finalists: async () => [acceptedClaims(state).map(({ id }) => id)].filter(ids => ids.length > 0),
    verify: (id, kept) => writeAnswer(run, id, kept),
    integrate: async ({ id }) => endingOf(state, id),
    giveUp: async () => ({
      outcome: 'no-gain',
      reason: 'no claim could be backed by a source',
      answer: { sections: [], unknown: questionsOf(state), removed: 0 },
    }),
  }
}

function summarise(state: RunState, plan: Plan): RoundSummary {
  const accepted = acceptedClaims(state)
  const yieldOf = (round: number): number => {
    const spent = [...state.tasks.values()].reduce(
      (sum, task) => sum + (task.round === round && task.result ? tokensOf(task.result.usage) : 0),
      0,
    )
    return accepted.filter(claim => claim.round === round).length / Math.max(1, spent)
  }
  const gained = accepted.filter(claim => claim.round === plan.round).map(({ id }) => id)
  const leads = [
    ...uncoveredQuestions(state).map(question => ({ title: question, detail: 'No accepted claim answers this yet.' })),
    ...(challengeOf(state, plan)?.gaps ?? []),
  ]
  const best = Math.max(0, ...state.rounds.map(({ round }) => yieldOf(round)))
  const poor = plan.round > 1 && yieldOf(plan.round) <= WORTHWHILE * best
  return {
    round: plan.round,
    gained,
    standing: accepted.length,
    progress: gained.length,
    leads,
    done: leads.length === 0 || poor,
  }
}

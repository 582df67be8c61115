// What the phases do in a question's run.
import { type Static, Type } from '@sinclair/typebox'
import { because } from '../../../messages/reason.ts'
import { closed, text } from '../../../shape.ts'
import type { Approach, Plan, RoundSummary } from '../../ledger/records.ts'
import { outputOf, type RunState, tokensOf } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { type Split, suggestedLately } from '../../search/approaches.ts'
import { defineTask } from '../../search/plan-round.ts'
import { projectMap } from '../../workers/project-map.ts'
import { inWorktree, requireTask } from '../../workers/task.ts'
import type { Steps } from '../kind.ts'
import { endingOf, writeAnswer } from './answer.ts'
import type { QuestionObjective } from './claims.ts'
import { acceptedClaims, questionsOf, uncoveredQuestions } from './claims.ts'
import { earlierFindings } from './earlier-runs.ts'
import { investigate } from './investigation.ts'
import stock from './prompts/approaches.yaml'
import axes from './prompts/axes.md'
import defineQuestions from './prompts/define-questions.md'
import { challenge, challengeOf, ruleOnClaims } from './skeptic.ts'
import { smallerLeads, wasTooLarge } from './smaller-leads.ts'

/** A round that yields less than this share of the best round's claims per token ends the run. */
const WORTHWHILE = 0.25

export const QuestionsSchema = closed({
  questions: Type.Array(text(), { minItems: 1, maxItems: 8 }),
  where: Type.Optional(text('Only if one look-up or one experiment can settle them all: which, in a sentence')),
})

type ProposedQuestions = Static<typeof QuestionsSchema>

const givenQuestions = ({ givenChecks }: RunState) => givenChecks?.proposal as ProposedQuestions | undefined

const CONTRARY: Approach = {
  title: 'Contrary evidence',
  detail:
    'Work out the answer that most people would expect, then look for evidence against it: exceptions, failures and counterexamples.',
}

export function questionSteps(run: Run): Steps {
  const { state } = run
  const earlier = earlierFindings(run)
  return {
    reviewer: 'skeptic',
    split: { duty: axes, known: () => directSplit(state) },
    // A simple question starts with one researcher. If the skeptic sees a gap, the contrary evidence is next.
    async choose(round) {
      const leads = round === 1 ? directSplit(state)?.leads : undefined
      return leads && { leads, why: because('width.simple') }
    },
    approaches: {
      stock,
      // A researcher without a gap to fill would only find the same again.
      stockIsLastResort: true,
      // Each round names all gaps anew. A lone researcher looks for contrary evidence in the second, once there is some to contradict.
      found: (round, width) =>
        round === 1
          ? [...(width > 1 ? [CONTRARY] : []), ...(state.survey?.leads ?? [])]
          : [...(acceptedClaims(state).length > 0 ? [CONTRARY] : []), ...suggestedLately(state, 1)].filter(
              lead => !wasTooLarge(state, lead),
            ),
    },
    contributionOf: task => (acceptedClaims(state).some(claim => claim.task === task) ? 'kept' : 'redundant'),
    doneReason: () => (state.rounds.at(-1)?.leads.length ? 'diminishing' : 'answered'),
    async defineObjective(attempt) {
      const begin = inWorktree(run, 'work-1', state.origin)
      const { questions } =
        givenQuestions(state) ??
        (await requireTask<typeof QuestionsSchema>(run, {
          id: defineTask(attempt),
          duty: defineQuestions,
          inputs: () => projectMap(run),
          schema: QuestionsSchema,
          begin,
        }))
      return { kind: 'question', tree: state.origin, questions } as QuestionObjective
    },
    async propose(plan) {
      await investigate(run, plan, earlier)
      await challenge(run, plan)
    },
    async evaluate(plan) {
      ruleOnClaims(run, plan)
      return summarise(state, plan)
    },
    finalists: async () => [acceptedClaims(state).map(({ id }) => id)].filter(ids => ids.length > 0),
    verify: (id, kept) => writeAnswer(run, id, kept),
    integrate: async ({ id }) => endingOf(run, id),
    giveUp: async () => ({
      outcome: 'no-gain',
      reason: because('ended.noClaim'),
      answer: { sections: [], unsettled: questionsOf(state), unknown: questionsOf(state), removed: 0 },
    }),
  }
}

/** For a question that one look-up can settle, unless the user or the lead asked for more. */
function directSplit(state: RunState): Split | undefined {
  const { where } = givenQuestions(state) ?? outputOf<ProposedQuestions>(state, defineTask(1)) ?? {}
  if (!where || state.brief.size === 'L' || state.brief.sizeFromUser) return undefined
  return { notes: '', leads: [{ title: 'The direct source', detail: where }] }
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
  const { gaps = [], follow = [] } = challengeOf(state, plan) ?? {}
  const leads = [
    ...uncoveredQuestions(state)
      .filter(question => !follow.includes(questionsOf(state).indexOf(question) + 1))
      .map(question => ({ title: question, detail: 'No accepted claim answers this yet.' })),
    ...gaps,
  ]
  const best = Math.max(0, ...state.rounds.map(({ round }) => yieldOf(round)))
  const poor = plan.round > 1 && yieldOf(plan.round) <= WORTHWHILE * best
  return {
    round: plan.round,
    gained,
    standing: accepted.length,
    progress: gained.length,
    // These get a researcher only if something else calls for another round.
    leads: leads.length > 0 ? [...smallerLeads(state, plan), ...leads] : [],
    done: leads.length === 0 || poor,
  }
}

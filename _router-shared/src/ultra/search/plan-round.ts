// How wide each fan-out is, and what waits for what.
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import { closed, text } from '../../shape.ts'
import type { Plan, PlannedTask } from '../ledger/records.ts'
import type { RunRounds, RunState } from '../ledger/state.ts'
import { outputOf } from '../ledger/state.ts'
import type { Contribution, Steps } from '../objectives/kind.ts'
import type { PlanDraft } from '../workers/task.ts'
import { pickApproaches } from './approaches.ts'

export const WIDTH = { M: 2, L: 4 } as const

export const ApproachSchema = closed({
  title: text('A few words'),
  detail: text('What to try and where, in a sentence or two'),
})

export const roundPlanId = (round: number): string => `round-${round}`

export const researchersOf = (plan: Plan): PlannedTask[] => plan.tasks.filter(task => task.role === 'researcher')

export const reviewTask = ({ round }: Pick<Plan, 'round'>): string => `review-${round}`

/** Rounds in a row, since the climb last opened, that kept nothing. */
export function roundsWithoutGain({ rounds, reopenings }: RunRounds): number {
  const opened = reopenings.at(-1)?.rounds ?? 0
  return rounds
    .slice(Math.max(opened, rounds.findLastIndex(round => round.gained.length > 0) + 1))
    .filter(round => !round.lost).length
}

export function planRound(state: RunState, steps: Steps, round: number): PlanDraft {
  const { plateauRounds } = state.terms.caps
  const lastChance = plateauRounds > 1 && roundsWithoutGain(state) === plateauRounds - 1
  const { width, why } = widthOf(state, steps, round)
  const leads = pickApproaches(state, steps.approaches, round, width, lastChance)
  const idOf = (index: number): string => `research-${round}-${index + 1}`
  const researchers = leads.map(
    ({ title, detail, after }, index): PlannedTask => ({
      id: idOf(index),
      role: 'researcher',
      reason: because('why.research'),
      parents: state.kept,
      lead: { title, detail },
      after: after !== undefined && after < index ? [idOf(after)] : [],
    }),
  )
  const reason = because('why.review')
  return {
    phase: 'climb',
    round,
    base: state.kept,
    note: lastChance ? because('width.lastTry', why) : why,
    tasks: [
      ...researchers,
      { id: reviewTask({ round }), role: steps.reviewer, reason, after: researchers.map(task => task.id) },
    ],
  }
}

function widthOf(state: RunState, steps: Steps, round: number): { width: number; why: Reason } {
  const size = state.survey?.size ?? state.brief.size
  const most = state.terms.caps.maxWorkers
  // A size that the user chose is a limit on spending too.
  const widest = Math.min(most, state.brief.sizeFromUser ? WIDTH[size] : Math.max(WIDTH.L, 1.5 * WIDTH[size]))
  // With a cluster, the round just before may still be waiting for its measurements.
  const judged = state.plans.get(roundPlanId(state.rounds.length))
  if (round === 1 && state.survey?.shared) {
    return { width: Math.min(state.survey.leads.length, widest), why: because('width.parts') }
  }
  if (!judged || round === 1) return { width: Math.min(WIDTH[size], most), why: because('width.size', size) }
  if (state.reopenings.at(-1)?.rounds === round - 1 && state.amendments.length > 0) {
    return { width: Math.min(WIDTH.M, most), why: because('width.reopened') }
  }
  const contributions = researchersOf(judged).map(({ id }) =>
    outputOf(state, id) ? steps.contributionOf(id) : 'informative',
  )
  const count = (wanted: Contribution): number => contributions.filter(each => each === wanted).length
  const width = Math.min(contributions.length, most)
  if (width > 1 && 2 * count('redundant') > contributions.length) {
    return { width: width - 1, why: because('width.narrowed', count('redundant'), contributions.length) }
  }
  if (width < widest && count('kept') >= 0.75 * contributions.length) {
    return { width: width + 1, why: because('width.widened', count('kept'), contributions.length) }
  }
  return { width, why: because('width.same') }
}

/** The first proposal of checks, and two repairs. */
export const DEFINE_ATTEMPTS = 3
export const defineTask = (attempt: number): string => (attempt === 1 ? 'ground-truth' : `ground-truth-${attempt}`)

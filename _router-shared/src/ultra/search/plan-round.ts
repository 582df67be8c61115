// How wide each fan-out is, and what waits for what.
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import type { Plan, PlannedTask, StopReason, Survey } from '../ledger/records.ts'
import type { RunRounds, RunState } from '../ledger/state.ts'
import { outputOf } from '../ledger/state.ts'
import type { Contribution, Steps } from '../objectives/kind.ts'
import type { PlanDraft } from '../workers/task.ts'
import { pickApproaches } from './approaches.ts'

const WIDTH = { M: 2, L: 4 } as const

export interface ChosenApproaches {
  leads: Survey['leads']
  why: Reason
}
export type RoundChoice = ChosenApproaches | { stop: StopReason; detail?: Reason }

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

export function planRound(state: RunState, steps: Steps, round: number, chosen?: ChosenApproaches): PlanDraft {
  // Parts of one solution are as many as they are. Rivals are topped up with stock approaches.
  const isSetByUser = round === 1 && widthsOf(state).first && !state.survey?.shared
  const { leads, why } = (!isSetByUser && chosen) || chooseByRule(state, steps, round)
  const idOf = (index: number): string => `research-${round}-${index + 1}`
  const researchers = leads.map(
    ({ after, ...lead }, index): PlannedTask => ({
      id: idOf(index),
      role: 'researcher',
      reason: because('why.research'),
      parents: state.kept,
      lead,
      after: round === 1 && state.survey?.shared && after !== undefined && after < index ? [idOf(after)] : [],
    }),
  )
  const reason = because('why.review')
  return {
    phase: 'climb',
    round,
    base: state.kept,
    note: why,
    tasks: [
      ...researchers,
      { id: reviewTask({ round }), role: steps.reviewer, reason, after: researchers.map(task => task.id) },
    ],
  }
}

const sizeOf = ({ survey, brief }: RunState): keyof typeof WIDTH => survey?.size ?? brief.size

const widthsOf = ({ terms }: RunState) => terms.roles?.settings.widths ?? {}

/** The usual width of a first round. */
export function usualWidth(state: RunState): number {
  const { first = WIDTH[sizeOf(state)], most = Infinity } = widthsOf(state)
  return Math.min(first, most, state.terms.caps.maxWorkers)
}

/** A size that the user chose is a limit on spending too. */
export function greatestWidth(state: RunState): number {
  const { most = Math.max(WIDTH.L, 1.5 * WIDTH[sizeOf(state)], usualWidth(state)) } = widthsOf(state)
  return state.brief.sizeFromUser ? usualWidth(state) : Math.min(state.terms.caps.maxWorkers, most)
}

function chooseByRule(state: RunState, steps: Steps, round: number): ChosenApproaches {
  const { plateauRounds } = state.terms.caps
  const lastChance = plateauRounds > 1 && roundsWithoutGain(state) === plateauRounds - 1
  const { width, why } = widthOf(state, steps)
  return {
    leads: pickApproaches(state, steps.approaches, round, width, lastChance),
    why: lastChance ? because('width.lastTry', why) : why,
  }
}

function widthOf(state: RunState, steps: Steps): { width: number; why: Reason } {
  const widest = greatestWidth(state)
  // With a cluster, the round just before may still be waiting for its measurements.
  const judged = state.plans.get(roundPlanId(state.rounds.length))
  const why = widthsOf(state).first ? because('width.set') : because('width.size', sizeOf(state))
  if (!judged?.tasks.length) return { width: usualWidth(state), why }
  const contributions = researchersOf(judged).map(({ id }) =>
    outputOf(state, id) ? steps.contributionOf(id) : 'informative',
  )
  const count = (wanted: Contribution): number => contributions.filter(each => each === wanted).length
  const width = Math.min(contributions.length, widest)
  if (width > 1 && 2 * count('redundant') > contributions.length) {
    return { width: width - 1, why: because('width.narrowed', count('redundant'), contributions.length) }
  }
  if (width < widest && count('kept') >= 0.75 * contributions.length) {
    return { width: width + 1, why: because('width.widened', count('kept'), contributions.length) }
  }
  if (width === 1 && widest > 1 && count('informative') > 0) return { width: 2, why: because('width.failed') }
  return { width, why: because('width.same') }
}

/** The first proposal of checks, and two repairs. */
export const DEFINE_ATTEMPTS = 3
export const defineTask = (attempt: number): string => (attempt === 1 ? 'ground-truth' : `ground-truth-${attempt}`)

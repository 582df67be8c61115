// Who chooses a round's leads: the survey, then the verifier's findings or the planner, and else the researchers.
import { because, inWords, verbatim } from '../../../messages/reason.ts'
import type { Approach, RoundSummary } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { countUses, distinct } from '../../search/approaches.ts'
import { greatestWidth, type RoundChoice, roundPlanId, usualWidth } from '../../search/plan-round.ts'
import { plannerMemories } from './history.ts'
import { askPlanner } from './planner.ts'
import { repairLead } from './repair.ts'
import type { Scoring } from './steps.ts'

export async function chooseLeads(run: Run, scoring: Scoring, round: number): Promise<RoundChoice | undefined> {
  const { state } = run
  if (round === 1) return firstLeads(state)
  const repair = repairLead(state, round)
  if (repair) return { leads: [repair], why: because('width.repair') }
  // There is nothing new to plan from.
  const before = state.rounds.slice(0, round - 1).findLast(each => !isIdleRescoring(state, each))
  if (state.rounds[round - 2] && before?.lost) return sameLeads(state, before.round)

  const affordable = scoring.researchersAffordable?.(round) ?? Infinity
  if (affordable === 0) return { stop: 'usualCost' }
  const advice = await askPlanner(run, scoring, { round, affordable }, redoLeads(state))
  if (!advice || (advice.leads.length === 0 && !advice.stop)) return undefined
  const leads = distinct([...redoLeads(state), ...advice.leads]).slice(0, Math.min(affordable, greatestWidth(state)))
  return leads.length > 0
    ? { leads, why: because('width.planned') }
    : { stop: 'planner', detail: verbatim(advice.stop ?? '') }
}

const isIdleRescoring = ({ plans }: RunState, { round, lost }: RoundSummary): boolean =>
  lost === true && plans.get(roundPlanId(round))?.tasks.length === 0

function firstLeads(state: RunState): RoundChoice | undefined {
  const { leads = [], shared } = state.survey ?? {}
  if (leads.length === 0) return undefined
  if (shared) return { leads: leads.slice(0, greatestWidth(state)), why: because('width.parts') }
  return { leads: distinct(leads).slice(0, usualWidth(state)), why: because('width.surveyed') }
}

function sameLeads(state: RunState, round: number): RoundChoice | undefined {
  const usesOf = countUses(state)
  const leads = [...state.tasks.values()].flatMap(({ lead, ...task }) =>
    lead && task.round === round && usesOf(lead) < 1 ? lead : [],
  )
  return leads.length > 0 ? { leads: leads.slice(0, greatestWidth(state)), why: because('width.same') } : undefined
}

/** For each change that helps but conflicts with a kept one, unless it was redone or a planner skipped it. */
export function redoLeads(state: RunState): Approach[] {
  const usesOf = countUses(state)
  const skipped = plannerMemories(state).flatMap(({ skip }) => skip ?? [])
  return state.candidates
    .filter(({ id, status }) => status === 'conflict' && !skipped.includes(id))
    .map(({ id, title }) => ({
      title: inWords(state.language, because('approach.redo', `${id}`, title)),
      detail: 'Make that change again on the tree in your folder, so that both gains remain.',
      redo: id,
    }))
    .filter(lead => usesOf(lead) < 1)
}

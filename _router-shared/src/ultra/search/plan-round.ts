// How wide each fan-out is, and what waits for what.
import { closed, text } from '../../shape.ts'
import type { Fate, Plan, PlannedTask } from '../ledger/records.ts'
import type { RunState } from '../ledger/state.ts'
import type { Run } from '../run.ts'
import { ROLES } from '../workers/roles.ts'
import { pickApproaches } from './approaches.ts'

export const WIDTH = { M: 2, L: 4 } as const

export const ApproachSchema = closed({
  title: text('A few words'),
  detail: text('What to try and where, in a sentence or two'),
})

/** A researcher with one of these fates did what another had done, or nothing. */
const REDUNDANT: Fate[] = ['empty', 'duplicate', 'outdone']

type PlanDraft = Pick<Plan, 'phase' | 'tasks'> & Partial<Plan>

/** Logs the plan once, and pings the lanes that it still needs. */
export async function fanOut(run: Run, id: string, draft: () => PlanDraft): Promise<Plan> {
  const plan = run.state.plans.get(id) ?? { id, round: 0, base: [], ...draft() }
  if (!run.state.plans.has(id)) run.record({ type: 'orchestrator.plan.created', plan })
  const waiting = plan.tasks.filter(task => !run.state.tasks.get(task.id)?.result)
  await run.workerPool.probe([...new Set(waiting.map(task => ROLES[task.role].lane))])
  return plan
}

export const roundPlanId = (round: number): string => `round-${round}`

export const researchersOf = (plan: Plan): PlannedTask[] => plan.tasks.filter(task => task.role === 'researcher')

export const reviewerOf = (plan: Plan): string => `review-${plan.round}`

/** Rounds in a row, since the climb last opened, that kept nothing. */
export function roundsWithoutGain({ rounds, reopenings }: RunState): number {
  const opened = reopenings.at(-1)?.rounds ?? 0
  return rounds.length - Math.max(opened, rounds.findLastIndex(round => round.gained.length > 0) + 1)
}

export function planRound(state: RunState, round: number, reviewer: 'monitor' | 'skeptic'): PlanDraft {
  const { plateauRounds } = state.terms.caps
  const lastChance = plateauRounds > 1 && roundsWithoutGain(state) === plateauRounds - 1
  const { width, why } = widthOf(state, round)
  const leads = pickApproaches(state, round, width, lastChance)
  const idOf = (index: number): string => `research-${round}-${index + 1}`
  const researchers = leads.map(
    ({ title, detail, after }, index): PlannedTask => ({
      id: idOf(index),
      role: 'researcher',
      reason: 'Each lead is followed apart, so that it can be judged alone.',
      lead: { title, detail },
      after: after !== undefined && after < index ? [idOf(after)] : [],
    }),
  )
  const reason = 'Nobody audits their own work.'
  return {
    phase: 'climb',
    round,
    base: state.brief.kind === 'question' ? [] : state.kept,
    note: lastChance ? `${why} Last round before the plateau: the leads are different in kind.` : why,
    tasks: [...researchers, { id: `review-${round}`, role: reviewer, reason, after: researchers.map(task => task.id) }],
  }
}

function widthOf(state: RunState, round: number): { width: number; why: string } {
  const size = state.survey?.size ?? state.brief.size
  const most = state.terms.caps.maxWorkers
  // A size that the user chose is a limit on spending too.
  const widest = Math.min(most, state.brief.sizeFromUser ? WIDTH[size] : Math.max(WIDTH.L, 1.5 * WIDTH[size]))
  // With a cluster, the round just before may still be waiting for its measurements.
  const judged = state.plans.get(roundPlanId(state.rounds.length))
  if (round === 1 && state.survey?.shared) {
    return { width: Math.min(state.survey.leads.length, widest), why: 'One researcher for each part.' }
  }
  if (!judged || round === 1) return { width: Math.min(WIDTH[size], most), why: `Size ${size}.` }
  if (state.reopenings.at(-1)?.rounds === round - 1 && state.amendments.length > 0) {
    return { width: Math.min(WIDTH.M, most), why: 'Narrow: only what the verifier found is left to mend.' }
  }
  const yields = researchersOf(judged).map(task => yieldOf(state, task.id))
  const count = (wanted: Yield): number => yields.filter(each => each === wanted).length
  const width = Math.min(yields.length, most)
  if (width > 1 && 2 * count('redundant') > yields.length) {
    return { width: width - 1, why: `Narrowed: ${count('redundant')} of ${yields.length} researchers added nothing.` }
  }
  if (width < widest && count('paid') >= 0.75 * yields.length) {
    return { width: width + 1, why: `Widened: ${count('paid')} of ${yields.length} researchers' work was kept.` }
  }
  return { width, why: 'As wide as the round before.' }
}

/** An idea that was tried fairly and failed is `informative`: that is what a search costs. */
type Yield = 'paid' | 'informative' | 'redundant'

function yieldOf(state: RunState, task: string): Yield {
  if (!state.tasks.get(task)?.result?.output) return 'informative'
  if (state.brief.kind === 'question') {
    return state.claims.some(claim => claim.task === task && claim.accepted) ? 'paid' : 'redundant'
  }
  const fate = state.candidates.findLast(candidate => candidate.task === task)?.ruling?.fate
  return fate === 'kept' ? 'paid' : fate && REDUNDANT.includes(fate) ? 'redundant' : 'informative'
}

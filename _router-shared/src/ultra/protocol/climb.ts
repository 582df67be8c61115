// Phases 1 and 2: one fan-out a round, then the engine's own evaluation, until there is a reason to stop.
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import type { Plan, RoundSummary, StopReason } from '../ledger/records.ts'
import type { RunTasks } from '../ledger/state.ts'
import { outputOf, roundsLeft, tokensOf } from '../ledger/state.ts'
import type { Steps } from '../objectives/kind.ts'
import { Pause } from '../pause.ts'
import { enterPhase, type Run, together } from '../run.ts'
import type { ChosenApproaches, RoundChoice } from '../search/plan-round.ts'
import { planRound, researchersOf, roundPlanId, roundsWithoutGain } from '../search/plan-round.ts'
import { fanOut } from '../workers/task.ts'
import { askAfterRound, isAnyBlocked, isRoundBlocked } from './blocked.ts'

const FAILURES_IN_A_ROW = 3
const LOST_ROUNDS_IN_A_ROW = 2

export async function climb(run: Run, steps: Steps): Promise<void> {
  const { state } = run
  while (!state.stop) {
    const round = state.rounds.length + 1
    if (!state.plans.has(roundPlanId(round))) {
      const endsWithGain = state.rounds.at(-1)?.gained.length && stopReason(run, steps)
      const need = endsWithGain ? undefined : await askAfterRound(run, steps)
      if (need) return run.record({ type: 'climb.ended', reason: 'blocked', detail: need })
      await steps.renewBaseline?.(round)
    }
    if (state.rescoringRound === round) {
      await evaluate(run, steps, await planRescoring(run, round))
      continue
    }
    const reason = state.plans.has(roundPlanId(round)) ? undefined : stopReason(run, steps)
    if (reason === 'failures' && state.rounds.every(({ gained }) => gained.length === 0)) {
      throw new Pause('error', because('paused.researchers', lastFailure(state) ?? ''))
    }
    if (reason)
      return run.record({ type: 'climb.ended', reason, detail: reason === 'failures' ? lastFailure(state) : undefined })

    const choice = await choose(run, steps, round)
    if (choice && 'stop' in choice)
      return run.record({ type: 'climb.ended', reason: choice.stop, detail: choice.detail })

    const plan = await propose(run, steps, round, choice)
    const evaluated = evaluate(run, steps, plan)
    const ahead = canRunAhead(run, steps, round) ? [runAhead(run, steps, round + 1)] : []
    await together<unknown>([evaluated, ...ahead])
  }
}

const planRescoring = (run: Run, round: number): Promise<Plan> =>
  fanOut(run, roundPlanId(round), () => ({
    phase: 'evaluate',
    round,
    base: run.state.kept,
    note: because('width.rescore'),
    tasks: [],
  }))

async function evaluate(run: Run, steps: Steps, plan: Plan): Promise<void> {
  enterPhase(run, 'evaluate')
  const found = await steps.evaluate(plan)
  const blocked = isRoundBlocked(run.state, plan, found)
  const isFruitless = found.gained.length === 0 && !found.done
  const loss =
    (blocked || plan.tasks.length === 0) && isFruitless ? { lost: true, excused: true } : lossOf(run.state, steps, plan)
  run.record({ type: 'round.ended', summary: { ...found, ...loss, ...(blocked && { blocked }) } })
}

async function choose(run: Run, steps: Steps, round: number): Promise<RoundChoice | undefined> {
  if (run.state.plans.has(roundPlanId(round))) return undefined
  enterPhase(run, 'climb')
  return steps.choose?.(round)
}

async function propose(run: Run, steps: Steps, round: number, chosen?: ChosenApproaches): Promise<Plan> {
  const plan = await fanOut(run, roundPlanId(round), () => planRound(run.state, steps, round, chosen))
  await steps.propose(plan)
  return plan
}

async function runAhead(run: Run, steps: Steps, round: number): Promise<void> {
  const choice = await choose(run, steps, round)
  if (!choice || 'leads' in choice) await propose(run, steps, round, choice)
}

function stopReason({ state, budget }: Run, steps: Steps): StopReason | undefined {
  const { caps } = state.terms
  const reopened = state.reopenings.at(-1)?.rounds === state.rounds.length
  const last = state.rounds.at(-1)
  const done = last?.done && !last.lost && !reopened ? steps.doneReason() : undefined
  if (done === 'target' || done === 'all-pass') return done
  // A round that was cut off, or whose workers failed, says nothing of what is left to find.
  if (budget.climb.aborted) return budget.climb.reason
  if (state.failuresInARow >= FAILURES_IN_A_ROW) return 'failures'
  const lost = state.lostRoundsInARow
  if (lost >= LOST_ROUNDS_IN_A_ROW || (lost > 0 && state.rounds.length >= caps.maxRounds)) return 'failures'
  if (done) return done
  if (roundsWithoutGain(state) >= caps.plateauRounds) return 'plateau'
  if (roundsLeft(state) === 0) return 'maxRounds'
  // A round that would be cut off in its first half is money spent on nothing.
  const halfRound = roundTokens(state, state.rounds.length) / 2
  return budget.shortOf(halfRound) ?? (steps.affordsRound?.() === false ? 'maxHours' : undefined)
}

/** Only when the round being measured cannot be the one that reaches a cap or the plateau. */
function canRunAhead(run: Run, steps: Steps, round: number): boolean {
  const { caps } = run.state.terms
  const room = round < caps.maxRounds && roundsWithoutGain(run.state) + 2 < caps.plateauRounds
  return steps.overlaps === true && room && !isAnyBlocked(run.state, round) && !stopReason(run, steps)
}

function lossOf(state: RunTasks, steps: Steps, plan: Plan): Pick<RoundSummary, 'lost' | 'capped'> {
  const ids = researchersOf(plan).map(({ id }) => id)
  const failed = ids.filter(id => !outputOf(state, id))
  const tried = ids.some(id => !failed.includes(id) && steps.contributionOf(id) !== 'redundant')
  if (tried || failed.length === 0) return {}
  const capped = failed.every(id => state.tasks.get(id)?.result?.problem?.code === 'worker.capped')
  return capped ? { lost: true, capped } : { lost: true }
}

function roundTokens({ plans, tasks }: RunTasks, round: number): number {
  const results = plans.get(roundPlanId(round))?.tasks.flatMap(({ id }) => tasks.get(id)?.result ?? []) ?? []
  return results.reduce((sum, { usage }) => sum + tokensOf(usage), 0)
}

const lastFailure = ({ tasks }: RunTasks): Reason | undefined =>
  [...tasks.values()].findLast(task => task.result?.problem)?.result?.problem

// A metric round's evaluation: the guards, then the search, then a ruling on each candidate.
import { meetsTarget, signOf } from '../../checks/check.ts'
import { gate, guardFailureReason } from '../../integrity/guards.ts'
import type { Plan, RoundSummary, Ruling } from '../../ledger/records.ts'
import type { CandidateState, RunState } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { together } from '../../together.ts'
import { approvedIn, checkIdOf, failGate, keep, ownSet, rule } from '../change/candidates.ts'
import { suggestedApproaches } from '../change/claim-sheet.ts'
import { percent } from '../change/describe.ts'
import { type Measurer, metricOf } from './measure.ts'

export async function scoreRound(run: Run, measurer: Measurer, plan: Plan): Promise<RoundSummary> {
  const { state } = run
  const scored = await passingGuards(run, approvedIn(state, plan.round))
  await measurer.round(
    plan,
    scored.map(({ id }) => id),
  )
  await adopt(run, measurer, scored)

  const { metric } = metricOf(state)
  const { value, interval } = measurer.level(state.kept)
  const counted = new Set(state.rounds.flatMap(round => round.gained))
  const gained = state.kept.filter(id => !counted.has(id))
  return {
    round: plan.round,
    gained,
    standing: value,
    interval,
    progress: gained.length > 0 ? signOf(metric.direction) * (value - standingBefore(state, plan.round)) : 0,
    leads: suggestedApproaches(state, plan.round),
    done: state.kept.length > 0 && meetsTarget(metric, value),
  }
}

const standingBefore = (state: RunState, round: number): number =>
  state.rounds[round - 2]?.standing ?? metricOf(state).baseline

async function passingGuards(run: Run, approved: CandidateState[]): Promise<CandidateState[]> {
  const breaches = await together(approved.map(each => gate(run, checkIdOf(run.state, ownSet(each), each.to), each.to)))
  for (const [index, candidate] of approved.entries()) {
    const breach = breaches[index]
    if (!breach) continue
    failGate(run, ownSet(candidate), breach.reason)
    rule(run, candidate.id, { fate: 'guard', reason: guardFailureReason(run, breach) })
  }
  return approved.filter((_, index) => !breaches[index])
}

/** Takes the search's choice as the incumbent, and tells the leaderboard what that means for each candidate. */
export async function adopt(run: Run, measurer: Measurer, scored: CandidateState[]): Promise<void> {
  const { kept } = measurer.search
  const changed = run.state.candidates.filter(({ id, ruling }) => kept.includes(id) !== (ruling?.fate === 'kept'))
  for (const candidate of new Set([...scored, ...changed]))
    rule(run, candidate.id, rulingOn(run.state, measurer, candidate))
  await keep(run, kept)
}

function rulingOn(state: RunState, measurer: Measurer, candidate: CandidateState): Ruling {
  const estimate = measurer.search.estimate(candidate.id)
  if (!estimate)
    return {
      fate: 'no-score',
      reason: measurer.problemOf(candidate.id) ?? 'it could not be measured with what is kept',
    }
  const { effect, interval } = estimate
  const measured = {
    score: { kind: 'metric' as const, effect, interval },
    falseClaim: falseClaim(state, candidate, interval[1]),
  }
  if (measurer.search.kept.includes(candidate.id))
    return { fate: 'kept', reason: 'measured as better, and every guard holds', ...measured }
  if (candidate.ruling?.fate === 'kept' || candidate.ruling?.fate === 'dropped')
    return { fate: 'dropped', reason: 'later measurements did not bear it out', ...measured }
  const clash = state.gateFailures.findLast(failure => failure.candidates.includes(candidate.id))
  if (clash) return { fate: 'guard', reason: `together with others it breaks ${clash.reason}`, ...measured }
  if (interval[0] > 0) return { fate: 'outdone', reason: 'it helps, but not on top of a better change', ...measured }
  return { fate: 'no-gain', reason: interval[1] < 0 ? 'measured as worse' : 'no gain beyond the noise', ...measured }
}

/** A researcher measures on a busy machine, so only a claim far beyond the engine's interval is called false. */
function falseClaim(state: RunState, { claimed, round }: CandidateState, highestEffect: number): string | undefined {
  const { before, after } = claimed
  // One reading alone claims nothing: the researcher's machine may have been faster than the engine's was.
  if (before === undefined || after === undefined) return undefined
  const start = standingBefore(state, round)
  const share = (signOf(metricOf(state).metric.direction) * (after - before)) / Math.abs(before || start || 1)
  const most = Math.max(0, highestEffect) / Math.abs(start || 1)
  if (share <= 1.5 * most + 0.1) return undefined
  return `claimed a gain of ${percent(share)}, where the engine measured at most ${percent(most)}`
}

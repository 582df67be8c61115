// A metric round's evaluation: the guards, then the search, then a ruling on each candidate.
import { percent } from '../../../messages/numbers.ts'
import type { Reason } from '../../../messages/reason.ts'
import { because } from '../../../messages/reason.ts'
import { signOf } from '../../checks/check.ts'
import { brokenGuard, guardFailureReason } from '../../integrity/guards.ts'
import type { Plan, RoundSummary, Ruling, Verification } from '../../ledger/records.ts'
import type { CandidateState, RunState } from '../../ledger/state.ts'
import { withParents } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { together } from '../../run.ts'
import { minus } from '../../search/sets.ts'
import { approvedIn, candidateOf, checkIdOf, conflictsOf, failGate, keep, rule } from '../change/candidates.ts'
import { suggestedApproaches } from '../change/claim-sheet.ts'
import { enterAgain } from '../change/rescore.ts'
import type { Measurer } from './measure.ts'
import { meetsTarget, metricOf } from './objective.ts'

export async function scoreRound(run: Run, measurer: Measurer, plan: Plan): Promise<RoundSummary> {
  const { state } = run
  if (state.rescoringRound === plan.round) await enterAgain(run, plan)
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
  const failures = await together(
    approved.map(each => brokenGuard(run, checkIdOf(run.state, withParents(each), each.tree), each.tree)),
  )
  for (const [index, candidate] of approved.entries()) {
    const broken = failures[index]
    if (!broken) continue
    failGate(run, withParents(candidate), broken.reason)
    rule(run, candidate.id, { fate: 'guard', reason: guardFailureReason(run, broken) })
  }
  return approved.filter((_, index) => !failures[index])
}

/** Keeps the search's choice, and tells the leaderboard what that means for each candidate. */
export async function adopt(run: Run, measurer: Measurer, scored: CandidateState[]): Promise<void> {
  const { kept } = measurer.search
  const changed = run.state.candidates.filter(({ id, status }) => kept.includes(id) !== (status === 'kept'))
  for (const candidate of new Set([...scored, ...changed]))
    rule(run, candidate.id, await rulingOn(run, measurer, candidate))
  await keep(run, kept)
}

/** The finalist fails a guard that its verifier wrote. */
export async function keepWhatPasses(run: Run, measurer: Measurer, { failed }: Verification): Promise<void> {
  await measurer.fallBack()
  for (const id of minus(run.state.kept, measurer.search.kept)) {
    const { score } = candidateOf(run.state, id)
    rule(run, id, { fate: 'dropped', reason: because('ruling.notInResult', failed ?? ''), score })
  }
  await adopt(run, measurer, [])
}

async function rulingOn(run: Run, measurer: Measurer, candidate: CandidateState): Promise<Ruling> {
  const { state } = run
  const estimate = measurer.search.estimate(candidate.id)
  const rivals = await conflictsOf(run, measurer.search.kept, candidate)
  if (!estimate) {
    const problem = measurer.problemOf(candidate.id)
    if (!problem && rivals.length > 0) return { fate: 'conflict', reason: because('ruling.conflictUnmeasured', rivals) }
    return { fate: 'no-score', reason: problem ?? because('ruling.unmeasured') }
  }
  const { effect, interval } = estimate
  const measured = {
    score: { kind: 'metric' as const, effect, interval, level: measurer.levelWith(candidate.id) },
    falseClaim: falseClaim(state, candidate, interval[1]),
  }
  if (measurer.search.kept.includes(candidate.id))
    return { fate: 'kept', reason: because('ruling.better'), ...measured }
  if (interval[0] > 0 && rivals.length > 0)
    return { fate: 'conflict', reason: because('ruling.conflict', rivals), ...measured }
  if (candidate.status === 'kept' || candidate.status === 'dropped')
    return { fate: 'dropped', reason: because('ruling.unproven'), ...measured }
  const clash = state.gateFailures.findLast(failure => failure.candidates.includes(candidate.id))
  if (clash) return { fate: 'guard', reason: because('ruling.together', clash.reason), ...measured }
  if (interval[0] > 0) return { fate: 'outdone', reason: because('ruling.notCombined'), ...measured }
  return { fate: 'no-gain', reason: because(interval[1] < 0 ? 'ruling.worse' : 'ruling.noise'), ...measured }
}

/** A researcher measures on a busy machine, so only a claim far beyond the engine's interval is called false. */
function falseClaim(state: RunState, { claimed, round }: CandidateState, highestEffect: number): Reason | undefined {
  const { before, after } = claimed
  // One reading alone claims nothing: the researcher's machine may have been faster than the engine's was.
  if (before === undefined || after === undefined) return undefined
  const start = standingBefore(state, round)
  const share = (signOf(metricOf(state).metric.direction) * (after - before)) / Math.abs(before || start || 1)
  const most = Math.max(0, highestEffect) / Math.abs(start || 1)
  if (share <= 1.5 * most + 0.1) return undefined
  return because('claimed.gain', percent(share), percent(most))
}

// A criteria round's evaluation: the best set of candidates so far, and a ruling on each.
import { isDeepStrictEqual } from 'node:util'
import { because } from '../../../messages/reason.ts'
import { gist, guardFailureReason } from '../../integrity/guards.ts'
import type { Plan, RoundSummary, Ruling } from '../../ledger/records.ts'
import { withParents } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { conflictsOf, failGate, keep, rule } from '../change/candidates.ts'
import { suggestedApproaches } from '../change/claim-sheet.ts'
import { reviewChecks } from './amendment.ts'
import { type Assessment, assess, isSound, rank, type ScoredCandidate } from './assessment.ts'
import { namesToPass } from './objective.ts'
import { reviewGuards } from './outdated-guards.ts'

type Standing = Assessment & { set: number[] }

export async function scoreRound(run: Run, plan: Plan): Promise<RoundSummary> {
  const { state } = run
  await reviewGuards(run, plan, await rank(run))
  await reviewChecks(run, plan, await rank(run))
  const ranked = await rank(run)
  const before = await assess(run, plan.base)
  const combined = await combine(run, { ...before, set: plan.base }, ranked.filter(isSound))
  const best = state.survey?.shared ? await assemble(run, combined, ranked.filter(isSound)) : combined

  for (const scored of ranked) {
    const { id, round, score, status } = scored.candidate
    if (scored.broken) failGate(run, withParents(scored.candidate), scored.broken.reason)
    const now = await rulingOn(run, scored, best, before)
    const rescored = !isDeepStrictEqual(now.score, score)
    if (round === plan.round || rescored || best.set.includes(id) !== (status === 'kept')) rule(run, id, now)
  }
  await keep(run, best.set)
  return {
    round: plan.round,
    gained: best.set.filter(id => !plan.base.includes(id)),
    standing: best.passed.length,
    progress: best.passed.length - before.passed.length,
    leads: suggestedApproaches(state, plan.round),
    done: best.passed.length === namesToPass(state).length,
  }
}

const union = (...sets: number[][]): number[] => [...new Set(sets.flat())].sort((a, b) => a - b)

/** `set` in place of `best`, if it passes more and loses nothing. */
async function better(run: Run, best: Standing, set: number[]): Promise<Standing> {
  const tried = await assess(run, set)
  const lost = tried.failures.find(({ name }) => best.passed.includes(name))
  if (tried.broken || lost) failGate(run, set, tried.broken?.reason ?? because('ruling.loses', lost?.name ?? ''))
  return !lost && tried.passed.length > best.passed.length ? { ...tried, set } : best
}

/** Adds each scored that brings a check of its own. One that passes all that the rest do stands alone. */
async function combine(run: Run, start: Standing, ranked: ScoredCandidate[]): Promise<Standing> {
  let best = start
  for (const { candidate, passed } of ranked) {
    if (passed.every(name => best.passed.includes(name))) continue
    const alone = best.passed.every(name => passed.includes(name))
    best = await better(run, best, union(alone ? [] : best.set, withParents(candidate)))
  }
  return best
}

/** Parts of one solution may pass nothing until they meet. */
async function assemble(run: Run, best: Standing, ranked: ScoredCandidate[]): Promise<Standing> {
  const parts = ranked.filter(({ candidate }) => candidate.round === 1).map(({ candidate }) => withParents(candidate))
  return best.failures.length > 0 && parts.length > 1 ? better(run, best, union(best.set, ...parts)) : best
}

async function rulingOn(run: Run, scored: ScoredCandidate, best: Standing, before: Assessment): Promise<Ruling> {
  const { candidate, broken, lost, passed, failures } = scored
  const untrue = failures.filter(({ name }) => candidate.claimed.passes?.includes(name)).map(({ name }) => name)
  const measured = {
    score: { kind: 'criteria' as const, passed, total: namesToPass(run.state).length },
    falseClaim: untrue.length > 0 ? because('claimed.passes', untrue) : undefined,
  }
  if (best.set.includes(candidate.id)) return { fate: 'kept', reason: because('ruling.passesMore'), ...measured }
  if (broken) return { fate: 'guard', reason: guardFailureReason(run, broken) }
  if (scored.conflicts) return { fate: 'conflict', reason: because('ruling.conflictWithChecks') }
  if (lost.length > 0) return { fate: 'guard', reason: because('ruling.loses', lost.slice(0, 1)), ...measured }
  const clash = run.state.gateFailures.findLast(failure => failure.candidates.includes(candidate.id))
  if (clash) return { fate: 'guard', reason: because('ruling.together', clash.reason), ...measured }
  if (passed.some(name => !best.passed.includes(name))) {
    const rivals = await conflictsOf(run, best.set, candidate)
    if (rivals.length > 0) return { fate: 'conflict', reason: because('ruling.conflict', rivals), ...measured }
    return { fate: 'outdone', reason: because('ruling.notCombined'), ...measured }
  }
  if (passed.some(name => !before.passed.includes(name)) || candidate.status === 'kept')
    return { fate: 'outdone', reason: because('ruling.outdone'), ...measured }
  const [first] = failures
  const reason = first
    ? because('ruling.nothingNewSays', first.name, 'why' in first ? first.why : gist(run, first.result))
    : because('ruling.nothingNew')
  return { fate: 'no-gain', reason, ...measured }
}

// A criteria round's evaluation: the best set of candidates so far, and a ruling on each.
import { isDeepStrictEqual } from 'node:util'
import { gist, guardFailureReason } from '../../integrity/guards.ts'
import type { Plan, RoundSummary, Ruling } from '../../ledger/records.ts'
import type { Run } from '../../run.ts'
import { failGate, keep, ownSet, rule } from '../change/candidates.ts'
import { suggestedApproaches } from '../change/claim-sheet.ts'
import { reviewChecks } from './amendment.ts'
import { type Assessment, assess, criteriaOf, isSound, rank, type ScoredCandidate } from './assessment.ts'

type Standing = Assessment & { set: number[] }

export async function scoreRound(run: Run, plan: Plan): Promise<RoundSummary> {
  const { state } = run
  await reviewChecks(run, plan, await rank(run))
  const entrants = await rank(run)
  const before = await assess(run, plan.base)
  const combined = await combine(run, { ...before, set: plan.base }, entrants.filter(isSound))
  const best = state.survey?.shared ? await assemble(run, combined, entrants.filter(isSound)) : combined

  for (const entrant of entrants) {
    const { id, round, ruling } = entrant.candidate
    if (entrant.breach) failGate(run, ownSet(entrant.candidate), entrant.breach.reason)
    const now = rulingOn(run, entrant, best.set, before)
    const rescored = !isDeepStrictEqual(now.score, ruling?.score)
    if (round === plan.round || rescored || best.set.includes(id) !== (ruling?.fate === 'kept')) rule(run, id, now)
  }
  await keep(run, best.set)
  return {
    round: plan.round,
    gained: best.set.filter(id => !plan.base.includes(id)),
    standing: best.passed.length,
    progress: best.passed.length - before.passed.length,
    leads: suggestedApproaches(state, plan.round),
    done: best.passed.length === criteriaOf(state).criteria.length,
  }
}

const union = (...sets: number[][]): number[] => [...new Set(sets.flat())].sort((a, b) => a - b)

/** `set` in place of `best`, if it passes more and loses nothing. */
async function better(run: Run, best: Standing, set: number[]): Promise<Standing> {
  const tried = await assess(run, set)
  const lost = tried.failures.find(({ name }) => best.passed.includes(name))
  if (tried.breach || lost) failGate(run, set, tried.breach?.reason ?? `check "${lost?.name}"`)
  return !lost && tried.passed.length > best.passed.length ? { ...tried, set } : best
}

/** Adds each entrant that brings a check of its own. One that passes all that the rest do stands alone. */
async function combine(run: Run, start: Standing, entrants: ScoredCandidate[]): Promise<Standing> {
  let best = start
  for (const { candidate, passed } of entrants) {
    if (passed.every(name => best.passed.includes(name))) continue
    const alone = best.passed.every(name => passed.includes(name))
    best = await better(run, best, union(alone ? [] : best.set, ownSet(candidate)))
  }
  return best
}

/** Parts of one solution may pass nothing until they meet. */
async function assemble(run: Run, best: Standing, entrants: ScoredCandidate[]): Promise<Standing> {
  const parts = entrants.filter(({ candidate }) => candidate.round === 1).map(({ candidate }) => ownSet(candidate))
  return best.failures.length > 0 && parts.length > 1 ? better(run, best, union(best.set, ...parts)) : best
}

function rulingOn(run: Run, entrant: ScoredCandidate, kept: number[], before: Assessment): Ruling {
  const { candidate, breach, lost, passed, failures } = entrant
  const untrue = failures.filter(({ name }) => candidate.claimed.passes?.includes(name)).map(({ name }) => `"${name}"`)
  const measured = {
    score: { kind: 'criteria' as const, passed, total: criteriaOf(run.state).criteria.length },
    falseClaim: untrue.length > 0 ? `claimed to pass ${untrue.join(', ')}, which the engine saw fail` : undefined,
  }
  if (kept.includes(candidate.id))
    return { fate: 'kept', reason: 'passes more acceptance checks, and every guard holds', ...measured }
  if (breach) return { fate: 'guard', reason: guardFailureReason(run, breach) }
  if (lost.length > 0) return { fate: 'guard', reason: `loses "${lost[0]}", which passed before`, ...measured }
  const clash = run.state.gateFailures.findLast(failure => failure.candidates.includes(candidate.id))
  if (clash) return { fate: 'guard', reason: `together with others it breaks ${clash.reason}`, ...measured }
  if (passed.some(name => !before.passed.includes(name)) || candidate.ruling?.fate === 'kept')
    return { fate: 'outdone', reason: 'another change passes as much or more, and is smaller or cleaner', ...measured }
  const [first] = failures
  const said = first ? `; "${first.name}" says: ${gist(run, first.result)}` : ''
  return { fate: 'no-gain', reason: `passes no new check${said}`, ...measured }
}

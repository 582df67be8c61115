// A criteria objective: acceptance checks to pass, none to lose.
import type { Finding, Plan, RoundSummary, Ruling } from '../../ledger/records.ts'
import type { CandidateState } from '../../ledger/state.ts'
import { type Run, together } from '../../run.ts'
import { bullets, fenced, line } from '../../workers/briefing.ts'
import { failGate, keep, mergedTree, ownSet, rule } from '../change/candidates.ts'
import type { Scoring } from '../change/change.ts'
import { conditionsOf } from '../change/guards.ts'
import { isTestFile } from '../change/protection.ts'
import { leadsFrom } from '../change/research.ts'
import { adoptChecks, reviewChecks } from './amendment.ts'
import { type Assessment, assess, criteriaOf } from './assessment.ts'
import { fixCriteria } from './truth.ts'

const MOST_FINALISTS = 3

interface Entrant extends Assessment {
  candidate: CandidateState
  /** Checks that passed on its base and fail with it. */
  lost: string[]
  /** Lines changed outside tests: more tests never make a change less welcome. */
  size: number
}

export function criteriaScoring(run: Run): Scoring {
  const { state } = run
  return {
    doneReason: () => 'all-pass',
    // The next round is wasted money if this one passes everything.
    overlaps: false,
    groundTruth: attempt => fixCriteria(run, attempt),
    affordsRound: () => true,
    async standing(base) {
      if (base.length === 0 && criteriaOf(state).version === 0) return 'Every acceptance check fails.'
      const { passed, failures } = await assess(run, base)
      const failing = failures.map(
        ({ name, result }, index) =>
          `"${name}" fails${index < 2 ? `:\n${fenced(run.checker.output(result, 500))}` : '.'}`,
      )
      return bullets([
        `${passed.length} of ${criteriaOf(state).criteria.length} acceptance checks pass, and must go on passing.`,
        ...failing,
      ])
    },
    score: plan => scoreRound(run, plan),
    async finalists() {
      if (state.kept.length === 0) return []
      const { passed } = await assess(run, state.kept)
      const equals = (await rank(run)).filter(entrant => isSound(entrant) && entrant.passed.length === passed.length)
      const sets = [state.kept, ...equals.map(({ candidate }) => ownSet(candidate))]
      return [...new Map(sets.map(set => [`${set}`, set])).values()].slice(0, MOST_FINALISTS)
    },
    async confirm({ id, kept, tree }) {
      const { criteria } = criteriaOf(state)
      const results = await run.checker.run(
        `verify-${id}.criteria`,
        criteria.map(check => ({ tree, check })),
        conditionsOf(state),
      )
      const fresh = criteria.map(({ name }, index) => ({ name, passed: results[index]?.passed === true }))
      const { passed } = await assess(run, kept)
      const lucky = fresh.find(check => !check.passed && passed.includes(check.name))
      return { criteria: fresh, failed: lucky && `"${lucky.name}" passed in the climb and fails when run again` }
    },
    // New behaviour fails on the baseline too, so only the judge can tell a wrong check from a wrong change.
    weigh: async (_, misses) => ({
      findings: misses.map(
        ({ check, passesOnBaseline, output }): Finding => ({
          severity: 'P0',
          check: check.name,
          text: `The verifier's check \`${check.command}\` fails${passesOnBaseline ? ', though it passed before the change' : ''}:\n${fenced(output)}`,
        }),
      ),
    }),
    mend: (verification, checks) => adoptChecks(run, verification, checks),
  }
}

const isSound = ({ breach, lost }: Entrant): boolean => !breach && lost.length === 0

/** Every approved candidate under the present checks, best first. Results are logged, so old ones cost nothing. */
async function rank(run: Run): Promise<Entrant[]> {
  const approved = run.state.candidates.filter(candidate => candidate.approved)
  const bases = new Map<string, Assessment>()
  for (const { base } of approved) if (!bases.has(`${base}`)) bases.set(`${base}`, await assess(run, base))
  const entrants = await together(
    approved.map(async (candidate): Promise<Entrant> => {
      const assessed = await assess(run, ownSet(candidate))
      const { files } = await run.workspace.diff(candidate.from, candidate.to)
      return {
        ...assessed,
        candidate,
        lost: assessed.breach
          ? []
          : (bases.get(`${candidate.base}`)?.passed.filter(name => !assessed.passed.includes(name)) ?? []),
        size: files.reduce((sum, file) => sum + (isTestFile(file.path) ? 0 : file.added + file.removed), 0),
      }
    }),
  )
  const untidy = ({ candidate }: Entrant): number => Number(!candidate.approved?.clean)
  return entrants.sort((a, b) => b.passed.length - a.passed.length || untidy(a) - untidy(b) || a.size - b.size)
}

async function scoreRound(run: Run, plan: Plan): Promise<RoundSummary> {
  const { state } = run
  await reviewChecks(run, plan, await rank(run))
  const entrants = await rank(run)
  const before = await assess(run, plan.base)
  const best = await combine(run, { ...before, set: plan.base }, entrants.filter(isSound))

  for (const entrant of entrants) {
    const { id, round, ruling } = entrant.candidate
    if (entrant.breach) failGate(run, ownSet(entrant.candidate), entrant.breach.reason)
    if (round === plan.round || best.set.includes(id) !== (ruling?.fate === 'kept'))
      rule(run, id, rulingOn(run, entrant, best.set, before))
  }
  await keep(run, best.set)
  return {
    round: plan.round,
    gained: best.set.filter(id => !plan.base.includes(id)),
    standing: best.passed.length,
    progress: best.passed.length - before.passed.length,
    leads: leadsFrom(state, plan),
    done: best.passed.length === criteriaOf(state).criteria.length,
  }
}

/** Adds each entrant that brings a check of its own, as long as the merged tree loses nothing. */
async function combine(
  run: Run,
  start: Assessment & { set: number[] },
  entrants: Entrant[],
): Promise<Assessment & { set: number[] }> {
  let best = start
  for (const { candidate, passed } of entrants) {
    if (passed.every(name => best.passed.includes(name))) continue
    const alone = best.passed.every(name => passed.includes(name))
    const set = alone ? ownSet(candidate) : [...new Set([...best.set, ...ownSet(candidate)])].sort((a, b) => a - b)
    if (!(await mergedTree(run, set))) continue
    const merged = await assess(run, set)
    const lost = best.passed.find(name => !merged.passed.includes(name))
    if (merged.breach || lost) failGate(run, set, merged.breach?.reason ?? `check "${lost}"`)
    else if (merged.passed.length > best.passed.length) best = { ...merged, set }
  }
  // Parts of one solution may pass nothing until they meet.
  const parts = entrants
    .filter(({ candidate }) => candidate.round === 1)
    .map(({ candidate }) => candidate.id)
    .sort((a, b) => a - b)
  const shared = run.state.survey?.shared && run.state.rounds.length === 0 && best.failures.length > 0
  if (!shared || parts.length < 2 || !(await mergedTree(run, parts))) return best
  const whole = await assess(run, parts)
  return !whole.breach && whole.passed.length > best.passed.length ? { ...whole, set: parts } : best
}

function rulingOn(run: Run, entrant: Entrant, kept: number[], before: Assessment): Ruling {
  const { candidate, breach, lost, passed, failures } = entrant
  if (breach) return { fate: 'guard', reason: `${breach.reason}: ${line(run.checker.output(breach.result, 200), 200)}` }
  const untrue = failures.filter(({ name }) => candidate.claimed.passes?.includes(name)).map(({ name }) => `"${name}"`)
  const measured = {
    score: { kind: 'criteria' as const, passed, total: criteriaOf(run.state).criteria.length },
    falseClaim: untrue.length > 0 ? `claimed to pass ${untrue.join(', ')}, which the engine saw fail` : undefined,
  }
  if (kept.includes(candidate.id))
    return { fate: 'kept', reason: 'passes more acceptance checks, and every guard holds', ...measured }
  if (lost.length > 0) return { fate: 'guard', reason: `loses "${lost[0]}", which passed before`, ...measured }
  if (passed.some(name => !before.passed.includes(name)) || candidate.ruling?.fate === 'kept') {
    return { fate: 'outdone', reason: 'another change passes as much or more, and is smaller or cleaner', ...measured }
  }
  const [first] = failures
  return {
    fate: 'no-gain',
    reason: `passes no new check${first ? `; "${first.name}" says: ${line(run.checker.output(first.result, 200), 200)}` : ''}`,
    ...measured,
  }
}

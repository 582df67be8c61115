// A metric objective: one number to improve, with guards that must hold.
import { signOf } from '../../checks/check.ts'
import type { Finding, Plan, RoundSummary, Ruling, Verification } from '../../ledger/records.ts'
import type { CandidateState, RunState } from '../../ledger/state.ts'
import { type Run, together } from '../../run.ts'
import { line } from '../../workers/briefing.ts'
import { checkIdOf, failGate, keep, objectiveOf, ownSet, rule } from '../change/candidates.ts'
import type { Miss, Scoring } from '../change/change.ts'
import { number } from '../change/describe.ts'
import { brokenGuard, conditionsOf } from '../change/guards.ts'
import { leadsFrom } from '../change/research.ts'
import { type Lab, metricOf, openLab } from './lab.ts'
import { fixMetric, tryStatedMetric } from './truth.ts'

const FRESH_PAIRS = 3

export function metricScoring(run: Run): Scoring {
  const { state } = run
  const lab = openLab(run)
  return {
    doneReason: () => 'target',
    overlaps: run.checker.remote,
    preflight: () => tryStatedMetric(run),
    groundTruth: attempt => fixMetric(run, attempt),
    affordsRound: lab.affordsRound,
    async standing(base) {
      const { baseline, metric } = metricOf(state)
      const target = metric.target === undefined ? '' : ` The target is ${metric.target}.`
      return `The metric was ${number(baseline)} at the start${base.length > 0 ? ` and is about ${number(lab.level(base).value)} now` : ''}.${target}`
    },
    score: (plan, approved) => scoreRound(run, lab, plan, approved),
    async finalists() {
      await lab.prune()
      await adopt(run, lab, [])
      return [lab.search.kept, ...(await lab.search.fallbacks())].filter(set => set.length > 0).map(set => [...set])
    },
    async confirm({ kept }) {
      const gain = await lab.confirm(kept)
      if (!gain) return { failed: 'its gain could not be measured afresh: the metric gave no score, or time ran out' }
      return gain.interval[0] > 0 ? { gain } : { gain, noGain: true, failed: 'fresh samples show no gain' }
    },
    async weigh(verification, misses, freshMetric) {
      const broken = misses.find((miss: Miss) => miss.passesOnBaseline)
      if (broken)
        return { failed: `fails the held-out check "${broken.check.name}", which the baseline passes`, findings: [] }
      return { findings: freshMetric ? await tryFreshInputs(run, verification, freshMetric) : [] }
    },
  }
}

async function scoreRound(run: Run, lab: Lab, plan: Plan, approved: CandidateState[]): Promise<RoundSummary> {
  const { state } = run
  const breaches = await together(
    approved.map(each => brokenGuard(run, checkIdOf(state, ownSet(each), each.to), each.to)),
  )
  for (const [index, candidate] of approved.entries()) {
    const breach = breaches[index]
    if (!breach) continue
    failGate(run, ownSet(candidate), breach.reason)
    rule(run, candidate.id, {
      fate: 'guard',
      reason: `${breach.reason}: ${line(run.checker.output(breach.result, 200), 200)}`,
    })
  }
  const entrants = approved.filter((_, index) => !breaches[index])
  await lab.round(
    plan,
    entrants.map(({ id }) => id),
  )
  await adopt(run, lab, entrants)

  const { metric, baseline } = metricOf(state)
  const sign = signOf(metric.direction)
  const { value, interval } = lab.level(state.kept)
  const before = state.rounds.at(-1)?.standing ?? baseline
  const counted = new Set(state.rounds.flatMap(round => round.gained))
  const gained = state.kept.filter(id => !counted.has(id))
  return {
    round: plan.round,
    gained,
    standing: value,
    interval,
    progress: gained.length > 0 ? sign * (value - before) : 0,
    leads: leadsFrom(state, plan),
    done: metric.target !== undefined && sign * (value - metric.target) >= 0,
  }
}

/** Takes the search's choice as the incumbent, and tells the leaderboard what that means for each candidate. */
async function adopt(run: Run, lab: Lab, entrants: CandidateState[]): Promise<void> {
  const { kept } = lab.search
  const changed = run.state.candidates.filter(({ id, ruling }) => kept.includes(id) !== (ruling?.fate === 'kept'))
  for (const candidate of new Set([...entrants, ...changed]))
    rule(run, candidate.id, rulingOn(run.state, lab, candidate))
  await keep(run, kept)
}

function rulingOn(state: RunState, lab: Lab, candidate: CandidateState): Ruling {
  const estimate = lab.search.estimate(candidate.id)
  if (!estimate)
    return { fate: 'no-score', reason: lab.problemOf(candidate.id) ?? 'it could not be measured with what is kept' }
  const { effect, interval } = estimate
  const measured = {
    score: { kind: 'metric' as const, effect, interval },
    falseClaim: falseClaim(state, candidate, interval[1]),
  }
  if (lab.search.kept.includes(candidate.id))
    return { fate: 'kept', reason: 'measured as better, and every guard holds', ...measured }
  if (candidate.ruling?.fate === 'kept' || candidate.ruling?.fate === 'dropped') {
    return { fate: 'dropped', reason: 'later measurements did not bear it out', ...measured }
  }
  const together = state.gateFailures.findLast(failure => failure.candidates.includes(candidate.id))
  if (together) return { fate: 'guard', reason: `together with others it breaks ${together.reason}`, ...measured }
  if (interval[0] > 0) return { fate: 'outdone', reason: 'it helps, but not on top of a better change', ...measured }
  return { fate: 'no-gain', reason: interval[1] < 0 ? 'measured as worse' : 'no gain beyond the noise', ...measured }
}

/** A researcher measures on a busy machine, so only a claim far beyond the engine's interval is called false. */
function falseClaim(state: RunState, { claimed: { before, after } }: CandidateState, high: number): string | undefined {
  if (after === undefined) return undefined
  const { metric, baseline } = metricOf(state)
  const start = state.rounds.at(-1)?.standing ?? baseline
  const share = (signOf(metric.direction) * (after - (before ?? start))) / Math.abs(before || start || 1)
  const most = Math.max(0, high) / Math.abs(start || 1)
  if (share <= 1.5 * most + 0.1) return undefined
  return `claimed a gain of ${number(100 * share)}%, where the engine measured at most ${number(100 * most)}%`
}

/** A gain that vanishes on the verifier's own inputs was a gain on the benchmark only. */
async function tryFreshInputs(run: Run, { id, probed, gain }: Verification, command: string): Promise<Finding[]> {
  const { metric } = metricOf(run.state)
  const baseline = probed && (await run.workspace.merge(objectiveOf(run.state).tree, probed))
  if (!probed || !baseline || !gain) return []
  const check = { ...metric, name: 'the metric on fresh inputs', command }
  const pairs =
    objectiveOf(run.state).baselineSeconds * 2 * FRESH_PAIRS < run.budget.secondsLeft() / 2 ? FRESH_PAIRS : 1
  const trials = Array.from({ length: 2 * pairs }, (_, index) => ({ check, tree: index % 2 ? probed.to : baseline }))
  const results = await run.checker.run(`verify-${id}.fresh`, trials, { ...conditionsOf(run.state), local: true })
  const sign = signOf(metric.direction)
  const [before = [], after = []] = [0, 1].map(side =>
    results.flatMap(({ value }, index) => (index % 2 === side && value !== undefined ? sign * value : [])),
  )
  if (before.length === 0)
    return [
      {
        severity: 'P2',
        text: `The verifier's metric on fresh inputs gave no score on the baseline, so it was not used.`,
      },
    ]
  if (after.length === 0)
    return [
      {
        severity: 'P0',
        text: `On the verifier's fresh inputs the baseline gets a score and the change gets none: ${results[1]?.problem}`,
      },
    ]
  // The most that these samples allow, so that noise does not raise an alarm.
  const most = (Math.max(...after) - Math.min(...before)) / Math.abs(Math.min(...before) || 1)
  const least = gain.interval[0] / Math.abs(gain.before || 1)
  if (most >= least / 3) return []
  return [
    {
      severity: 'P0',
      text: `On the verifier's fresh inputs (\`${command}\`) the gain is at most ${number(100 * most)}%, against at least ${number(100 * least)}% on the benchmark's.`,
    },
  ]
}

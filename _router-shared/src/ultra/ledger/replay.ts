// How each event changes a run's state. Live and resumed runs both come through `applyEvent`.
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import { kindOf } from '../objectives/kind.ts'
import { searchUsage, withEarlierPrices } from '../workers/bill.ts'
import type { CoreEvent, Logged } from './events.ts'
import { known } from './events.ts'
import type { Outcome } from './records.ts'
import type { CandidateState, RunCandidates, RunResult, RunRounds } from './state.ts'
import { addUsage, noUsage, type RunState } from './state.ts'

type Of<Type extends CoreEvent['type']> = Logged<CoreEvent> & { type: Type }

export function initialState(event: Of<'run.started'>): RunState {
  const { run, format, brief, givenChecks, language, terms, snapshot, origin, branch, seq, at } = event
  return {
    id: run,
    format,
    brief,
    givenChecks,
    language,
    terms,
    snapshot,
    origin,
    branch,
    status: 'running',
    phase: 'survey',
    seq,
    startedAt: at,
    updatedAt: at,
    activeMs: 0,
    usage: noUsage(),
    leadUsage: noUsage(),
    checksUsage: {},
    searches: 0,
    steers: [],
    approvedCommands: [],
    plans: new Map(),
    tasks: new Map(),
    failuresInARow: 0,
    checks: new Map(),
    sent: new Map(),
    refusals: [],
    amendments: [],
    candidates: [],
    kindState: kindOf({ brief }).initialState?.(),
    gateFailures: [],
    kept: [],
    rounds: [],
    lostRoundsInARow: 0,
    reopenings: [],
    verifications: [],
    delivered: origin,
    withholdings: 0,
  }
}

/** Updates `state` in place, so that an event costs the same however long the run is. */
export function applyEvent(state: RunState, event: Logged): void {
  if (event.type === 'run.resumed' || event.type === 'run.paused') cutOffAttempts(state)
  const isIdle = event.type === 'run.upgraded' || (event.type === 'steer.added' && event.idle)
  // After a crash the status is still `running`, and the time until the resume was not the run's.
  if (state.status === 'running' && event.type !== 'run.resumed' && !isIdle) {
    state.activeMs += Math.max(0, event.at - state.updatedAt - (event.asleepMs ?? 0))
  }
  state.seq = event.seq
  if (!isIdle) state.updatedAt = event.at
  if (!kindOf(state).applyEvent?.(state, event)) update(state, event as Logged<CoreEvent>)
}

function update(state: RunState, event: Logged<CoreEvent>): void {
  switch (event.type) {
    case 'run.started':
      throw new Error(`event ${event.seq} starts the run a second time`)
    case 'run.upgraded':
      state.format = event.format
      if (state.finalists && !state.ending) verifyAnew(state, because('reopened.upgraded'))
      break
    case 'run.resumed':
      // The user may have fixed the cause of a pause. A crash changes nothing, so it earns no more tries.
      if (state.status !== 'running') forgiveFailures(state)
      if (state.status === 'paused') noteResume(state, state.pause?.cause === 'blocked')
      state.status = 'running'
      state.pause = undefined
      state.terms = withEarlierPrices(event.terms, state.terms)
      break
    case 'run.paused':
      state.status = 'paused'
      state.pause = { cause: event.cause, detail: event.detail }
      if (event.cause === 'review') state.review = 'open'
      state.sent.clear()
      break
    case 'brief.revised':
      revise(state, event)
      break
    case 'review.ended':
      state.review = 'ended'
      break
    case 'run.ended':
      state.status = 'ended'
      if (state.result) state.result.isNew = false
      break
    case 'phase.entered':
      state.phase = event.phase
      break
    case 'steer.added':
      state.steers.push({ at: event.at, text: event.text, ...(state.pause?.cause === 'blocked' && { isAnswer: true }) })
      break
    case 'runner.approved':
      state.approvedCommands.push(...event.commands)
      break
    case 'network.decided':
      state.network = event.allowed
      break
    case 'paths.unlocked':
      state.brief = { ...state.brief, unlock: [...new Set([...(state.brief.unlock ?? []), ...event.paths])] }
      break
    case 'baseline.renewed':
      renew(state, event)
      break
    case 'lane.probed':
      break

    case 'orchestrator.plan.created':
      addPlan(state, event)
      break
    case 'orchestrator.task.dispatched': {
      const { task, lane, endpoint, model, at } = event
      known(state.tasks.get(task), event).attempts.push({ lane, endpoint, model, startedAt: at, usage: noUsage() })
      break
    }
    case 'task.spent':
      addUsage(known(state.tasks.get(event.task)?.attempts.at(-1), event).usage, event.usage)
      addUsage(state.usage, event.usage)
      break
    case 'lead.spent':
      addUsage(state.leadUsage, event.usage)
      addUsage(state.usage, event.usage)
      break
    case 'checks.spent':
      state.checksUsage[event.endpoint] = addUsage(state.checksUsage[event.endpoint] ?? noUsage(), event.usage)
      addUsage(state.usage, event.usage)
      break
    case 'web.searched':
      state.searches += event.queries
      addUsage(state.usage, searchUsage(event.queries))
      break
    case 'orchestrator.task.completed':
    case 'orchestrator.task.failed':
      endAttempt(state, event)
      break
    case 'checks.sent':
      state.sent.set(event.job, { bay: event.bay, worktrees: event.worktrees })
      break
    case 'checks.finished':
      for (const [id, result] of Object.entries(event.results)) state.checks.set(id, result)
      state.sent.delete(event.job)
      break

    case 'objective.refused':
      state.refusals.push(event.problems)
      break
    case 'objective.fixed':
      state.objective = event.objective
      state.survey = event.survey
      break
    case 'objective.amended':
      state.objective = event.objective
      state.amendments.push({ task: event.task, reasons: event.reasons })
      break

    case 'candidate.frozen':
      state.candidates.push({ ...event.candidate, status: 'frozen', lesson: event.lesson })
      break
    case 'candidate.approved':
      updateCandidate(state, event, { status: 'approved', approved: { clean: event.clean } })
      break
    case 'orchestrator.artifact.accepted':
    case 'orchestrator.artifact.rejected': {
      const { fate, reason, score, falseClaim } = event
      updateCandidate(state, event, { status: fate, reason, score, falseClaim })
      break
    }
    case 'orchestrator.gate.failed':
      state.gateFailures.push({ candidates: event.candidates, reason: event.reason })
      break
    case 'orchestrator.merge.completed':
      state.kept = event.kept
      break
    case 'round.ended':
      state.rounds.push(event.summary)
      state.lostRoundsInARow =
        event.summary.lost && !event.summary.capped && !event.summary.excused ? state.lostRoundsInARow + 1 : 0
      break
    case 'climb.ended':
      state.stop = { reason: event.reason, detail: event.detail }
      break
    case 'climb.reopened':
      reopen(state, event)
      break

    case 'verify.planned':
      state.finalists = event.finalists
      break
    case 'candidate.chosen':
      choose(state, event)
      break
    case 'verify.finished':
      state.verifications[event.verification.id - 1] = event.verification
      break
    case 'result.reached':
      reach(state, event)
      break
    case 'apply.started':
      state.applying = { change: event.change, delivers: event.delivers, written: event.written }
      break
    case 'apply.finished':
      state.delivered = known(state.applying, event).delivers
      state.written = state.applying?.written
      state.applying = undefined
      state.withheld = undefined
      if (state.gitBranch?.withheld) state.gitBranch = undefined
      break
    case 'apply.withheld':
      state.applying = undefined
      state.withheld = event.reason
      state.withholdings++
      break
    case 'branch.written':
      state.gitBranch = { name: event.name, commits: event.commits }
      break
    case 'branch.withheld':
      state.gitBranch = { name: event.name, withheld: event.reason }
      state.withholdings++
      break
    default:
      throw new Error(`unknown event "${(event satisfies never as Logged).type}"; a newer Router Trio may open it`)
  }
}

const noFailures = () => ({ endpoint: 0, worker: 0, outage: 0, lane: 0 })

function cutOffAttempts({ tasks, updatedAt }: RunState): void {
  for (const { attempts } of tasks.values()) for (const attempt of attempts) attempt.endedAt ??= updatedAt
}

function forgiveFailures(state: RunState): void {
  state.failuresInARow = 0
  state.lostRoundsInARow = 0
  for (const task of state.tasks.values()) task.failures = noFailures()
}

function revise(state: RunState, { brief, givenChecks, snapshot, origin, branch }: Of<'brief.revised'>): void {
  Object.assign(state, { brief, givenChecks, snapshot, origin, branch, delivered: origin, objective: undefined })
  // It counts as another attempt, so that its checks have ids of their own.
  state.refusals.push([])
  state.checks.clear()
}

function choose(state: RunState, event: Of<'candidate.chosen'>): void {
  const { kept, branch } = event
  state.chosen = { kept, branch, verification: state.verifications.length + 1, before: known(state.ending, event) }
  state.status = 'running'
  state.ending = undefined
  forgiveFailures(state)
}

/** What the user gives a blocked run may be a program or a setting, which no comparison of files would show. */
function noteResume(state: RunState, wasBlocked: boolean): void {
  const isCertain = wasBlocked || state.resumed?.toRescore === 'always'
  state.resumed = { candidates: state.candidates.length, toRescore: isCertain ? 'always' : 'if changed' }
  if (wasBlocked)
    for (const task of state.tasks.values()) if (task.result?.status === 'blocked') task.wasPutToUser = true
}

function renew(
  state: RunState,
  { snapshot, origin, objective = state.objective, round }: Of<'baseline.renewed'>,
): void {
  if (state.delivered === state.origin) state.delivered = origin
  Object.assign(state, { snapshot, origin, objective, rescoringRound: round })
  if (state.resumed) state.resumed.toRescore = undefined
}

function addPlan(state: RunState, { plan }: Of<'orchestrator.plan.created'>): void {
  const { phase, round } = plan
  state.plans.set(plan.id, plan)
  for (const task of plan.tasks)
    state.tasks.set(task.id, { ...task, phase, round, attempts: [], failures: noFailures() })
}

function endAttempt(state: RunState, event: Of<'orchestrator.task.completed' | 'orchestrator.task.failed'>): void {
  const task = known(state.tasks.get(event.task), event)
  const failure = event.type === 'orchestrator.task.failed' ? event : undefined
  const attempt = task.attempts.at(-1)
  if (attempt && !attempt.endedAt) {
    Object.assign(attempt, { endedAt: event.at, status: event.status, problem: failure?.problem })
  }
  if (failure?.fault) task.failures[failure.excuse ?? failure.fault]++
  task.result = event.result
  // A run does without a planner, and its success says nothing of the researchers.
  if (task.role === 'planner') return
  if (!failure) state.failuresInARow = 0
  else if (failure.fault && failure.result) state.failuresInARow++
}

function updateCandidate(
  state: RunCandidates,
  event: Logged & { candidate: number },
  fields: Partial<CandidateState>,
): void {
  Object.assign(known(state.candidates[event.candidate - 1], event), fields)
}

const APPLICABLE: Outcome[] = ['verified', 'partial', 'unconfirmed']

function reach(state: RunState, event: Of<'result.reached'>): void {
  const { ending } = event
  state.ending = ending
  const isOld = ending.verification === state.result?.ending.verification
  if (!ending.change || !APPLICABLE.includes(ending.outcome) || isOld) return
  state.result = { ending, change: ending.change, objective: known(state.objective, event), isNew: true }
  state.gitBranch = undefined
  state.withheld = undefined
}

function verifyAnew(state: RunRounds & RunResult, why: Reason): void {
  state.reopenings.push({ why, rounds: state.rounds.length, verifications: state.verifications.length })
  state.finalists = undefined
}

function reopen(state: RunState, { why, terms }: Of<'climb.reopened'>): void {
  if (terms) noteResume(state, state.stop?.reason === 'blocked')
  verifyAnew(state, why)
  state.status = 'running'
  state.terms = withEarlierPrices(terms ?? state.terms, state.terms)
  state.failuresInARow = 0
  state.lostRoundsInARow = 0
  state.stop = undefined
  state.chosen = undefined
  state.ending = undefined
}

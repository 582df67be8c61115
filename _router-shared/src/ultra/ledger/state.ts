// A run's state: the fold of its events. Live and resumed runs both come through `absorb`.
import type { Lane } from '../../lanes/endpoint.ts'
import type { Brief, Language } from '../brief.ts'
import type { CheckResult } from '../checks/check.ts'
import type { Objective } from '../objective.ts'
import type { Fact } from '../search/facts.ts'
import type { Usage } from '../workers/workers.ts'
import type { Change, Tree, Worktree } from '../workspace/workspace.ts'
import type { Logged, Terms } from './events.ts'
import type {
  Candidate,
  Claim,
  Disagreement,
  Ending,
  PauseCause,
  Phase,
  Plan,
  PlannedTask,
  RoundSummary,
  Ruling,
  StopReason,
  Survey,
  TaskResult,
  TaskStatus,
  Verification,
} from './records.ts'

export interface Attempt {
  lane: Lane
  endpoint: string
  model: string
  startedAt: number
  /** Absent while it runs. */
  endedAt?: number
  /** Absent while it runs, and when a stop or a crash cut it off. */
  status?: TaskStatus
  problem?: string
  usage: Usage
}

export interface TaskState extends PlannedTask {
  phase: Phase
  round: number
  attempts: Attempt[]
  /** Set once the task will not be tried again. */
  result?: TaskResult
}

export interface CandidateState extends Candidate {
  lesson: string
  approved?: { clean: boolean }
  /** The latest: a kept candidate can be dropped later. */
  ruling?: Ruling
}

export interface ClaimState extends Claim {
  accepted?: boolean
  reason?: string
  duplicate?: boolean
}

export interface RunState {
  id: string
  brief: Brief
  language: Language
  terms: Terms
  snapshot: Tree
  origin: Tree
  /** `running` is the log's word: after a crash it stays until the run is resumed. */
  status: 'running' | 'paused' | 'ended'
  pause?: { cause: PauseCause; detail: string }
  phase: Phase
  seq: number
  startedAt: number
  updatedAt: number
  /** Wall time, without the gaps before resumes. */
  activeMs: number
  usage: Usage
  steers: { at: number; text: string }[]
  approvedCommands: string[]
  plans: Map<string, Plan>
  tasks: Map<string, TaskState>
  failuresInARow: number
  /** By check id. Those of one candidate alone start with `c<id>.`. */
  checks: Map<string, CheckResult>
  /** Cluster jobs that may still be queued or running. */
  sent: Map<string, { bay: number; worktrees: Worktree[] }>
  refusals: string[][]
  objective?: Objective
  survey?: Survey
  amendments: { task: string; reasons: string[] }[]
  /** Candidate `id` is at index `id - 1`; so are claims and verifications. */
  candidates: CandidateState[]
  claims: ClaimState[]
  disagreements: Map<number, Disagreement[]>
  facts: Fact[]
  gateFailures: { candidates: number[]; reason: string }[]
  kept: number[]
  rounds: RoundSummary[]
  stop?: { reason: StopReason; detail?: string }
  /** Each time the climb was reopened: how many rounds and verifications came before. */
  reopenings: { why: string; rounds: number; verifications: number }[]
  finalists?: number[][]
  verifications: Verification[]
  ending?: Ending
  /** What the user's tree holds of this run: `origin` until a result is applied, and again after an undo. */
  delivered: Tree
  applying?: { change: Change; delivers: Tree }
  /** Why the result was not applied. */
  withheld?: string
}

export const noUsage = (): Usage => ({ input: 0, cached: 0, output: 0 })

export function addUsage(total: Usage, more: Usage): Usage {
  total.input += more.input
  total.cached += more.cached
  total.output += more.output
  return total
}

/** What `maxTokens` counts. */
export const tokensOf = (usage: Usage): number => usage.input + usage.output

export const isApplied = (state: RunState): boolean => state.delivered === state.ending?.change?.to

export function initialState(event: Logged & { type: 'run.started' }): RunState {
  const { run, brief, language, terms, snapshot, origin, seq, at } = event
  return {
    id: run,
    brief,
    language,
    terms,
    snapshot,
    origin,
    status: 'running',
    phase: 'survey',
    seq,
    startedAt: at,
    updatedAt: at,
    activeMs: 0,
    usage: noUsage(),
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
    claims: [],
    disagreements: new Map(),
    facts: [],
    gateFailures: [],
    kept: [],
    rounds: [],
    reopenings: [],
    verifications: [],
    delivered: origin,
  }
}

/** Updates `state` in place, so that an event costs the same however long the run is. */
export function absorb(state: RunState, event: Logged): void {
  // After a crash the status is still `running`, but only a resume can follow with the time in between.
  if (event.type === 'run.resumed' || event.type === 'run.paused') cutOffAttempts(state)
  if (state.status === 'running' && event.type !== 'run.resumed') {
    state.activeMs += Math.max(0, event.at - state.updatedAt)
  }
  state.seq = event.seq
  state.updatedAt = event.at
  update(state, event)
}

function cutOffAttempts({ tasks, updatedAt }: RunState): void {
  for (const { attempts } of tasks.values()) for (const attempt of attempts) attempt.endedAt ??= updatedAt
}

function known<T>(found: T | undefined, event: Logged): T {
  if (found === undefined) throw new Error(`event ${event.seq} (${event.type}) speaks of something that is not logged`)
  return found
}

function update(state: RunState, event: Logged): unknown {
  switch (event.type) {
    case 'run.started':
      throw new Error(`event ${event.seq} starts the run a second time`)
    case 'run.resumed':
      return Object.assign(state, { status: 'running', pause: undefined, terms: event.terms, failuresInARow: 0 })
    case 'run.paused':
      state.sent.clear()
      return Object.assign(state, { status: 'paused', pause: { cause: event.cause, detail: event.detail } })
    case 'run.ended':
      return Object.assign(state, { status: 'ended' })
    case 'phase.entered':
      return Object.assign(state, { phase: event.phase })
    case 'steer.added':
      return state.steers.push({ at: event.at, text: event.text })
    case 'runner.approved':
      return state.approvedCommands.push(...event.commands)
    case 'lane.probed':
      return
    case 'orchestrator.plan.created': {
      const { id, phase, round, tasks } = event.plan
      for (const task of tasks) state.tasks.set(task.id, { ...task, phase, round, attempts: [] })
      return state.plans.set(id, event.plan)
    }
    case 'orchestrator.task.dispatched': {
      const { lane, endpoint, model, at } = event
      const { attempts } = known(state.tasks.get(event.task), event)
      return attempts.push({ lane, endpoint, model, startedAt: at, usage: noUsage() })
    }
    case 'task.spent':
      addUsage(known(state.tasks.get(event.task)?.attempts.at(-1), event).usage, event.usage)
      return addUsage(state.usage, event.usage)
    case 'orchestrator.task.completed':
    case 'orchestrator.task.failed': {
      const task = known(state.tasks.get(event.task), event)
      const problem = 'problem' in event ? event.problem : undefined
      const attempt = task.attempts.at(-1)
      if (attempt && !attempt.endedAt) Object.assign(attempt, { endedAt: event.at, status: event.status, problem })
      if (event.result) state.failuresInARow = problem ? state.failuresInARow + 1 : 0
      return Object.assign(task, { result: event.result })
    }
    case 'checks.sent':
      return state.sent.set(event.job, { bay: event.bay, worktrees: event.worktrees })
    case 'checks.finished':
      for (const [id, result] of Object.entries(event.results)) state.checks.set(id, result)
      return state.sent.delete(event.job)
    case 'objective.refused':
      return state.refusals.push(event.problems)
    case 'objective.fixed':
      return Object.assign(state, { objective: event.objective, survey: event.survey })
    case 'objective.amended':
      state.objective = event.objective
      return state.amendments.push({ task: event.task, reasons: event.reasons })
    case 'candidate.frozen':
      return state.candidates.push({ ...event.candidate, lesson: event.lesson })
    case 'candidate.approved':
      return Object.assign(known(state.candidates[event.candidate - 1], event), { approved: { clean: event.clean } })
    case 'orchestrator.artifact.accepted':
    case 'orchestrator.artifact.rejected': {
      if ('candidate' in event) {
        const { fate, reason, score, falseClaim } = event
        const candidate = known(state.candidates[event.candidate - 1], event)
        return Object.assign(candidate, { ruling: { fate, reason, score, falseClaim } })
      }
      const verdict = 'reason' in event ? { reason: event.reason, duplicate: event.duplicate } : undefined
      return Object.assign(known(state.claims[event.claim - 1], event), { accepted: !verdict }, verdict)
    }
    case 'claims.found':
      return state.claims.push(...event.claims.map(claim => ({ ...claim })))
    case 'claims.disputed':
      return state.disagreements.set(event.round, event.disagreements)
    case 'search.learned':
      return state.facts.push(...event.facts)
    case 'orchestrator.gate.failed':
      return state.gateFailures.push({ candidates: event.candidates, reason: event.reason })
    case 'orchestrator.merge.completed':
      return Object.assign(state, { kept: event.kept })
    case 'round.ended':
      return state.rounds.push(event.summary)
    case 'climb.ended':
      return Object.assign(state, { stop: { reason: event.reason, detail: event.detail } })
    case 'climb.reopened':
      state.reopenings.push({ why: event.why, rounds: state.rounds.length, verifications: state.verifications.length })
      return Object.assign(state, { stop: undefined, finalists: undefined, ending: undefined, withheld: undefined })
    case 'verify.planned':
      return Object.assign(state, { finalists: event.finalists })
    case 'verify.finished':
      return state.verifications.splice(event.verification.id - 1, 1, event.verification)
    case 'result.reached':
      return Object.assign(state, { ending: event.ending })
    case 'apply.started':
      return Object.assign(state, { applying: { change: event.change, delivers: event.delivers } })
    case 'apply.finished':
      state.delivered = known(state.applying, event).delivers
      return Object.assign(state, { applying: undefined, withheld: undefined })
    case 'apply.withheld':
      return Object.assign(state, { applying: undefined, withheld: event.reason })
    default:
      throw new Error(`unknown event "${(event satisfies never as Logged).type}"; a newer Router Trio may open it`)
  }
}

// What a run's events add up to. fold.ts does the adding.

import type { Brief } from '../../config/brief.ts'
import type { Lane } from '../../lanes/endpoint.ts'
import type { Language } from '../../messages/catalogue.ts'
import type { CheckResult } from '../checks/check.ts'
import type { Objective } from '../objectives/change/objective.ts'
import type { SearchFact } from '../search/facts.ts'
import type { Usage } from '../workers/workers.ts'
import type { Change, Tree, Worktree } from '../workspace/workspace.ts'
import type { Terms } from './events.ts'
import type {
  Candidate,
  Claim,
  Disagreement,
  Ending,
  Fault,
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
  /** Failed attempts that count against its retries, by whose fault. A resume after a pause forgives them. */
  failures: Record<Fault, number>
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
  /** Wall time, without the gaps before resumes or the time that the machine slept. */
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
  facts: SearchFact[]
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
  withholdings: number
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

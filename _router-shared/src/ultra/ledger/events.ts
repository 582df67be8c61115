// The lines of events.ndjson. A run's state is what replaying them gives.

import type { Brief } from '../../config/brief.ts'
import type { Caps } from '../../config/pools.ts'
import type { Lane, LaneSource } from '../../lanes/endpoint.ts'
import type { Language } from '../../messages/catalogue.ts'
import type { CheckResult } from '../checks/check.ts'
import type { ChangeObjective, Objective } from '../objectives/change/objective.ts'
import type { SearchFact } from '../search/facts.ts'
import type { Usage } from '../workers/workers.ts'
import type { Change, Tree, Worktree } from '../workspace/workspace.ts'
import type {
  Candidate,
  Claim,
  Disagreement,
  Ending,
  Fault,
  PauseCause,
  Phase,
  Plan,
  Role,
  RoundSummary,
  Ruling,
  StopReason,
  Survey,
  TaskResult,
  TaskStatus,
  Verification,
} from './records.ts'

export const FORMAT = 1

/** What the user's configuration and the host allow. Read again at each resume. */
export interface Terms {
  caps: Caps
  apply: 'auto' | 'manual'
  web: 'none' | 'search' | 'fetch'
  runner: 'local' | 'slurm'
  lanes: Record<Lane, { source: LaneSource; endpoints: string[] }>
}

interface TaskEnd {
  task: string
  role: Role
  status: TaskStatus
  tokens: number
  latencyMs: number
  toolCalls: number
}

export type Event =
  | {
      type: 'run.started'
      format: number
      brief: Brief
      language: Language
      terms: Terms
      /** The user's tree as it was. */
      snapshot: Tree
      /** The same without the user's held-out files. */
      origin: Tree
    }
  | { type: 'run.resumed'; terms: Terms }
  | { type: 'run.paused'; cause: PauseCause; detail: string }
  | { type: 'run.ended' }
  | { type: 'phase.entered'; phase: Phase }
  | { type: 'steer.added'; text: string }
  | { type: 'runner.approved'; commands: string[] }
  | { type: 'lane.probed'; lane: Lane; endpoint: string; ttftMs?: number; problem?: string }
  | { type: 'orchestrator.plan.created'; plan: Plan }
  | { type: 'orchestrator.task.dispatched'; task: string; role: Role; lane: Lane; endpoint: string; model: string }
  | { type: 'task.spent'; task: string; usage: Usage }
  | ({ type: 'orchestrator.task.completed'; result: TaskResult } & TaskEnd)
  /** Without `result`, the task will be tried again. Without `fault`, a cap cut it off. */
  | ({ type: 'orchestrator.task.failed'; problem: string; fault?: Fault; result?: TaskResult } & TaskEnd)
  /** A cluster's job outlives a crash, so its worktrees must be found again and not reset under it. */
  | { type: 'checks.sent'; job: string; bay: number; worktrees: Worktree[] }
  | { type: 'checks.finished'; job: string; results: Record<string, CheckResult> }
  /** The checks that a librarian proposed cannot be used. */
  | { type: 'objective.refused'; attempt: number; problems: string[] }
  | { type: 'objective.fixed'; objective: Objective; survey: Survey }
  | { type: 'objective.amended'; objective: ChangeObjective; task: string; reasons: string[] }
  | { type: 'candidate.frozen'; candidate: Candidate; lesson: string }
  | { type: 'candidate.approved'; candidate: number; tree: Tree; clean: boolean }
  | ({ type: 'orchestrator.artifact.accepted' | 'orchestrator.artifact.rejected'; candidate: number } & Ruling)
  | { type: 'claims.found'; task: string; claims: Claim[] }
  | { type: 'orchestrator.artifact.accepted'; claim: number }
  | { type: 'orchestrator.artifact.rejected'; claim: number; reason: string; duplicate: boolean }
  | { type: 'claims.disputed'; round: number; disagreements: Disagreement[] }
  | { type: 'search.learned'; facts: SearchFact[] }
  | { type: 'orchestrator.gate.failed'; candidates: number[]; reason: string }
  | { type: 'orchestrator.merge.completed'; kept: number[]; tree: Tree }
  | { type: 'round.ended'; summary: RoundSummary }
  | { type: 'climb.ended'; reason: StopReason; detail?: string }
  /** After a cap was raised, with the new terms, or to mend what the verifier found. Earlier verifications no longer count. */
  | { type: 'climb.reopened'; why: string; terms?: Terms }
  /** The finalists, best first. */
  | { type: 'verify.planned'; finalists: number[][] }
  /** Logged again under the same id when the judge rules the finalist out. */
  | { type: 'verify.finished'; verification: Verification }
  | { type: 'result.reached'; ending: Ending }
  /** Logged before the first write to the user's tree, so that a crash in between can be completed. */
  | { type: 'apply.started'; change: Change; delivers: Tree }
  | { type: 'apply.finished' }
  | { type: 'apply.withheld'; reason: string }

export type Logged = Event & {
  seq: number
  /** Milliseconds since the epoch. */
  at: number
  /** How long the machine slept since the event before. */
  asleepMs?: number
  run: string
}

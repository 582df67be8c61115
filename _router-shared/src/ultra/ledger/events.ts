// The lines of events.ndjson. A run's state is what replaying them gives.
import type { Brief } from '../../config/brief.ts'
import type { Caps } from '../../config/pools.ts'
import type { UserRoles } from '../../config/roles.ts'
import type { ChosenCaps } from '../../config/run-options.ts'
import type { Lane, LaneSource } from '../../lanes/endpoint.ts'
import type { Prices } from '../../lanes/price.ts'
import type { Language } from '../../messages/catalogue.ts'
import type { Reason } from '../../messages/reason.ts'
import type { CheckResult } from '../checks/check.ts'
import type { Usage } from '../workers/workers.ts'
import type { Worktree } from '../workspace/slots.ts'
import type { Change, Tree } from '../workspace/store.ts'
import type {
  Candidate,
  Ending,
  Excuse,
  Fault,
  GivenChecks,
  Objective,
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
  Written,
} from './records.ts'

export const FORMAT = 2

/** What the user's configuration and the host allow. Read again at each resume. */
export interface Terms {
  caps: Caps
  /** Those of them that the user set for this run. */
  chosen?: ChosenCaps
  apply: 'auto' | 'manual'
  web: 'none' | 'search' | 'fetch'
  /** Why no command may run. Only a kind that needs no checks starts even so. */
  noCommands?: Reason
  runner: 'local' | 'slurm'
  lanes: Record<Lane, { source: LaneSource; endpoints: string[] }>
  prices?: Prices
  roles?: UserRoles
  /** The user has agreed that the metric uses the run's models. */
  checksUseModel?: true
}

interface TaskEnd {
  task: string
  role: Role
  status: TaskStatus
  tokens: number
  latencyMs: number
  toolCalls: number
}

/** Events that only one kind of objective logs. It adds them from its own folder. */
// biome-ignore lint/suspicious/noEmptyInterface: each kind adds its own
export interface KindEvents {}

export type Event = CoreEvent | KindEvents[keyof KindEvents]

/** What a run is asked to do, and on which files. */
export interface RunAssignment {
  brief: Brief
  givenChecks?: GivenChecks
  /** The user's tree as it was. */
  snapshot: Tree
  /** The same without the user's held-out files. */
  origin: Tree
  /** In a git repository. */
  branch?: string
}

export type CoreEvent =
  | ({ type: 'run.started'; format: number; language: Language; terms: Terms } & RunAssignment)
  /** During a review the user changed the brief, the checks or their own files. All is tried on the baseline again. */
  | ({ type: 'brief.revised' } & RunAssignment)
  | { type: 'review.ended' }
  /** The events before this one are in an older format. */
  | { type: 'run.upgraded'; format: number }
  | { type: 'run.resumed'; terms: Terms }
  | { type: 'run.paused'; cause: PauseCause; detail: Reason }
  | { type: 'run.ended' }
  | { type: 'phase.entered'; phase: Phase }
  /** `idle`: no process was driving the run, so the time since the event before was not the run's. */
  | { type: 'steer.added'; text: string; idle?: true }
  | { type: 'runner.approved'; commands: string[] }
  /** The user's answer when a check needed the network. */
  | { type: 'network.decided'; allowed: boolean }
  /** Paths that the user unlocked for a run that had begun. */
  | { type: 'paths.unlocked'; paths: string[] }
  /** After a resume in other surroundings: the user's present files. `round` scores earlier candidates again. */
  | { type: 'baseline.renewed'; snapshot: Tree; origin: Tree; objective?: Objective; round?: number }
  | { type: 'lane.probed'; lane: Lane; endpoint: string; ttftMs?: number; problem?: string }
  | { type: 'orchestrator.plan.created'; plan: Plan }
  | { type: 'orchestrator.task.dispatched'; task: string; role: Role; lane: Lane; endpoint: string; model: string }
  | { type: 'task.spent'; task: string; usage: Usage }
  | { type: 'lead.spent'; usage: Usage }
  | { type: 'checks.spent'; endpoint: string; usage: Usage }
  | { type: 'web.searched'; task: string; queries: number; texts?: string[] }
  | ({ type: 'orchestrator.task.completed'; result: TaskResult } & TaskEnd)
  /** Without `result`, the task will be tried again. Without `fault`, a cap cut it off. */
  | ({
      type: 'orchestrator.task.failed'
      problem: Reason
      fault?: Fault
      excuse?: Excuse
      result?: TaskResult
    } & TaskEnd)
  /** A cluster's job outlives a crash, so its worktrees must be found again and not reset under it. */
  | { type: 'checks.sent'; job: string; bay: number; worktrees: Worktree[] }
  | { type: 'checks.finished'; job: string; results: Record<string, CheckResult> }
  /** The checks that a librarian proposed cannot be used. */
  | { type: 'objective.refused'; attempt: number; problems: Reason[] }
  | { type: 'objective.fixed'; objective: Objective; survey: Survey }
  | { type: 'objective.amended'; objective: Objective; task: string; reasons: Reason[] }
  | { type: 'candidate.frozen'; candidate: Candidate; lesson: string }
  | { type: 'candidate.approved'; candidate: number; tree: Tree; clean: boolean }
  | ({ type: 'orchestrator.artifact.accepted' | 'orchestrator.artifact.rejected'; candidate: number } & Ruling)
  | { type: 'orchestrator.gate.failed'; candidates: number[]; reason: Reason }
  | { type: 'orchestrator.merge.completed'; kept: number[]; tree: Tree }
  | { type: 'round.ended'; summary: RoundSummary }
  | { type: 'climb.ended'; reason: StopReason; detail?: Reason }
  /** After a cap was raised, with the new terms, or to fix what the verifier found. Earlier verifications no longer count. */
  | { type: 'climb.reopened'; why: Reason; terms?: Terms }
  /** The finalists, best first. */
  | { type: 'verify.planned'; finalists: number[][] }
  /** The user asked for this candidate, with its parents, in place of the result; perhaps as a git branch. */
  | { type: 'candidate.chosen'; kept: number[]; branch?: string }
  /** Logged again under the same id when the judge rules the finalist out. */
  | { type: 'verify.finished'; verification: Verification }
  | { type: 'result.reached'; ending: Ending }
  /** Logged before the first write to the user's tree, so that a crash in between can be completed. */
  | { type: 'apply.started'; change: Change; delivers: Tree; written?: Written }
  | { type: 'apply.finished' }
  | { type: 'apply.withheld'; reason: Reason }
  | { type: 'branch.written'; name: string; commits: string[] }
  | { type: 'branch.withheld'; name: string; reason: Reason }

export type Logged<Kind = Event> = Kind & {
  seq: number
  /** Milliseconds since the epoch. */
  at: number
  /** How long the machine slept since the event before. */
  asleepMs?: number
  run: string
}

/** Throws if an event refers to something that no earlier event brought. */
export function known<T>(found: T | undefined, event: Logged): T {
  if (found === undefined) throw new Error(`event ${event.seq} (${event.type}) speaks of something that is not logged`)
  return found
}

// What a run's events add up to. A function asks for the part that it uses; replay.ts does the adding.
import type { Lane } from '../../lanes/endpoint.ts'
import type { Language } from '../../messages/catalogue.ts'
import type { Reason } from '../../messages/reason.ts'
import type { CheckResult } from '../checks/check.ts'
import type { Usage } from '../workers/workers.ts'
import type { Worktree } from '../workspace/slots.ts'
import type { Change, Tree } from '../workspace/store.ts'
import type { RunAssignment, Terms } from './events.ts'
import type {
  Candidate,
  Ending,
  Excuse,
  Fate,
  Fault,
  Objective,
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
  Written,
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
  problem?: Reason
  usage: Usage
}

export interface TaskState extends PlannedTask {
  phase: Phase
  round: number
  attempts: Attempt[]
  /** Failed attempts that count against its retries, by whose fault. A resume after a pause forgives them. */
  failures: Record<Fault | Excuse, number>
  /** Set once the task will not be tried again. */
  result?: TaskResult
  /** It was blocked, and the user has resumed the run since. */
  wasPutToUser?: boolean
}

export interface CandidateState extends Candidate, Partial<Omit<Ruling, 'fate'>> {
  /** A fate is the latest one: a kept candidate can be dropped later. */
  status: 'frozen' | 'approved' | Fate
  lesson: string
  approved?: { clean: boolean }
}

export interface RunRequest extends RunAssignment {
  id: string
  language: Language
  terms: Terms
  /** `open`: the run has paused for the user to read its checks, and has not yet gone on with them. */
  review?: 'open' | 'ended'
  /** `isAnswer`: it was given while the run waited for what its workers needed. */
  steers: { at: number; text: string; isAnswer?: true }[]
}

export interface RunProgress {
  format: number
  /** `running` is the log's word: after a crash it stays until the run is resumed. */
  status: 'running' | 'paused' | 'ended'
  pause?: { cause: PauseCause; detail: Reason }
  phase: Phase
  seq: number
  startedAt: number
  updatedAt: number
  /** Wall time, without the gaps before resumes or the time that the machine slept. */
  activeMs: number
}

export interface RunTasks {
  plans: Map<string, Plan>
  tasks: Map<string, TaskState>
  failuresInARow: number
  /** All of it: the workers', the lead's and an estimate for the searches. */
  usage: Usage
  leadUsage: Usage
  /** What checks spent through the proxy, by endpoint. */
  checksUsage: Record<string, Usage>
  searches: number
}

export interface RunChecks {
  /** By check id. Those of one candidate alone start with `c<id>.`. */
  checks: Map<string, CheckResult>
  /** Cluster jobs that may still be queued or running. */
  sent: Map<string, { bay: number; worktrees: Worktree[] }>
  approvedCommands: string[]
  /** Whether commands may use the network, once the user has been asked. */
  network?: boolean
}

export interface RunObjective {
  refusals: Reason[][]
  objective?: Objective
  survey?: Survey
  amendments: { task: string; reasons: Reason[] }[]
  /** Only the folder of the run's kind knows its shape. */
  kindState: unknown
}

export interface RunCandidates {
  /** Candidate `id` is at index `id - 1`. */
  candidates: CandidateState[]
  gateFailures: { candidates: number[]; reason: Reason }[]
  kept: number[]
}

export interface RunRounds {
  rounds: RoundSummary[]
  /** Since the last resume. */
  lostRoundsInARow: number
  /** The latest resume by the user: how many candidates there were, and whether they have yet to be scored again. */
  resumed?: { candidates: number; toRescore?: 'always' | 'if changed' }
  /** The latest round that has no researchers, and does that. */
  rescoringRound?: number
  stop?: { reason: StopReason; detail?: Reason }
  /** Each time the climb was reopened: how many rounds and verifications came before. */
  reopenings: { why: Reason; rounds: number; verifications: number }[]
}

export interface RunResult {
  finalists?: number[][]
  /** Verification `id` is at index `id - 1`. */
  verifications: Verification[]
  ending?: Ending
  /** The best change that can be applied. It outlasts a resume. `isNew` until the run ends with it. */
  result?: { ending: Ending; change: Change; objective: Objective; isNew: boolean }
  /** What the user's tree holds of this run: `origin` until a result is applied, and again after an undo. */
  delivered: Tree
  written?: Written
  applying?: { change: Change; delivers: Tree; written?: Written }
  /** Why the result was not applied. */
  withheld?: Reason
  withholdings: number
  /** What the user asked for in place of the result, and the ending that stands if that fails. */
  chosen?: { kept: number[]; verification: number; branch?: string; before: Ending }
  /** The latest git branch that was asked for with this result: its commits, or why it was not written. */
  gitBranch?: { name: string; commits?: string[]; withheld?: Reason }
}

export type RunState = RunRequest &
  RunProgress &
  RunTasks &
  RunChecks &
  RunObjective &
  RunCandidates &
  RunRounds &
  RunResult

export const isRuledOn = ({ status }: CandidateState): boolean => status !== 'frozen' && status !== 'approved'

/** The candidate with its parents. */
export const withParents = ({ parents, id }: CandidateState): number[] => [...parents, id]

export const changeOf = ({ parentTree, tree }: Candidate): Change => ({ from: parentTree, to: tree })

export const outputOf = <Output>({ tasks }: RunTasks, task: string): Output | undefined =>
  tasks.get(task)?.result?.output as Output | undefined

/** Those since the climb last opened. */
export const currentVerifications = (state: RunResult & RunRounds): Verification[] =>
  state.verifications.slice(state.reopenings.at(-1)?.verifications ?? 0)

export const noUsage = (): Usage => ({ input: 0, cached: 0, output: 0 })

export function addUsage(total: Usage, more: Usage): Usage {
  total.input += more.input
  total.cached += more.cached
  total.output += more.output
  if (more.estimated) total.estimated = true
  return total
}

/** What `maxTokens` counts. */
export const tokensOf = (usage: Usage): number => usage.input + usage.output

export const isApplied = (state: RunResult): boolean => state.delivered === state.result?.change.to

/** The user's tree holds a change of this run, or part of one. */
export const holdsChanges = (state: RunState): boolean => Boolean(state.applying) || state.delivered !== state.origin

/** How the run ended or, while it goes on after a resume, the result that it has. */
export const latestEnding = ({ ending, result }: RunResult): Ending | undefined => ending ?? result?.ending

/** The verification behind the change that can be applied. A finalist that was ruled out has no gain to report. */
export const verifiedResult = ({ result, verifications }: RunResult): Verification | undefined =>
  verifications[(result?.ending.verification ?? 0) - 1]

/** The user chose a candidate, and it has not become the result. */
export const isChoiceRefused = ({ chosen, result }: RunResult): boolean =>
  chosen !== undefined && chosen.verification !== result?.ending.verification

/** A blocked run has a change too, which is only for reading. */
export const verifiedChange = ({ result }: RunResult): Ending['change'] => result?.ending.change

/** After `done` rounds. Those that were lost to failures or cut off by a cap are given back. */
export const roundsLeft = ({ terms, rounds }: RunRequest & RunRounds, done = rounds.length): number =>
  Math.max(0, terms.caps.maxRounds - done + rounds.filter(round => round.lost).length)

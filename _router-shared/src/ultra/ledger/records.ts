// The things that a run's events speak of. They are stored as they are, so a change of shape needs a migration.
// A kind of objective adds its own fields to `KindScores`, `Verification` and `Ending`, from its own folder.
import type { Reason } from '../../messages/reason.ts'
import type { Usage } from '../workers/workers.ts'
import type { FolderFacts } from '../workspace/folder-facts.ts'
import type { Change, Tree } from '../workspace/store.ts'

export type Phase = 'survey' | 'climb' | 'evaluate' | 'verify' | 'integrate'
export type Role = 'librarian' | 'planner' | 'researcher' | 'monitor' | 'skeptic' | 'verifier' | 'judge'
export type TaskStatus = 'completed' | 'partial' | 'timeout' | 'tool_failure' | 'blocked' | 'invalid_output'
/** Whose fault a failed attempt was. */
export type Fault = 'endpoint' | 'worker'
/** Why an endpoint's failure is not held against the task. outage: one cut its conversation off. lane: any other. */
export type Excuse = 'outage' | 'lane'

/** One way to reach the objective, or one axis of evidence. Logs and workers' tools call it a `lead`. */
export interface Approach {
  title: string
  detail: string
  /** The candidates whose tree it is written for, unless that is the best one. */
  start?: number[]
  /** The candidate that it is to make again, on top of those that it conflicts with. */
  redo?: number
}

export interface PlannedTask {
  id: string
  role: Role
  /** Why this needs a worker of its own. */
  reason: Reason
  lead?: Approach
  /** For a researcher: the candidates that were kept when it was planned. */
  parents?: number[]
  /** Tasks that must end first. */
  after: string[]
}

export interface Plan {
  id: string
  phase: Phase
  /** 0 outside the climb. */
  round: number
  /** What was kept when this fan-out was planned. */
  base: number[]
  /** Why the fan-out has this width, or that it tries something different in kind. */
  note?: Reason
  tasks: PlannedTask[]
}

export interface TaskResult<Output = unknown> {
  status: TaskStatus
  /** Absent when the worker handed in nothing valid. */
  output?: Output
  limitations: string[]
  negativeResults: string[]
  problem?: Reason
  usage: Usage
}

export interface Survey {
  /** Each librarian's prose, by duty. */
  notes: { duty: string; text: string }[]
  /** `after` is the index of an earlier lead whose work this one needs. */
  leads: (Approach & { after?: number })[]
  /** Those that every researcher is shown. */
  files?: string[]
  /** The leads are parts of one solution, not rivals. */
  shared: boolean
  size: 'M' | 'L'
}

/** A researcher's change, frozen. Its paper and diff are in `candidates/<id>/`. */
export interface Candidate {
  /** Counts from 1. */
  id: number
  /** The candidates on top of which it is a change, oldest first. */
  parents: number[]
  /** The candidates that its researcher was given in their place. Its diff then holds their changes too. */
  startedFrom?: number[]
  /** The parents whose changes it undoes, as they conflict with its own. */
  replaces?: number[]
  /** The baseline with its parents. */
  parentTree: Tree
  tree: Tree
  task: string
  round: number
  title: string
  summary: string
  files: string[]
  added: number
  removed: number
  /** The researcher's own word. It is tested and never scores. */
  claimed: { before?: number; after?: number; passes?: string[] }
}

export type Fate =
  | 'kept'
  | 'empty'
  | 'protected'
  | 'held-out'
  | 'duplicate'
  | 'unreviewable'
  | 'monitor'
  | 'guard'
  | 'no-score'
  | 'no-gain'
  | 'outdone'
  | 'conflict'
  | 'dropped'

/** By kind of objective. */
// biome-ignore lint/suspicious/noEmptyInterface: each kind adds its own
export interface KindScores {}

/** What the engine measured of one candidate while choosing. The winners' scores are optimistic. */
export type Score = KindScores[keyof KindScores]

export interface Ruling {
  fate: Fate
  reason: Reason
  score?: Score
  /** Where the claim sheet and the engine's measurement part ways. */
  falseClaim?: Reason
}

export interface RoundSummary {
  round: number
  /** Candidates or claims that this round added to what is kept. */
  gained: number[]
  /** Where the run stands: the metric's estimated value, checks passed, or accepted claims. */
  standing: number
  interval?: [number, number]
  /** What the round gained, in the same unit; above 0 is better. */
  progress: number
  /** Leads for later rounds. */
  leads: Approach[]
  /** The objective is met or nothing is left to ask. */
  done: boolean
  /** A researcher failed, and no other tried anything. Such a round counts towards no cap or plateau. */
  lost?: boolean
  /** It was lost to a cap, which is no worker's failure. */
  capped?: boolean
  /** Its researchers need something from the user. */
  blocked?: boolean
  /** It was lost to that, or only scored earlier candidates again, which is no worker's failure either. */
  excused?: boolean
}

export type StopReason =
  | 'target'
  | 'all-pass'
  | 'answered'
  | 'diminishing'
  | 'planner'
  | 'usualCost'
  | 'blocked'
  | 'plateau'
  | 'maxRounds'
  | 'maxTokens'
  | 'maxCost'
  | 'maxHours'
  | 'failures'

export interface Finding {
  severity: 'P0' | 'P1' | 'P2'
  text: string
  /** The held-out check that shows it, if there is one. */
  check?: string
  /** By the engine, and so not a model's opinion. */
  measured?: boolean
}

/** One finalist's way through verify. */
export interface Verification {
  /** Counts from 1. */
  id: number
  kept: number[]
  tree: Tree
  /** Why the finalist is out; absent while it stands. */
  failed?: Reason
  /** New measurements showed no gain. No fallback is tried then: each try would be another chance for luck. */
  noGain?: boolean
  criteria?: { name: string; passed: boolean }[]
  /** Judged by the verifier, not measured. */
  judged: { item: string; met: boolean; note: string }[]
  /** `void`: the check fails on the baseline too, so it says nothing of the change. */
  heldOut: { name: string; command: string; by: 'user' | 'verifier'; result: 'passed' | 'failed' | 'void' }[]
  /** The finalist with the verifier's check files. */
  probed?: Change
  findings: Finding[]
  /** The delivered tree, if the verifier was shown the whole patch to it. */
  reviewed?: Tree
  /** Guards that failed on the user's unchanged tree and still do. `noWorse`: seen test by test. */
  failingGuards?: { name: string; noWorse: boolean; tests?: string[] }[]
  /** Why its gain is not confirmed. */
  doubt?: Reason
  /** What became of its P0 findings, when one of them put it out. */
  concerns?: Ending['concerns']
}

export type Outcome =
  /** A change passed verify and the judge. */
  | 'verified'
  /** The same, but some acceptance checks still fail. Or an answer that settles only some of the questions. */
  | 'partial'
  /** The same, but the evidence falls short of what "Verified" promises. */
  | 'unconfirmed'
  | 'answered'
  /** Candidates were measured, and none could be shown to be better. */
  | 'no-gain'
  /** No candidate could be measured, every finalist failed verify, or a P0 stayed open. */
  | 'blocked'
  /** No working checks could be set up. */
  | 'failed'

export interface Ending {
  outcome: Outcome
  /** Why there is no result, or why it is unconfirmed. */
  reason?: Reason
  /** The verification that the outcome rests on. */
  verification?: number
  /** The change to the user's tree, also saved as `result.patch`. */
  change?: Change & {
    files: { path: string; added: number; removed: number }[]
    dependencies: string[]
    /** The commands that give the user the result's packages. */
    installWith?: string[]
    editedTests?: string[]
    /** Reports then show a blanked copy of the patch. */
    holdsSecret?: boolean
  }
  /** The verifier's words or the judge's, in the user's language. */
  summary?: string
  audit?: string
  /** The P0 findings and what became of each. */
  concerns?: { text: string; resolved: boolean; argument: string }[]
}

export type PauseCause = 'stopped' | 'lane-down' | 'cap' | 'review' | 'consent' | 'blocked' | 'error'

/** What the survey fixed. Each kind extends it. */
export interface Objective {
  kind: string
  /** The baseline: the user's tree with the checks' files added and the held-out ones taken away. */
  tree: Tree
}

/** Checks that came in a brief file, in place of a librarian's. */
export interface GivenChecks {
  proposal: object
  /** The user's tree with their files, and the paths of those. */
  tree: Tree
  written: string[]
}

/** What an undo takes back. */
export interface Written {
  /** Each leads from the user's files without the run's changes to the same with them. The latest comes last. */
  changes: Change[]
  before?: FolderFacts
}

// What a kind of objective supplies. Nothing outside its folder asks which kind a run is.
import type { TObject, TProperties } from '@sinclair/typebox'
import type { Brief } from '../../config/brief.ts'
import type { Reason } from '../../messages/reason.ts'
import type { KindReport } from '../../report/kind-report.ts'
import type { ReadCheck } from '../checks/check.ts'
import type { Logged } from '../ledger/events.ts'
import type {
  Approach,
  Ending,
  Objective,
  Plan,
  Role,
  RoundSummary,
  Score,
  StopReason,
  Verification,
} from '../ledger/records.ts'
import type { CandidateState, RunObjective, RunState } from '../ledger/state.ts'
import type { Run } from '../run.ts'
import type { Split } from '../search/approaches.ts'
import type { RoundChoice } from '../search/plan-round.ts'
import type { Inputs } from '../workers/briefing.ts'
import * as registry from './registry.ts'

/** Loaded at a session's start, so it leaves the engine's own code to `steps`. */
export interface ObjectiveKind {
  /** Tells the lead when to choose it. */
  purpose: string
  /** Fields of the brief that only this kind takes. */
  briefFields?: TProperties
  /** Its own Markdown prompts, by the names under which users replace them. */
  prompts?: Record<string, string>
  /** The same as YAML with a note for each role. They are named `ROLE-KIND-note`. */
  notes?: string
  /** What its first librarian hands in. A brief file may give that, and the run's own holds it. */
  proposal?(brief: Brief): Promise<TObject>
  /** Researchers must not see that proposal or its files. */
  hidesChecks?: boolean
  /** Present if it changes files and is scored by running checks. */
  checks?: {
    /** Those that score, as opposed to guard. */
    scored(state: RunObjective): ReadCheck[]
    /** Those of them that the user gave. */
    stated?(brief: Brief): ReadCheck[]
    /** A line for each, for workers. */
    describe(state: RunObjective): string[]
    /** For workers, and exact enough to tell rivals apart. */
    describeScore(state: RunObjective, score: Score): string
  }
  initialState?(): unknown
  /** Updates `state.kindState`. False for an event that is not its own. */
  applyEvent?(state: RunObjective, event: Logged): boolean
  report: KindReport
  steps(run: Run): Promise<Steps>
}

/** `informative`: an idea was tried fairly and failed, which is what a search costs. */
export type Contribution = 'kept' | 'informative' | 'redundant'

/** What the five phases ask of it. */
export interface Steps {
  /** Tries what the user stated before any token is spent. Gives what is wrong with it. */
  preflight?(): Promise<Reason | undefined>
  /** Runs the first librarian. Gives the objective, or what is wrong with the one proposed. */
  defineObjective(attempt: number): Promise<Objective | { problems: Reason[] }>
  split: {
    /** Of the librarian who splits the task. */
    duty: string
    note?: string
    inputs?(objective: Objective): Inputs
    /** The parts may make up one solution. */
    canShare?: boolean
    /** The first librarian's, if it gave one. */
    known?(): Split | undefined
  }
  /** A round's approaches, or why there should be no such round. Without an answer, `approaches` fill the round. */
  choose?(round: number): Promise<RoundChoice | undefined>
  approaches: {
    /** From the survey and earlier rounds, most promising first. */
    found(round: number, width: number): Approach[]
    /** YAML with `usual` and `different` ones, each a title and its detail. */
    stock: string
    /** After round 1, stock ones are used only if none was found. */
    stockIsLastResort?: boolean
  }
  /** After a resume, before this round is planned: takes in what has changed around the run. */
  renewBaseline?(round: number): Promise<void>
  /** The protected files that a worker's words name, and that the user could unlock. */
  protectedAmong?(words: string): Promise<string[]>
  reviewer: Role
  /** Runs the plan's researchers, then its reviewer. */
  propose(plan: Plan): Promise<void>
  evaluate(plan: Plan): Promise<RoundSummary>
  contributionOf(task: string): Contribution
  /** The stop reason when a round says that it is done. */
  doneReason(): StopReason
  /** Whether another round fits in the time left. By default it does. */
  affordsRound?(): boolean
  /** The next round may start while this one is still being measured. */
  overlaps?: boolean
  /** Sets of candidates or claims to verify, best first. */
  finalists(): Promise<number[][]>
  verify(id: number, kept: number[]): Promise<Verification>
  /** Reopens the climb to fix a finalist that failed, if that can be done. */
  reopen?(verification: Verification): Promise<boolean>
  /** The run's ending; none when the finalist was turned down. */
  integrate(verification: Verification): Promise<Ending | undefined>
  /** The ending when no finalist stands. */
  giveUp(): Promise<Ending>
}

export type KindName = keyof typeof registry

export const KINDS: Record<KindName, ObjectiveKind> = registry

export const kindOf = ({ brief }: { brief: { kind: KindName } }): ObjectiveKind => KINDS[brief.kind]

export const scoreText = (state: RunState, score?: Score): string =>
  (score && kindOf(state).report.scores?.text(state, score)) ?? ''

/** Higher is better, and a candidate without a score comes last. */
export const meritOf = (state: RunState, { score }: CandidateState): number =>
  (score && kindOf(state).report.scores?.merit(score)) ?? -Number.MAX_VALUE

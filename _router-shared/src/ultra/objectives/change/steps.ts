// What metric and criteria objectives share: researchers change code, the monitor reviews it, checks score it.
import type { TObject, TProperties } from '@sinclair/typebox'
import type { Reason } from '../../../messages/reason.ts'
import type { Check } from '../../checks/check.ts'
import { judgeFinalist } from '../../integrity/judge.ts'
import { audit } from '../../integrity/monitor.ts'
import { giveUp } from '../../integrity/outcome.ts'
import type { FailedCheck } from '../../integrity/run-held-out-checks.ts'
import { protectedAmong } from '../../integrity/screening.ts'
import { verifyFinalist } from '../../integrity/verify-finalist.ts'
import type { Verification } from '../../ledger/records.ts'
import type { CandidateState } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { suggestedLately } from '../../search/approaches.ts'
import type { Contribution, Steps } from '../kind.ts'
import { chooseLeads, redoLeads } from './choose-leads.ts'
import { describeChecks } from './describe.ts'
import { earlierLessons } from './earlier-runs.ts'
import type { ChangeObjective } from './objective.ts'
import { preflight } from './preflight.ts'
import decomposition from './prompts/decomposition.md'
import { leadsNote, librariansSplit } from './proposal.ts'
import { reopenToRepair } from './repair.ts'
import { renewBaseline } from './rescore.ts'
import { research } from './researcher.ts'

/** The part that differs between them. */
export interface Scoring
  extends Pick<
    Steps,
    'defineObjective' | 'approaches' | 'evaluate' | 'doneReason' | 'affordsRound' | 'overlaps' | 'finalists'
  > {
  /** Tries the scored checks that the user gave. Gives what is wrong with them. */
  tryStated?(): Promise<Reason | undefined>
  /** The leads of a split may be parts of one solution. */
  canShare?: boolean
  /** What it adds to the prompts of shared duties. */
  notes: { split: string; planner: string; researcher?: string; monitor?: string; verifier?: string }
  sheet: TObject
  /** Precedes the list of the other researchers' approaches. */
  aboutOthers: string
  /** Where the run stands with these candidates, for a researcher who starts from there. */
  standing(parents: number[]): Promise<string>
  /** How many researchers the run may pay for from this round on, where that is less than its caps allow. */
  researchersAffordable?(round: number): number
  /** Measures a finalist anew. */
  confirm(verification: Verification): Promise<Partial<Verification>>
  /** Whether it beats the result that the run had before a resume. */
  isBetter(verification: Verification, than: Verification): boolean
  /** What that showed, for reviewers. */
  describeMeasured(verification: Verification): string[]
  /** What the verifier hands in beside checks and findings, and what it is to judge. */
  verifierFields?: TProperties
  toJudge?(): string[]
  /** The task leaves behaviour as it is, so a verifier's check that the baseline fails too says nothing. */
  keepsBehaviour?: boolean
  /** What the verifier's evidence means: the finalist is out, or there are findings for the judge. */
  weigh(verification: Verification, failed: FailedCheck[], handedIn: object): Promise<Partial<Verification>>
  /** The objective with these checks of the verifier's among its own. */
  withChecks(checks: Check[]): ChangeObjective
  /** Settles what is kept while a finalist that fails them is being fixed. */
  keepForRepair(verification: Verification): Promise<void>
}

const CONTRIBUTIONS: Partial<Record<CandidateState['status'], Contribution>> = {
  kept: 'kept',
  empty: 'redundant',
  duplicate: 'redundant',
  outdone: 'redundant',
}

export function changeSteps(run: Run, scoring: Scoring): Steps {
  return {
    ...scoring,
    reviewer: 'monitor',
    split: {
      duty: decomposition,
      note: leadsNote(scoring.notes.split),
      canShare: scoring.canShare,
      inputs: objective => ({ Checks: describeChecks({ ...run.state, objective }), ...earlierLessons(run) }),
      known: () => librariansSplit(run.state),
    },
    choose: round => chooseLeads(run, scoring, round),
    approaches: {
      stock: scoring.approaches.stock,
      found: (round, width) => [
        ...redoLeads(run.state),
        ...suggestedLately(run.state),
        ...scoring.approaches.found(round, width),
      ],
    },
    renewBaseline: round => renewBaseline(run, round),
    protectedAmong: words => protectedAmong(run, words),
    preflight: () => preflight(run, scoring),
    async propose(plan) {
      await research(run, scoring, plan)
      await audit(run, scoring, plan)
    },
    contributionOf: task =>
      CONTRIBUTIONS[run.state.candidates.findLast(each => each.task === task)?.status ?? 'frozen'] ?? 'informative',
    verify: (id, kept) => verifyFinalist(run, scoring, id, kept),
    reopen: verification => reopenToRepair(run, scoring, verification),
    integrate: verification => judgeFinalist(run, scoring, verification),
    giveUp: () => giveUp(run),
  }
}

// What metric and criteria objectives share: researchers change code, the monitor audits it, checks score it.
import type { Check } from '../../checks/check.ts'
import type { Finding, Plan, RoundSummary, Verification } from '../../ledger/records.ts'
import type { CandidateState } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import type { Kind } from '../kind.ts'
import { audit } from './audit.ts'
import { giveUp, judgeFinalist } from './judgement.ts'
import { research } from './research.ts'
import { verifyFinalist } from './verification.ts'

/** A check of the verifier's that fails on the finalist. */
export interface Miss {
  check: Check
  passesOnBaseline: boolean
  output: string
}

/** The part that differs between the two. */
export interface Scoring
  extends Pick<Kind, 'doneReason' | 'overlaps' | 'preflight' | 'groundTruth' | 'affordsRound' | 'finalists'> {
  /** Where the run stands with these candidates kept, for a researcher who starts from there. */
  standing(base: number[]): Promise<string>
  score(plan: Plan, approved: CandidateState[]): Promise<RoundSummary>
  /** Measures a finalist afresh. */
  confirm(verification: Verification): Promise<Partial<Verification>>
  /** What the verifier's evidence means: the finalist is out, or there are findings for the judge. */
  weigh(
    verification: Verification,
    misses: Miss[],
    freshMetric?: string,
  ): Promise<{ failed?: string; findings: Finding[] }>
  /** Reopens the climb with these checks of the verifier's, if that can be done. */
  mend?(verification: Verification, checks: Check[]): Promise<boolean>
}

export function changeKind(run: Run, scoring: Scoring): Kind {
  return {
    ...scoring,
    reviewer: 'monitor',
    async propose(plan) {
      await research(run, plan, scoring)
      await audit(run, plan)
    },
    evaluate: plan =>
      scoring.score(
        plan,
        run.state.candidates.filter(({ round, approved }) => round === plan.round && approved),
      ),
    verify: (id, kept) => verifyFinalist(run, scoring, id, kept),
    integrate: verification => judgeFinalist(run, scoring, verification),
    giveUp: last => giveUp(run, last),
  }
}

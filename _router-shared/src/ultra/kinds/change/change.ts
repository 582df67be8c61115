// What metric and criteria objectives share: researchers change code, the monitor audits it, checks score it.
import type { Run } from '../../run.ts'
import type { Kind } from '../kind.ts'
import { audit } from './audit.ts'
import { giveUp } from './ending.ts'
import { judgeFinalist } from './judgement.ts'
import { preflight } from './preflight.ts'
import { research } from './research.ts'
import type { Scoring } from './scoring.ts'
import { verifyFinalist } from './verification.ts'

export function changeKind(run: Run, scoring: Scoring): Kind {
  return {
    ...scoring,
    reviewer: 'monitor',
    preflight: () => preflight(run),
    async propose(plan) {
      await research(run, plan, await scoring.standing(plan.base))
      await audit(run, plan)
    },
    verify: (id, kept) => verifyFinalist(run, scoring, id, kept),
    integrate: verification => judgeFinalist(run, scoring, verification),
    giveUp: () => giveUp(run),
  }
}

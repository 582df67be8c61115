// What metric and criteria objectives share: researchers change code, the monitor audits it, checks score it.

import { judgeFinalist } from '../../integrity/judge.ts'
import { audit } from '../../integrity/monitor.ts'
import { giveUp } from '../../integrity/result.ts'
import { verifyFinalist } from '../../integrity/verify-finalist.ts'
import type { Run } from '../../run.ts'
import type { Kind } from '../kind.ts'
import { preflight } from './preflight.ts'
import { research } from './researcher.ts'
import type { Scoring } from './scoring.ts'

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

// What the survey fixes for a run that writes tests.
import type { Static } from '@sinclair/typebox'
import { Type } from '@sinclair/typebox'
import { closed, text } from '../../../../shape.ts'
import type { Check } from '../../../checks/check.ts'
import type { RunObjective } from '../../../ledger/state.ts'
import type { CriteriaObjective } from '../objective.ts'
import { criteriaOf } from '../objective.ts'

export const SeededFaultSchema = closed({ file: text(), find: text(), replace: Type.String() })
export type SeededFault = Static<typeof SeededFaultSchema>

export interface TestsObjective extends CriteriaObjective {
  /** Runs the new tests. */
  suite: Check
  /** One for each goal. They score the candidates, and a researcher is told roughly where a missed one lies. */
  scoring: SeededFault[]
  /** These take no part in choosing, and are tried only on a finalist. */
  reserve: SeededFault[]
  /** How many more the librarian gave. */
  unusable?: number
}

declare module '../../../ledger/records.ts' {
  interface Verification {
    /** Of the seeded faults that were kept back. */
    reserveCaught?: number
  }
}

export const testsOf = (state: RunObjective): TestsObjective => criteriaOf(state) as TestsObjective

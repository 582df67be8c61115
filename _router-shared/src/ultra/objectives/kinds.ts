// The kind of objective that a run's brief names.
import type { Run } from '../run.ts'
import { changeKind } from './change/steps.ts'
import { criteriaScoring } from './criteria/steps.ts'
import type { Kind } from './kind.ts'
import { metricScoring } from './metric/steps.ts'
import { questionKind } from './question/steps.ts'

export function kindOf(run: Run): Kind {
  switch (run.state.brief.kind) {
    case 'metric':
      return changeKind(run, metricScoring(run))
    case 'criteria':
      return changeKind(run, criteriaScoring(run))
    case 'question':
      return questionKind(run)
  }
}

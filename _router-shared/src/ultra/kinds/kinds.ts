// The kind of objective that a run's brief names.
import type { Run } from '../run.ts'
import { changeKind } from './change/change.ts'
import { criteriaScoring } from './criteria/criteria.ts'
import type { Kind } from './kind.ts'
import { metricScoring } from './metric/metric.ts'
import { questionKind } from './question/question.ts'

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

// A run that builds or fixes something, in reports and messages.
import type { Fact } from '../../../report/document.ts'
import { code, present } from '../../../report/document.ts'
import type { KindReport } from '../../../report/kind-report.ts'
import type { KindScores } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { verifiedResult } from '../../ledger/state.ts'
import { criteriaOf, namesToPass } from './objective.ts'

function passedOf(state: RunState): [passed: number, total: number] | undefined {
  const criteria = verifiedResult(state)?.criteria
  return criteria && [criteria.filter(each => each.passed).length, criteria.length]
}

export const criteriaReport: KindReport = {
  name: ({ say }) => say('kind.criteria'),
  objectiveFacts: ({ state, say, rich }) => [
    ...criteriaOf(state).criteria.map(
      ({ name, command }): Fact => [say('criterion'), rich('aside', name, code(command))],
    ),
    ...present<Fact>(criteriaOf(state).criteria.length && [say('baseline'), say('criteria.baseline')]),
    ...criteriaOf(state).judged.map((item): Fact => [say('toJudge'), item]),
  ],
  standing: ({ state, say }, value) => say('standing.criteria', value, namesToPass(state).length),
  shortStanding: ({ state }, value) => `${value}/${namesToPass(state).length}`,
  axis({ state, say }) {
    const passed = passedOf(state)
    return {
      label: say('axis.criteria'),
      caption: say('progress.criteria'),
      start: 0,
      goal: namesToPass(state).length,
      delivered: passed && { tip: say('headline.criteria', ...passed), value: passed[0] },
    }
  },
  outcome({ state, say }) {
    const passed = passedOf(state)
    return passed && { headline: say('headline.criteria', ...passed) }
  },
  shortResult: ({ state }) => passedOf(state)?.join('/').concat(' checks'),
  scores: {
    heading: 'passes',
    text: (_, { passed, total }: KindScores['criteria']) => `${passed.length}/${total}`,
    merit: ({ passed }: KindScores['criteria']) => passed.length,
    fact: ({ say, some }, { passed }: KindScores['criteria']) => [say('passes'), some(passed, 8)],
    position: (_, { passed }: KindScores['criteria']) => ({ value: passed.length }),
  },
}

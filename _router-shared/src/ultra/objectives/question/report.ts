// What a question's run supplies to its reports. What a rejected claim said is shown only in the audit, as rejected.
import {
  type Block,
  code,
  type Fact,
  faint,
  headed,
  list,
  present,
  type Section,
  table,
} from '../../../report/document.ts'
import type { KindReport } from '../../../report/kind-report.ts'
import type { View } from '../../../report/view.ts'
import { oneLine } from '../../../text.ts'
import { answerJson, answerParagraphs, answerSections, citedAnswer } from './cited-answer.ts'
import { acceptedClaims, claimsOf, questionsOf } from './claims.ts'
import { researchFigures } from './figures.ts'

const MOST_REJECTED = 200

function rejectedClaims({ state, say, word }: View): Block[] {
  const all = claimsOf(state).filter(claim => claim.accepted === false)
  const items = all
    .slice(0, MOST_REJECTED)
    .map(({ text, source, reason }) => [oneLine(text, 400), ' ', code(oneLine(source, 200)), faint(word(reason))])
  const blocks = present<Block>(
    all.length && { type: 'note', text: say('rejectedClaims.note') },
    ...list(items),
    all.length > items.length && { type: 'note', text: say('more', all.length - items.length) },
  )
  return headed(say('rejectedClaims'), blocks)
}

function researchSection({ state, say }: View): Section {
  const { workers, contradictions } = researchFigures(state)
  const head = (['worker', 'searches', 'repeated', 'accepted', 'unique'] as const).map(name => say(`research.${name}`))
  const rows = workers.map(({ task, searches, repeatedSearches, accepted, unique }) =>
    [task, searches, repeatedSearches, accepted, unique].map(String),
  )
  const facts: Fact[] = [[say('research.contradictions'), `${contradictions}`]]
  return { title: say('research'), blocks: rows.length > 0 ? [...table(head, rows, 1), { type: 'facts', facts }] : [] }
}

declare module '../../../report/kind-report.ts' {
  interface KindSummary {
    answer?: ReturnType<typeof answerJson>
    research?: ReturnType<typeof researchFigures>
  }
}

export const questionReport: KindReport = {
  name: ({ say }) => say('kind.question'),
  objectiveFacts: ({ state, say, word }) =>
    present<Fact>(
      ...questionsOf(state).map((text, index): Fact => [say('question', index + 1), text]),
      state.terms.noCommands && [say('experiments'), say('experiments.off', word(state.terms.noCommands))],
    ),
  standing: ({ say }, value) => say('standing.question', value),
  axis: ({ state, say }) =>
    state.rounds.length > 1 ? { label: say('axis.question'), caption: say('progress.question'), start: 0 } : undefined,
  outcome(view, { outcome }) {
    const { say } = view
    if (outcome === 'no-gain') return { status: say('outcome.unanswered'), headline: say('headline.unanswered') }
    const { cited, unsettled } = citedAnswer(view)
    const { length } = questionsOf(view.state)
    if (outcome === 'partial')
      return {
        status: say('outcome.partlyAnswered'),
        headline: say('headline.partlyAnswered', length - unsettled.length, length),
      }
    if (outcome !== 'answered') return undefined
    return { headline: say('headline.answered', cited.length, new Set(cited.map(claim => claim.source)).size) }
  },
  shortResult: view => view.state.ending?.answer && `${citedAnswer(view).cited.length} cited`,
  paragraphs: answerParagraphs,
  sections: view => [...answerSections(view), researchSection(view)],
  auditBlocks: rejectedClaims,
  attempts: {
    sentence: 'search.claims',
    tally(state) {
      const claims = claimsOf(state)
      return {
        attempts: claims.length,
        judged: claims.filter(claim => claim.accepted !== undefined).length,
        kept: acceptedClaims(state).length,
        duplicates: claims.filter(claim => claim.duplicate).length,
        round: claims.at(-1)?.round ?? 0,
      }
    },
  },
  progressLine({ say, word }, event) {
    if (event.type === 'claims.found') return [say('line.claims', event.task, event.claims.length)]
    return 'duplicate' in event ? [say('line.claimRejected', event.claim), word(event.reason)] : undefined
  },
  leaderboardRow({ state, word }, event) {
    const claim = 'claim' in event ? claimsOf(state)[event.claim - 1] : undefined
    if (!claim) return undefined
    const { id, round, task, text, source, evidence, accepted, reason, duplicate } = claim
    return { claim: id, round, task, ...(accepted ? { text, source, evidence } : { reason: word(reason), duplicate }) }
  },
  json: view => ({ answer: view.state.ending?.answer && answerJson(view), research: researchFigures(view.state) }),
}

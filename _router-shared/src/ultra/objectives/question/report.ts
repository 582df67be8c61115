// A question's answer with its citations. Nothing that a rejected claim said gets past this file.
import {
  type Block,
  badge,
  code,
  headed,
  type Inline,
  list,
  plain,
  present,
  type Section,
  table,
} from '../../../report/document.ts'
import type { KindReport } from '../../../report/kind-report.ts'
import type { View } from '../../../report/view.ts'
import { oneLine } from '../../../text.ts'
import type { ClaimState } from './claims.ts'
import { acceptedClaims, claimsOf, disagreementsOf, questionsOf } from './claims.ts'

const MOST_SOURCES = 1000

interface CitedAnswer {
  parts: { heading: string; text: Inline[] }[]
  disagreements: Inline[]
  unknown: string[]
  /** The claim behind `[n]` is at index `n - 1`. */
  cited: ClaimState[]
}

function citedAnswer({ state }: View): CitedAnswer {
  const numbers = new Map<ClaimState, number>()
  const accepted = (ids: number[]): ClaimState[] =>
    ids.flatMap(id => claimsOf(state)[id - 1] ?? []).filter(claim => claim.accepted)
  const cite = (claim: ClaimState): Inline => {
    const source = numbers.get(claim) ?? numbers.size + 1
    numbers.set(claim, source)
    return { type: 'cite', source, text: `[${source}${claim.evidence === 'snippet' ? '†' : ''}]` }
  }
  const { sections = [], unknown = [] } = state.ending?.answer ?? {}
  const gap = state.language === 'zh' ? '' : ' '
  const parts = sections
    .map(({ heading, sentences }) => ({
      heading,
      text: sentences
        .filter(sentence => accepted(sentence.claims).length > 0)
        .map(({ text, claims }, index) => [index > 0 ? gap : '', text, gap, accepted(claims).map(cite)]),
    }))
    .filter(part => part.text.length > 0)
  // The note on a disagreement retells its claims, so it goes when any of them does.
  const standing = [...disagreementsOf(state).values()]
    .flat()
    .filter(each => accepted(each.claims).length === each.claims.length)
  const distinct = new Map(standing.map(each => [each.claims.toSorted().join(), each]))
  const disagreements = [...distinct.values()].map(({ note, claims }) => [note, gap, accepted(claims).map(cite)])
  return { parts, disagreements, unknown, cited: [...numbers.keys()] }
}

function placeOf({ say }: View, { source, line, evidence }: ClaimState): Inline {
  const isPage = /^https?:\/\//i.test(source) && URL.canParse(source)
  return present<Inline>(
    isPage ? { type: 'link', text: source, href: new URL(source).href } : code(line ? `${source}:${line}` : source),
    evidence === 'snippet' && [' ', badge(`† ${say('snippet')}`, 'warn')],
  )
}

function answerSections(view: View): Section[] {
  const { state, say } = view
  const { parts, disagreements, unknown, cited } = citedAnswer(view)
  const removed = state.ending?.answer?.removed
  const answer = parts.flatMap(({ heading, text }) =>
    present<Block>(heading && { type: 'heading', text: heading }, { type: 'text', text }),
  )
  if (removed) answer.push({ type: 'note', text: say('answer.removed', removed) })
  // Until there is an answer, the accepted claims are what the run has to show.
  const shown = parts.length > 0 ? cited : [...new Set([...cited, ...claimsOf(state).filter(claim => claim.accepted)])]
  const sources = shown.slice(0, Math.max(MOST_SOURCES, cited.length)).map((claim, index) => ({
    number: index + 1,
    claim: claim.text,
    quote: oneLine(claim.quote, 600),
    place: placeOf(view, claim),
  }))
  const sourceBlocks: Block[] = [
    { type: 'note', text: say('sources.note') },
    { type: 'sources', sources },
  ]
  if (shown.length > sources.length)
    sourceBlocks.push({ type: 'note', text: say('more', shown.length - sources.length) })
  return [
    { title: say('answer'), blocks: answer },
    { title: say('disagreements'), blocks: list(disagreements) },
    { title: say('unknown'), blocks: list(unknown) },
    { title: say('sources'), blocks: sources.length > 0 ? sourceBlocks : [] },
  ]
}

function rejectedClaims(view: View): Block[] {
  const { state, say, word } = view
  const counts = new Map<string, number>()
  for (const claim of claimsOf(state).filter(each => each.accepted === false)) {
    const reason = word(claim.reason)
    counts.set(reason, (counts.get(reason) ?? 0) + 1)
  }
  const rows = [...counts].sort((a, b) => b[1] - a[1])
  const cells = rows.map(([reason, count]) => [reason, `${count}`])
  return headed(say('rejectedClaims'), table([say('reason'), say('count')], cells, 1))
}

function answerParagraphs(view: View): string[] {
  const { say } = view
  const { parts, disagreements, unknown, cited } = citedAnswer(view)
  const listed = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [[title + say('colon').trim(), ...lines.map(line => `- ${line}`)].join('\n')] : []
  return [
    ...parts.map(({ heading, text }) => present<string>(heading && `**${oneLine(heading)}**`, plain(text)).join('\n')),
    ...listed(say('disagreements'), disagreements.map(plain)),
    ...listed(say('unknown'), unknown.map(plain)),
    ...listed(
      say('sources'),
      cited.map((claim, index) => `[${index + 1}] ${plain(placeOf(view, claim))}`),
    ),
  ]
}

function answerJson(view: View) {
  const { parts, disagreements, unknown, cited } = citedAnswer(view)
  return {
    sections: parts.map(({ heading, text }) => ({ heading, text: plain(text) })),
    disagreements: disagreements.map(plain),
    unknown,
    sources: cited.map(({ text, source, line, quote, evidence }, index) => ({
      number: index + 1,
      claim: text,
      source,
      line,
      quote,
      evidence,
    })),
  }
}

declare module '../../../report/kind-report.ts' {
  interface KindSummary {
    answer?: ReturnType<typeof answerJson>
  }
}

export const questionReport: KindReport = {
  name: ({ say }) => say('kind.question'),
  objectiveFacts: ({ state, say }) => questionsOf(state).map((text, index) => [say('question', index + 1), text]),
  standing: ({ say }, value) => say('standing.question', value),
  axis: ({ state, say }) =>
    state.rounds.length > 1 ? { label: say('axis.question'), caption: say('progress.question'), start: 0 } : undefined,
  outcome(view, { outcome }) {
    const { say } = view
    if (outcome === 'no-gain') return { status: say('outcome.unanswered'), headline: say('headline.unanswered') }
    if (outcome !== 'answered') return undefined
    const { cited } = citedAnswer(view)
    return { headline: say('headline.answered', cited.length, new Set(cited.map(claim => claim.source)).size) }
  },
  shortResult: view => view.state.ending?.answer && `${citedAnswer(view).cited.length} cited`,
  paragraphs: answerParagraphs,
  sections: answerSections,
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
  json: view => ({ answer: view.state.ending?.answer && answerJson(view) }),
}

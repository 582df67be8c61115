// A question's answer with its citations. Nothing that a rejected claim said gets past this file.

import {
  type Block,
  badge,
  code,
  headed,
  type Inline,
  list,
  present,
  type Section,
  table,
} from '../../../report/document.ts'
import type { View } from '../../../report/view.ts'
import { oneLine } from '../../../text.ts'
import type { ClaimState } from '../../ledger/state.ts'

const MOST_SOURCES = 1000
const MOST_REASONS = 30

export interface CitedAnswer {
  parts: { heading: string; text: Inline[] }[]
  disagreements: Inline[]
  unknown: string[]
  /** The claim behind `[n]` is at index `n - 1`. */
  cited: ClaimState[]
}

export function citedAnswer({ state }: View): CitedAnswer {
  const numbers = new Map<ClaimState, number>()
  const accepted = (ids: number[]): ClaimState[] =>
    ids.flatMap(id => state.claims[id - 1] ?? []).filter(claim => claim.accepted)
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
  const standing = [...state.disagreements.values()]
    .flat()
    .filter(each => accepted(each.claims).length === each.claims.length)
  const distinct = new Map(standing.map(each => [each.claims.toSorted().join(), each]))
  const disagreements = [...distinct.values()].map(({ note, claims }) => [note, gap, accepted(claims).map(cite)])
  return { parts, disagreements, unknown, cited: [...numbers.keys()] }
}

export function placeOf({ say }: View, { source, line, evidence }: ClaimState): Inline {
  const isPage = /^https?:\/\//i.test(source) && URL.canParse(source)
  return present<Inline>(
    isPage ? { type: 'link', text: source, href: new URL(source).href } : code(line ? `${source}:${line}` : source),
    evidence === 'snippet' && [' ', badge(`† ${say('snippet')}`, 'warn')],
  )
}

/** Why a claim was rejected, without the claim's own words or source. */
export function rejectionOf(
  { say }: View,
  { reason = '', text, quote, source, duplicate, evidence }: ClaimState,
): string {
  if (duplicate || !evidence) return say(duplicate ? 'claim.duplicate' : 'claim.unfound')
  const own = [quote, text, source].filter(Boolean).sort((a, b) => b.length - a.length)
  return oneLine(
    own.reduce((left, words) => left.replaceAll(words, '…'), reason),
    300,
  )
}

export function answerSections(view: View): Section[] {
  const { state, say } = view
  const { parts, disagreements, unknown, cited } = citedAnswer(view)
  const removed = state.ending?.answer?.removed
  const answer = parts.flatMap(({ heading, text }) =>
    present<Block>(heading && { type: 'heading', text: heading }, { type: 'text', text }),
  )
  if (removed) answer.push({ type: 'note', text: say('answer.removed', removed) })
  // Until there is an answer, the accepted claims are what the run has to show.
  const shown = parts.length > 0 ? cited : [...new Set([...cited, ...state.claims.filter(claim => claim.accepted)])]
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

export function rejectedClaims(view: View): Block[] {
  const { state, say } = view
  const counts = new Map<string, number>()
  for (const claim of state.claims.filter(each => each.accepted === false)) {
    const reason = rejectionOf(view, claim)
    counts.set(reason, (counts.get(reason) ?? 0) + 1)
  }
  const rows = [...counts].sort((a, b) => b[1] - a[1])
  const rest = rows.splice(MOST_REASONS)
  if (rest.length > 0) rows.push([say('more', rest.length), rest.reduce((sum, [, count]) => sum + count, 0)])
  const cells = rows.map(([reason, count]) => [reason, `${count}`])
  return headed(say('rejectedClaims'), table([say('reason'), say('count')], cells, 1))
}

// What the engine can tell of a model's prose by itself: whether its numbers, links and quotations have a source.

import type { RunState } from '../../ledger/state.ts'
import { quotes } from '../quotation.ts'
import type { Claim } from './claims.ts'

const LINK = /https?:\/\/[^\s)）。，]*[^\s)）。，.,]/g
const QUOTED = /(?<=“)[^”]{12,}(?=”)|(?<=[「『])[^」』]{6,}(?=[」』])|(?<=“)[^”]*\p{Script=Han}{6}[^”]*(?=”)/gu
const LINE_NUMBER = /(?<=[a-z]:|\bline )\d+|\d+(?= ?行)/gi

const numbersOf = (text: string): string[] =>
  text
    .normalize('NFKC')
    .replace(/(?<=\d)[,_](?=\d{3})/g, '')
    .match(/\d+(\.\d+)?/g) ?? []

/** A link or a quotation in `text` that neither the task nor these claims' sources hold. */
export function unsourcedQuote(
  state: RunState,
  text: string,
  claims: Pick<Claim, 'quote' | 'source'>[],
): string | undefined {
  const sources = [state.brief.task, ...claims.flatMap(({ quote, source }) => [quote, source])]
  const straight = text
    .split('"')
    .filter((part, index, all) => index % 2 && index < all.length - 1 && part.length >= 12)
  const copied = [...(text.match(LINK) ?? []), ...(text.match(QUOTED) ?? []), ...straight]
  // A sentence's full stop often stands inside the quotation marks.
  return copied.find(piece => !sources.some(source => quotes(source, piece.replace(/[.,。，]$/, ''))))
}

/** The same, or a number that they do not state. */
export function unsourcedFact(state: RunState, text: string, claims: Claim[]): string | undefined {
  const stated = claims.flatMap(claim => [claim.text, claim.quote, claim.source])
  const known = new Set([state.brief.task, ...stated].flatMap(numbersOf))
  const isCitedLine = (number: string): boolean => claims.some(claim => `${claim.line}` === number)
  const facts = text.replace(LINE_NUMBER, found => (isCitedLine(found) ? '' : found))
  return numbersOf(facts).find(found => !known.has(found)) ?? unsourcedQuote(state, text, claims)
}

// What the engine can tell of a model's prose by itself: whether its numbers, links and quotations have a source.

import type { RunState } from '../../ledger/state.ts'
import { quotes } from '../quotation.ts'
import { type Claim, remarksOn } from './claims.ts'

const LINK = /https?:\/\/[^\s)）。，]*[^\s)）。，.,]/g
const QUOTED = /(?<=“)[^”]{12,}(?=”)|(?<=[「『])[^」』]{6,}(?=[」』])|(?<=“)[^”]*\p{Script=Han}{6}[^”]*(?=”)/gu
const LINE_NUMBER = /(?<=[a-z]:|\bline )\d+|\d+(?= ?行)/gi

export const numbersOf = (text: string): string[] =>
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

/** The numbers that the task and these claims state. */
export const citedNumbers = (state: RunState, claims: Claim[]): string[] =>
  [state.brief.task, ...claims.flatMap(claim => [claim.text, claim.quote, claim.source, ...remarksOn(claim)])].flatMap(
    numbersOf,
  )

/** An unsourced quotation or link, or a number that is not cited and that is none of the `computed` ones, rounded. */
export function unsourcedFact(
  state: RunState,
  text: string,
  claims: Claim[],
  computed: number[] = [],
): string | undefined {
  const known = new Set(citedNumbers(state, claims))
  const isCitedLine = (number: string): boolean => claims.some(claim => `${claim.line}` === number)
  const facts = text.replace(LINE_NUMBER, found => (isCitedLine(found) ? '' : found))
  const isSourced = (number: string): boolean => known.has(number) || computed.some(value => roundsTo(value, number))
  return numbersOf(facts).find(found => !isSourced(found)) ?? unsourcedQuote(state, text, claims)
}

/** Prose gives a sign in words, so it is left out. */
export const roundsTo = (value: number, written: string): boolean =>
  Math.abs(Math.abs(value) - Number(written)) <= 0.500001 * 10 ** -(written.split('.')[1]?.length ?? 0)

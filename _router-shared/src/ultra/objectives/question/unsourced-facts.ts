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
    .match(/\d+(\.\d+)*/g) ?? []

const MULTIPLIERS = { 千: 1e3, 万: 1e4, 亿: 1e8, thousand: 1e3, million: 1e6, billion: 1e9 }
/** How far a number that ends in zeros may be from the exact one. */
const ROUND_SHARE = 0.05

/** Prose gives a sign in words, so it is left out. */
function roundsTo(value: number, written: string): boolean {
  const [whole = '', decimals = ''] = written.split('.')
  const zeros = decimals ? 0 : whole.length - whole.replace(/0+$/, '').length
  const error = Math.abs(Math.abs(value) - Number(written))
  if (zeros > 0 && error <= Math.min(10 ** zeros / 2, ROUND_SHARE * Math.abs(value))) return true
  return error <= 0.500001 * 10 ** -decimals.length
}

/** The numbers in `text` that are not `stated`, nor the start of a stated version, nor one of the `inexact`, rounded. */
export function unsourcedNumbers(text: string, stated: string[], inexact: number[] = []): string[] {
  const scales = [1, ...Object.entries(MULTIPLIERS).flatMap(([word, scale]) => (text.includes(word) ? scale : []))]
  const isStated = (number: string): boolean =>
    stated.some(each => each === number || (each.startsWith(`${number}.`) && each.split('.').length > 2))
  const isRounded = (number: string): boolean =>
    inexact.some(value => scales.some(scale => roundsTo(value / scale, number)))
  return numbersOf(text).filter(number => !isStated(number) && !isRounded(number))
}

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

/** An unsourced quotation or link, or a number that is not cited. Measured and `computed` ones may be rounded. */
export function unsourcedFact(
  state: RunState,
  text: string,
  claims: Claim[],
  computed: number[] = [],
): string | undefined {
  const isCitedLine = (number: string): boolean => claims.some(claim => `${claim.line}` === number)
  const facts = text.replace(LINE_NUMBER, found => (isCitedLine(found) ? '' : found))
  const measured = claims.flatMap(({ quote, reproduced }) => (reproduced ? [quote, ...(reproduced.medians ?? [])] : []))
  const inexact = [...computed, ...measured.flatMap(numbersOf).map(Number)]
  return unsourcedNumbers(facts, citedNumbers(state, claims), inexact)[0] ?? unsourcedQuote(state, text, claims)
}

// Whether a claim is already known. When in doubt it is not: merging two that differ would hide a contradiction.

import { quotes } from '../quotation.ts'
import type { Claim } from './claims.ts'

/** How alike two claims about one passage must be. */
const LIKENESS = 0.5
const FIGURES_AND_NEGATIONS = /\d+|\b(?:not?|never|cannot|without)\b|n['’]t\b|[不没无未非]/gi

const lettersOf = (text: string): string[] => [...text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '')]

const pairsOf = (text: string): Set<string> =>
  new Set(lettersOf(text).flatMap((letter, index, all) => (index > 0 ? all[index - 1] + letter : [])))

function likeness(a: string, b: string): number {
  const [left, right] = [pairsOf(a), pairsOf(b)]
  const shared = [...left].filter(pair => right.has(pair)).length
  return shared / Math.max(1, left.size + right.size - shared)
}

export const isSamePassage = (a: Claim, b: Claim): boolean => quotes(a.quote, b.quote) || quotes(b.quote, a.quote)

/** The same thing from a second source is corroboration, and stays. */
export function isDuplicate(a: Claim, b: Claim): boolean {
  if (a.source !== b.source) return false
  if (`${a.text.match(FIGURES_AND_NEGATIONS)}` !== `${b.text.match(FIGURES_AND_NEGATIONS)}`) return false
  return isSamePassage(a, b) ? likeness(a.text, b.text) >= LIKENESS : `${lettersOf(a.text)}` === `${lettersOf(b.text)}`
}

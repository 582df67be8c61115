// Text handed over to be translated or summarised is not the request, whatever it seems to ask.
import { MARK, MATERIAL } from './material.ts'
import { type Clause, isAction, isMaterial, type Term } from './terms.ts'

const INTRO_CLAUSES = 3
const QUOTE: Term = { key: `${MARK}quote`, concept: `${MARK}quote`, cue: MATERIAL.quote, negated: false }

const termsOf = (clauses: Clause[]): Term[] => clauses.flatMap(({ terms }) => terms)
const rewords = (clauses: Clause[]): boolean =>
  /^!(?:reword|summarise)$/.test(termsOf(clauses).find(isAction)?.concept ?? '')
const quoted = (clauses: Clause[]): Clause => ({ terms: [QUOTE, ...termsOf(clauses).filter(isMaterial)], end: '' })

/** Handles "translate this: …" and "… translate the above". */
export function withoutTextToReword(clauses: Clause[]): Clause[] {
  const textStart = 1 + clauses.slice(0, INTRO_CLAUSES).findIndex(({ end }) => end === ':' || end === '\n')
  const intro = clauses.slice(0, textStart)
  if (rewords(intro)) return [...intro, quoted(clauses.slice(textStart))]
  const last = clauses.slice(-1)
  const pointsBack = termsOf(last).some(({ concept }) => concept === 'above')
  return pointsBack && rewords(last) ? [quoted(clauses.slice(0, -1)), ...last] : clauses
}

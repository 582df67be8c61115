// Cuts a marked request into clauses of terms, each with the concept that the lexicon gives it.
import { MARK, MATERIAL } from './material.ts'

/** Concepts by the key of their phrase. The beginning of a longer phrase maps to the empty string. */
export type Lexicon = Record<string, string>

export interface Term {
  key: string
  /** How a decision cites the term. */
  cue: string
  /** Starts with `!` for an action, with `~` for one that is told of and not asked for, with `§` for material. */
  concept: string
  negated: boolean
}

export interface Clause {
  terms: Term[]
  /** The punctuation or line end that closes it. */
  end: string
}

const TOKEN = /§?[a-z][a-z0-9']*(?:\+\+|#)?|\d+(?:\.\d+)?|[\u4e00-\u9fff%]|[,;:?!。\n]|\.(?!\w)/g
const CLAUSE_END = /^[,;:?!。\n.]$/
const YEAR = /^20[0-4]\d$/
const SUFFIX = /(?<=\w{3})(?:ing|ed|es|e|(?<![su])s)$/
const INFLECTED = /\w{2}(?:ing|[^e]ed|[^su]s)$/
const DESCRIBES = /^(?:[的了过时后]|之后|以后|出来的|失败|成功)/
const NEGATION_REACH = 10
const ALREADY_REACH = 10
/** Concepts that help the model but would explain nothing to a person. */
const UNCITED = /^(?:the|a|done|my|filler|plain|)$/

export const isAction = (term: Term): boolean => term.concept.startsWith('!')
export const isMaterial = (term: Term): boolean => term.concept.startsWith(MARK)

export const tokenise = (text: string): string[] => text.toLowerCase().match(TOKEN) ?? []

/** One form for a word's inflections and its British and American spellings. */
export function stem(token: string): string {
  if (token < 'a') return /\d/.test(token) ? (YEAR.test(token) ? '2000' : '0') : token
  if (token.length < 4 || token.startsWith(MARK)) return token
  return token
    .replaceAll("'", '')
    .replace(/ie[sd]$/, 'y')
    .replace(SUFFIX, '')
    .replace(/(?<=\w{3}[iy])s$/, 'z')
    .replace(/(?<=\w\w)([glmnpt])\1$/, '$1')
}

/** The longest phrase of the lexicon at `start`, or else the token there. */
function match(stems: string[], start: number, lexicon: Lexicon): { key: string; concept: string; length: number } {
  let key = stems[start] ?? ''
  let found = { key, concept: key.startsWith(MARK) ? key : '', length: 1 }
  for (let length = 1; Object.hasOwn(lexicon, key); key += ` ${stems[start + length++]}`) {
    const concept = lexicon[key]
    if (concept) found = { key, concept, length }
  }
  return found
}

function cite(words: string[]): string {
  const [first = ''] = words
  if (first.startsWith(MARK)) return MATERIAL[first.slice(1) as keyof typeof MATERIAL]
  return `"${words.join(first < '\u4e00' ? ' ' : '')}"`
}

/** Concepts that stand before a request without being part of it. */
export const PREAMBLE = new Set(['polite', 'want', 'greeting', 'filler', 'only', 'but', `${MARK}mention`])

/** "added", "the build", "won't build", "already fixed" and 导出的 ask for nothing. */
const isToldOf = (verb: string, before: Term[], after: string): boolean =>
  INFLECTED.test(verb) ||
  DESCRIBES.test(after) ||
  /^(?:the|a|cannot)$/.test(before.at(-1)?.concept ?? '') ||
  before.slice(-ALREADY_REACH).some(({ concept }) => concept === 'already')

function inContext(concept: string, word: string, before: Term[], after: string): string {
  if (concept === 'halt') {
    const previous = before.at(-1)?.concept ?? 'filler'
    return PREAMBLE.has(previous) || previous === 'my' ? 'forbid' : 'cannot'
  }
  return concept.startsWith('!') && isToldOf(word, before, after) ? `~${concept.slice(1)}` : concept
}

export function clausesOf(request: string, lexicon: Lexicon): Clause[] {
  const tokens = tokenise(request)
  const stems = tokens.map(stem)
  const clauses: Clause[] = []
  let terms: Term[] = []
  let negatedFor = 0
  for (let at = 0; at < tokens.length; ) {
    const token = tokens[at] ?? ''
    const { key, concept: listed, length } = match(stems, at, lexicon)
    const cue = UNCITED.test(listed) ? '' : cite(tokens.slice(at, at + length))
    at += length
    if (CLAUSE_END.test(token)) {
      if (terms.length > 0) clauses.push({ terms, end: token })
      terms = []
      negatedFor = 0
      continue
    }
    const concept = inContext(listed, token, terms, tokens.slice(at, at + 3).join(''))
    if (concept === 'only' || concept === 'but') negatedFor = 0
    terms.push({ key, cue, concept, negated: negatedFor-- > 0 })
    if (concept === 'forbid') negatedFor = NEGATION_REACH
  }
  if (terms.length > 0) clauses.push({ terms, end: '' })
  return clauses
}

// What the model sees of a message: its words, their concepts, where they stand and what was pasted.
import { markMaterial } from './material.ts'
import { normalise } from './normalise.ts'
import { withoutTextToReword } from './reword.ts'
import { type Clause, clausesOf, isAction, isMaterial, type Lexicon, PREAMBLE, type Term } from './terms.ts'

export interface Feature {
  name: string
  value: number
  /** The words or material that it came from, where they can explain a decision. */
  cue?: string | undefined
}

const GRAMMAR = new Set(['', 'plain', 'filler'])
const QUESTIONS = new Set(['what', 'how', 'howso', 'why', 'where', 'which', 'whatif', 'difference'])
const OPENING_TERMS = 14

/** Concepts that point the same way, so that what is learnt of one carries over to the others. */
const THEMES = Object.entries({
  workspace: ['§mention', '§path', '§error', '§diff', '§log', 'workspace', 'our'],
  software: ['§name', '§inline', 'part', 'ui', 'chore', 'stack', 'product'],
  trouble: ['§error', 'fault', 'symptom', 'cannot', 'problem', 'why'],
  study: ['!research', '~research', 'sources', 'sector', 'world', 'trend', 'thorough'],
  contest: ['!optimise', '!maximise', '!try', 'metric', 'speed', 'utmost'],
  building: ['!make', '!add', '!setup', '!run', 'product', 'want'],
  mending: ['!fix', '!review', '!refactor', '!migrate', '!inspect', '!remove'],
  leisure: ['prose', 'life', 'maths', '§math', '!pretend'],
})
const THEME_STEPS = [1, 2, 3, 5, 8]

const hasConcept = (term: Term): boolean => !GRAMMAR.has(term.concept)
const opener = (terms: Term[]): Term | undefined => terms.find(term => !PREAMBLE.has(term.concept))

/** Distinct features, scaled so that a group's weight grows only slowly with the length of the message. */
function group(weight: number, damping: number, found: [name: string, cue?: string][]): Feature[] {
  const cues = new Map(found as [string, string | undefined][])
  const value = weight / Math.sqrt(1 + cues.size / damping)
  return Array.from(cues, ([name, cue]) => ({ name, value, cue }))
}

function wording(clauses: Clause[]): Feature[] {
  const found: [string][] = []
  for (const { terms } of clauses) {
    let previous = '^'
    for (const { key, negated } of terms) {
      if (negated) continue
      found.push([`w ${key}`], [`b ${previous} ${key}`])
      previous = key
    }
  }
  return group(1.3, 8, found)
}

function concepts(terms: Term[]): Feature[] {
  const counts = new Map<string, number>()
  const found: [string, string][] = []
  for (const { concept, cue } of new Map(terms.map(term => [term.key, term])).values()) {
    const count = (counts.get(concept) ?? 0) + 1
    counts.set(concept, count)
    found.push([`c ${concept} ${Math.min(count, 3)}`, cue])
  }
  return group(1.3, 10, found)
}

/** Concepts side by side, and the main verb with each concept near the start: "write" a poem, or a server. */
function combinations(terms: Term[], main: Term | undefined): Feature[] {
  const neighbours = terms.slice(1).map((term, i): [string] => [`n ${terms[i]?.concept} ${term.concept}`])
  const objects = terms.slice(0, OPENING_TERMS).map((term): [string] => [`o ${main?.concept} ${term.concept}`])
  return [...group(0.6, 6, neighbours), ...group(0.7, 6, objects)]
}

/** How much of each theme there is, and what is asked about it. */
function themes(terms: Term[], request: string): Feature[] {
  return THEMES.flatMap(([theme, members]) => {
    const found = terms.filter(({ concept }) => members.includes(concept))
    const count = new Set(found.map(({ key }) => key)).size
    return [
      ...THEME_STEPS.filter(step => count >= step).map(step => ({
        name: `t ${theme} ${step}`,
        value: 0.7,
        cue: found[0]?.cue,
      })),
      { name: `t ${theme} ${count > 0} ${request}`, value: count > 0 ? 0.6 : 0.25 },
    ]
  })
}

/** What opens each clause, and each verb that follows "please", "I want to" or "and". */
function openings(clauses: Clause[]): Feature[] {
  const found = clauses.flatMap(({ terms }) => {
    const first = opener(terms)
    return terms
      .filter((term, i) => term === first || (isAction(term) && PREAMBLE.has(terms[i - 1]?.concept ?? '')))
      .filter(term => hasConcept(term) && !term.negated)
      .map(({ concept, cue }): [string, string] => [`s ${concept}`, cue])
  })
  return group(1, 4, found)
}

/** Empty for a message without a word. */
export function featuresOf(text: string, lexicon: Lexicon): Feature[] {
  const clauses = withoutTextToReword(clausesOf(markMaterial(normalise(text)), lexicon))
  if (clauses.length === 0) return []
  const all = clauses.flatMap(({ terms }) => terms)
  const asserted = all.filter(term => !term.negated)
  const known = asserted.filter(hasConcept)
  const first = opener(asserted.filter(term => !isMaterial(term)))
  // In "how do I add a column" the request is the question, not the verb.
  const request = known.find(term => isAction(term) || QUESTIONS.has(term.concept))
  const action = known.find(isAction)
  const lastAction = known.findLast(isAction)
  const size = Math.min(7, Math.floor(Math.log2(all.length)))
  const asks = clauses.some(({ end }) => end === '?')
  return [
    { name: 'bias', value: 1 },
    { name: `familiar ${Math.round((4 * known.length) / all.length)}`, value: 0.5 },
    { name: `size ${size}`, value: 0.7 },
    { name: `asks ${asks} ${request?.concept}`, value: 0.5 },
    { name: `asks ${asks}`, value: 0.7, cue: asks ? 'a question mark' : undefined },
    { name: `first ${first?.concept}`, value: 1, cue: first?.cue },
    { name: `start ${first?.concept} ${first && asserted[asserted.indexOf(first) + 1]?.concept}`, value: 0.6 },
    { name: `request ${request?.concept}`, value: 1, cue: request?.cue },
    { name: `action ${action?.concept}`, value: 0.7, cue: action?.cue },
    { name: `request ${request?.concept} ${size >> 1}`, value: 0.5 },
    { name: `last ${lastAction?.concept}`, value: 0.5, cue: lastAction?.cue },
    ...group(
      0.5,
      4,
      all.filter(term => term.negated && isAction(term)).map(term => [`not ${term.concept}`]),
    ),
    ...openings(clauses),
    ...concepts(known),
    ...themes(known, `${request?.concept}`),
    ...combinations(known, request),
    ...wording(clauses),
  ]
}

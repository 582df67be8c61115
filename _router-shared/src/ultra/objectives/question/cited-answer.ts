// A question's answer with its citations, as the report, the closing message and `--json` give it.
import {
  type Block,
  badge,
  code,
  faint,
  type Inline,
  joined,
  list,
  plain,
  present,
  type Section,
  table,
} from '../../../report/document.ts'
import type { View } from '../../../report/view.ts'
import { oneLine } from '../../../text.ts'
import type { AnswerSentence, ClaimState, SourceGrade } from './claims.ts'
import { acceptedClaims, claimsOf, disagreementsOf, isFromWeb, remarksOnReruns } from './claims.ts'

const MOST_SOURCES = 1000
const NOTES_SHOWN = 5
const SCRIPT_BYTES = 32_000

interface CitedAnswer {
  unsettled: string[]
  parts: { heading: string; text: Inline[] }[]
  contrary: Inline[]
  disagreements: Inline[]
  /** Besides the unsettled questions. */
  unknown: string[]
  /** The claim behind `[n]` is at index `n - 1`. */
  cited: ClaimState[]
}

export function citedAnswer({ state, say }: View): CitedAnswer {
  const numbers = new Map<ClaimState, number>()
  const accepted = (ids: number[]): ClaimState[] =>
    ids.flatMap(id => claimsOf(state)[id - 1] ?? []).filter(claim => claim.accepted)
  const cite = (claim: ClaimState): Inline => {
    const source = numbers.get(claim) ?? numbers.size + 1
    numbers.set(claim, source)
    return { type: 'cite', source, text: `[${source}${claim.evidence === 'snippet' ? '†' : ''}]` }
  }
  const { sections = [], unsettled = [], unknown = [], contrary = [] } = state.ending?.answer ?? {}
  const gap = state.language === 'zh' ? '' : ' '
  function sentence({ text, claims, math = [], origins }: AnswerSentence): Inline {
    const remarks = present<string>(
      ...math.map(each => say('answer.computed', each)),
      // That the project is one origin need not be said after every sentence.
      origins && (origins > 1 || accepted(claims).some(isFromWeb)) && say('answer.origins', origins),
    )
    const cited = [text, gap, accepted(claims).map(cite)]
    return remarks.length > 0
      ? [cited, gap, { type: 'faint', text: say('aside', '', remarks.join(say('semicolon'))) }]
      : cited
  }
  const parts = sections
    .map(({ heading, sentences }) => ({
      heading,
      text: joined(sentences.filter(({ claims }) => accepted(claims).length > 0).map(sentence), gap),
    }))
    .filter(part => part.text.length > 0)
  // The note on a disagreement retells its claims, so it goes when any of them does.
  const standing = [...disagreementsOf(state).values()]
    .flat()
    .filter(each => accepted(each.claims).length === each.claims.length)
  const distinct = new Map(standing.map(each => [each.claims.toSorted().join(), each]))
  return {
    unsettled,
    parts,
    contrary: accepted(contrary).map(claim => [claim.text, gap, cite(claim)]),
    disagreements: [...distinct.values()].map(({ note, claims }) => [note, gap, accepted(claims).map(cite)]),
    unknown: unknown.filter(open => !unsettled.includes(open)),
    cited: [...numbers.keys()],
  }
}

/** Why questions are still open, in the researchers' own words, the latest first. */
function whatWasTried({ state }: View): string[] {
  if (!state.ending?.answer?.unsettled?.length) return []
  const notes = [...state.tasks.values()]
    .reverse()
    .flatMap(({ role, result }) =>
      role === 'researcher' && result ? [...result.limitations, ...result.negativeResults] : [],
    )
  return [...new Set(notes.map(note => oneLine(note, 240)))].slice(0, NOTES_SHOWN)
}

const gradeOf = ({ state }: View, source: string): SourceGrade | undefined =>
  state.ending?.answer?.grades?.find(grade => grade.source === source)

const nameOf = ({ source, line }: Pick<ClaimState, 'source' | 'line'>): Inline =>
  /^https?:\/\//i.test(source) && URL.canParse(source)
    ? { type: 'link', text: source, href: new URL(source).href }
    : code(line ? `${source}:${line}` : source)

function placeOf(view: View, claim: ClaimState): Inline {
  const { say } = view
  const { source, evidence, page, fetched, reproduced } = claim
  const { kind = 'primary', outdated } = gradeOf(view, source) ?? {}
  const remarks = present<string>(
    page && say('source.page', `${page}`),
    fetched && say('source.fetched', fetched),
    ...(reproduced ? remarksOnReruns(reproduced).map(view.word) : []),
  )
  const warnings = present<string>(
    evidence === 'snippet' && `† ${say('snippet')}`,
    kind !== 'primary' && say(`grade.${kind}`),
    outdated && say('grade.outdated'),
  )
  return [
    nameOf(claim),
    warnings.map(text => [' ', badge(text, 'warn')]),
    remarks.length > 0 ? [' ', faint(remarks.join(say('comma')))] : [],
  ]
}

function sourceBlocks(view: View, claims: ClaimState[], most: number): Block[] {
  const { say } = view
  const sources = claims.slice(0, most).map((claim, index) => ({
    number: index + 1,
    claim: claim.text,
    quote: oneLine(claim.quote, 600),
    place: placeOf(view, claim),
    stored: claim.stored,
  }))
  return present<Block>(
    claims.length && { type: 'note', text: say('sources.note') },
    claims.length && { type: 'sources', sources },
    claims.length > most && { type: 'note', text: say('more', claims.length - most) },
  )
}

function gradeBlocks(view: View, cited: ClaimState[]): Block[] {
  const { say } = view
  const grades = [...new Set(cited.map(claim => claim.source))].flatMap(source => gradeOf(view, source) ?? [])
  const head = (['source', 'origin', 'kind', 'date', 'design', 'conflict'] as const).map(name => say(`grade.${name}`))
  const rows = grades.map(({ source, origin, kind, date = '', outdated, design = '', conflict = '' }) => [
    nameOf({ source }),
    oneLine(origin, 80),
    say(`grade.${kind}`),
    [date, outdated ? [' ', badge(say('grade.outdated'), 'warn')] : []],
    design,
    conflict,
  ])
  return rows.length > 0 ? [{ type: 'note', text: say('grades.note') }, ...table(head, rows)] : []
}

function scriptBlocks({ say }: View, claims: ClaimState[]): Block[] {
  const files = new Set(claims.flatMap(({ evidence, source }) => (evidence === 'experiment' ? source : [])))
  const scripts = [...files].map(
    (path): Block => ({
      type: 'attachment',
      open: false,
      attachment: { title: path, path, as: 'log', maxBytes: SCRIPT_BYTES },
    }),
  )
  return files.size > 0 ? [{ type: 'note', text: say('experiments.note') }, ...scripts] : []
}

export function answerSections(view: View): Section[] {
  const { state, say } = view
  const { unsettled, parts, contrary, disagreements, unknown, cited } = citedAnswer(view)
  const removed = state.ending?.answer?.removed
  const answer = parts.flatMap(({ heading, text }) =>
    present<Block>(heading && heading !== say('answer') && { type: 'heading', text: heading }, { type: 'text', text }),
  )
  if (removed) answer.push({ type: 'note', text: say('answer.removed', removed) })
  // Until there is an answer, the accepted claims are what the run has to show.
  const shown = parts.length > 0 ? cited : [...new Set([...cited, ...acceptedClaims(state)])]
  return [
    { title: say('answer.unsettled'), blocks: list(unsettled) },
    { title: say(state.ending?.outcome === 'no-gain' ? 'answer.found' : 'answer'), blocks: answer },
    { title: say('answer.contrary'), blocks: list(contrary) },
    { title: say('disagreements'), blocks: list(disagreements) },
    { title: say('unknown'), blocks: list(unknown) },
    { title: say('answer.tried'), blocks: list(whatWasTried(view)) },
    { title: say('sources'), blocks: sourceBlocks(view, shown, Math.max(MOST_SOURCES, cited.length)) },
    { title: say('grades'), blocks: gradeBlocks(view, cited) },
    { title: say('experiments'), blocks: scriptBlocks(view, shown) },
  ]
}

export function answerParagraphs(view: View): string[] {
  const { state, say, word } = view
  const { unsettled, parts, contrary, disagreements, unknown, cited } = citedAnswer(view)
  const listed = (title: string, lines: Inline[]): string[] =>
    lines.length > 0 ? [[title + say('colon').trim(), ...lines.map(line => `- ${plain(line)}`)].join('\n')] : []
  const { noCommands } = state.terms
  const removed = state.ending?.answer?.removed
  const marks = new Map<string, string>()
  for (const [index, claim] of cited.entries()) {
    const place = plain(placeOf(view, claim))
    marks.set(place, `${marks.get(place) ?? ''}[${index + 1}]`)
  }
  return [
    ...listed(say('answer.unsettled'), unsettled),
    ...present<string>(
      unsettled.length && noCommands && say('experiments') + say('colon') + say('experiments.off', word(noCommands)),
    ),
    ...parts.map(({ heading, text }) => present<string>(heading && `**${oneLine(heading)}**`, plain(text)).join('\n')),
    ...present<string>(removed && say('answer.removed', removed)),
    ...listed(say('answer.contrary'), contrary),
    ...listed(say('disagreements'), disagreements),
    ...listed(say('unknown'), unknown),
    ...listed(say('answer.tried'), whatWasTried(view)),
    ...listed(
      say('sources'),
      [...marks].map(([place, numbers]) => `${numbers} ${place}`),
    ),
  ]
}

export function answerJson(view: View) {
  const { unsettled, parts, contrary, disagreements, unknown, cited } = citedAnswer(view)
  return {
    sections: parts.map(({ heading, text }) => ({ heading, text: plain(text) })),
    contrary: contrary.map(plain),
    disagreements: disagreements.map(plain),
    unsettled,
    unknown: [...unsettled, ...unknown],
    sources: cited.map(({ text, source, line, page, quote, evidence, stored, fetched, reproduced }, index) => ({
      number: index + 1,
      claim: text,
      source,
      line,
      page,
      quote,
      evidence,
      stored,
      fetched,
      reproduced,
      grade: gradeOf(view, source),
    })),
  }
}

// What a user publishes with a result: commit messages, and the text of a pull request.
import { oneLine } from '../text.ts'
import { BRIEF_FILE, CHECK_FILES } from '../ultra/ledger/files.ts'
import type { Verification } from '../ultra/ledger/records.ts'
import { type CandidateState, verifiedResult } from '../ultra/ledger/state.ts'
import { candidateOf } from '../ultra/objectives/change/candidates.ts'
import { partsOf } from '../ultra/objectives/change/starting-point.ts'
import { type Block, code, type Fact, present } from './document.ts'
import { markdownWriter } from './markdown.ts'
import { objectiveFacts } from './sections/terms.ts'
import { evidenceFacts, outcomeOf, testFacts } from './sections/verdict.ts'
import { concealer, factLine, type View } from './view.ts'

const WIDTH = 72
const SUMMARY_CHARACTERS = 1000

const CLOSES_ISSUE =
  /\b((?:clos|fix|resolv|implement)(?:e[sd]?|s|ing)?:? (?:issues? )?)((?:[\w./-]*#|GH-|https?:\S+\/issues\/)\d+)/gi

/** A model's words as one line, with nothing in them that git or a code host takes for an order. */
const inert = (view: View, text: string, most: number): string =>
  oneLine(
    oneLine(concealer(view)(text))
      .replace(CLOSES_ISSUE, '$1($2)')
      .replace(/\[((?:skip|no)[ -]\w+|\w+[ -]skip)\]/gi, '($1)')
      .replace(/`[^`]*`|(?<![\w/])@[\w/-]+/g, found => (found.startsWith('@') ? `\`${found}\`` : found))
      .replace(/^(?:[#\s-]|(?:fixup|squash|amend)!)+/, ''),
    most,
  )

const titleOf = (view: View, { id, title }: CandidateState): string =>
  inert(view, view.phrase(title), WIDTH) || view.say('commit.untitled', `${id}`)

/** What a change does, and what the search measured of it. */
function accountOf(view: View, { summary, score }: CandidateState): string[] {
  const { scores } = view.kind
  const effect =
    score && scores && view.say('aside', scores.text(view.state, score), factLine(view, scores.fact(view, score)))
  // A kind has a note on its scores if choosing by them flatters the winner.
  const lines = present<string>(summary, effect && view.say(scores?.note ? 'commit.estimate' : 'commit.effect', effect))
  return present<string>(...lines.map(line => inert(view, line, SUMMARY_CHARACTERS)))
}

/** A line that a model's text would begin is indented, so that it cannot pass for a trailer, a comment or a patch. */
const wrapped = (text: string): string =>
  text
    .replace(new RegExp(`(.{1,${WIDTH}}|\\S+)(?: |$)`, 'gu'), '$1\n')
    .trimEnd()
    .replace(/^(?=[\w-]+:|#|---|diff -)/gm, ' ')

/** `last` is given for the commit that completes the result. `isElsewhere`: the run measured it on other files. */
export function commitMessage(view: View, ids: number[], last?: { isElsewhere: boolean }): string {
  const { state, say } = view
  const candidates = ids.map(id => candidateOf(state, id))
  const earlier = candidates[0]?.parents ?? []
  const replaced = candidates.flatMap(each => each.replaces ?? []).map(id => titleOf(view, candidateOf(state, id)))
  const paragraphs = [
    ...partsOf(state, ids).flatMap(each => (earlier.includes(each.id) ? [] : accountOf(view, each))),
    ...replaced.map(title => say('commit.replaces', title)),
  ].map(wrapped)
  const whole = last && [
    say('commit.result', resultLine(view)),
    ...publishedFacts(view).map(fact => factLine(view, fact)),
    ...(last.isElsewhere ? [say('commit.elsewhere')] : []),
  ]
  const parts = present<string>(
    titleOf(view, candidates.at(-1) as CandidateState),
    ...paragraphs,
    whole?.map(line => wrapped(inert(view, line, SUMMARY_CHARACTERS)).trimStart()).join('\n'),
    `Router-Trio-Run: ${state.id}`,
  )
  return `${parts.join('\n\n')}\n`
}

function resultLine(view: View): string {
  const { status, headline } = outcomeOf(view, endingOf(view))
  return `${status} · ${headline}`
}

const endingOf = ({ state }: View) => (state.result as NonNullable<typeof state.result>).ending

const publishedFacts = (view: View): Fact[] => [...evidenceFacts(view, endingOf(view)), ...testFacts(view)]

/** It names no folder, endpoint or held-out check. */
export function pullRequestText(view: View): string | undefined {
  const { state, say, rich } = view
  if (!state.result) return undefined
  const { summary, audit, change } = state.result.ending
  const candidates = partsOf(state, (verifiedResult(state) as Verification).kept)
  const prose = (text?: string): Block[] =>
    text ? [{ type: 'prose', text: inert(view, text, 2 * SUMMARY_CHARACTERS) }] : []
  const changes = candidates.map(each => `- ${[`**${titleOf(view, each)}**`, ...accountOf(view, each)].join(' · ')}`)
  const checks = objectiveFacts({ ...view, state: { ...state, objective: state.result.objective } })
  const sections = [
    { title: say('pull.changes'), blocks: [{ type: 'prose', text: changes.join('\n') } as Block] },
    { title: say('checks'), blocks: [{ type: 'facts', facts: checks } as Block] },
    { title: say('audit'), blocks: prose(audit) },
    {
      title: say('pull.again'),
      blocks: [
        {
          type: 'text',
          text: rich(view.kind.howToMeasure ?? 'pull.how', code(BRIEF_FILE), code(`${CHECK_FILES}/`), state.id),
        } as Block,
      ],
    },
  ]
  const title =
    candidates.length === 1 ? titleOf(view, candidates[0] as CandidateState) : inert(view, state.brief.task, WIDTH)
  const facts: Fact[] = [[say('pull.result'), resultLine(view)], ...publishedFacts(view)]
  if (change?.dependencies.length) facts.push([say('install'), change.dependencies.join(say('semicolon'))])
  return markdownWriter(view, concealer(view)).page(
    title,
    [...prose(summary), { type: 'facts', facts }],
    sections.filter(({ blocks }) => blocks.length > 0),
  )
}

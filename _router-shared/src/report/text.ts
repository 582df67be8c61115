// What a run tells its user in a chat or on a terminal.

import { pathToFileURL } from 'node:url'
import { compact } from '../messages/numbers.ts'
import { oneLine } from '../text.ts'
import { isApplied, type RunState, tokensOf } from '../ultra/ledger/state.ts'
import { billOf } from '../ultra/workers/bill.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { code, type Fact, type Inline, joined, plain, present } from './document.ts'
import { REPORT_PAGE } from './draw.ts'
import { currentRound } from './figures.ts'
import { withMoney } from './sections/cost.ts'
import { activities, activityText, isGoing } from './sections/now.ts'
import { objectiveFacts, termsFacts, termsLine } from './sections/terms.ts'
import { inRunFolder, verdictOf } from './sections/verdict.ts'
import { bestText, concealer, factLine, openCommand, type View, type ViewOptions, viewOf } from './view.ts'

const AUDIT_CHARACTERS = 600

const bullets = (view: View, facts: Fact[]): string[] => facts.map(fact => `- ${factLine(view, fact)}`)

export const startNotice = (state: RunState, options?: ViewOptions): string =>
  openingNotice(viewOf(state, options), 'started')

export const resumeNotice = (state: RunState, options?: ViewOptions): string =>
  openingNotice(viewOf(state, options), 'resumed')

function openingNotice(view: View, how: 'started' | 'resumed'): string {
  const { state, surface, say, rich } = view
  const facts: Fact[] = [
    [say('task'), oneLine(concealer(view)(state.brief.task), 200)],
    ...termsFacts(view),
    [say('folder'), inRunFolder(view)],
  ]
  const controls = rich(
    `control.${surface}`,
    ...['stop', 'status', 'steer'].map(verb => code(`${surface === 'dsh' ? '/ultra' : 'router-trio'} ${verb}`)),
  )
  // DSH folds a notice to its first line, which must therefore say what the run may cost.
  const title = surface === 'dsh' ? termsLine(view, how) : say(how, state.id)
  return [title, ...bullets(view, facts), '', plain(controls)].join('\n')
}

export function objectiveNotice(state: RunState): string {
  const view = viewOf(state)
  return [
    view.say(state.objective ? 'objective.fixed' : 'objective.open'),
    ...bullets(view, objectiveFacts(view)),
  ].join('\n')
}

/** Where a run stands, its best result and its cost, in one line. */
export function statusLine(view: View): string {
  const { state, say } = view
  const { status, headline } = verdictOf(view)
  const tokens = withMoney(view, billOf(state), compact(tokensOf(state.usage)))
  const best = bestText(view)
  const parts = isGoing(view)
    ? present<string>(
        currentRound(state) > 0 && !state.stop && say('round.n', currentRound(state)),
        activityText(view)
          ? say('aside', say(`phase.${state.phase}`), activityText(view))
          : say(`phase.${state.phase}`),
        best && say('best.is', best),
        say('cap.tokens', tokens, compact(state.terms.caps.maxTokens)),
      )
    : present<string>(
        state.status !== 'ended' && !view.cleaned && say('line.resume', '/ultra resume'),
        headline,
        state.result && say(isApplied(state) ? 'applied' : 'notApplied'),
        say('tokens.n', tokens),
      )
  return oneLine([status, ...parts].join(' · '))
}

export interface Summary {
  status: string
  headline: string
  paragraphs: string[]
  facts: Fact[]
}

/** What came of a run or, while it goes, where it is. */
export function summaryOf(view: View): Summary {
  const { state, say } = view
  const { status, headline, facts, figures } = verdictOf(view)
  const { audit, summary } = state.ending ?? {}
  const now = isGoing(view) ? activities(view).map(([what]) => what) : []
  const steer = state.status !== 'ended' && state.steers.at(-1)
  const more = present<Fact>(
    ...(state.pause?.cause === 'review' ? objectiveFacts(view) : []),
    now.length && [say('now'), joined(now, say('semicolon'))],
    steer && [say('steer'), oneLine(steer.text, 200)],
    !isGoing(view) && audit && [say('audit'), oneLine(audit, AUDIT_CHARACTERS)],
    !view.gone && [say('report'), reportPlace(view)],
    !view.gone && view.surface === 'cli' && [say('page.again'), openCommand(view)],
  )
  const paragraphs = isGoing(view)
    ? []
    : (view.kind.paragraphs?.(view) ?? present<string>(summary && oneLine(summary, AUDIT_CHARACTERS)))
  return { status, headline, paragraphs, facts: [...facts, ...figures, ...more] }
}

/** A terminal makes a link of an address, and of no path. */
const reportPlace = (view: View): Inline =>
  view.surface === 'cli'
    ? pathToFileURL(`${runDir(view.root, view.state.id)}/${REPORT_PAGE}`).href
    : inRunFolder(view, REPORT_PAGE)

export function summaryText(view: View): string {
  const { state, say } = view
  const { status, headline, paragraphs, facts } = summaryOf(view)
  const title = oneLine(say('aside', `${status} · ${headline}`, say('run', state.id)))
  return [title, ...paragraphs, bullets(view, facts).join('\n')].join(paragraphs.length > 0 ? '\n\n' : '\n')
}

/** For a run that no process is driving. */
export const finalSummary = (state: RunState, options?: ViewOptions): string =>
  summaryText(viewOf(state, { ...options, driven: false }))

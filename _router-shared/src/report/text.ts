// What a run tells its user in a chat or on a terminal.

import { oneLine } from '../text.ts'
import type { RunState } from '../ultra/ledger/state.ts'
import { code, type Fact, plain, present } from './document.ts'
import { REPORT_PAGE } from './draw.ts'
import { objectiveFacts, termsFacts, termsLine } from './sections/terms.ts'
import { inRunFolder, verdictOf } from './sections/verdict.ts'
import { concealer, factLine, type Surface, type View, viewOf } from './view.ts'

const AUDIT_CHARACTERS = 600

const bullets = (view: View, facts: Fact[]): string[] => facts.map(fact => `- ${factLine(view, fact)}`)

export const startNotice = (state: RunState, surface: Surface = 'dsh', root = '.'): string =>
  openingNotice(viewOf(state, surface, true, root), 'started')

export const resumeNotice = (state: RunState, surface: Surface = 'dsh', root = '.'): string =>
  openingNotice(viewOf(state, surface, true, root), 'resumed')

function openingNotice(view: View, how: 'started' | 'resumed'): string {
  const { state, surface, say, rich } = view
  const facts: Fact[] = [
    [say('task'), oneLine(concealer(view)(state.brief.task), 200)],
    ...termsFacts(view),
    [say('folder'), inRunFolder(view)],
  ]
  const controls = rich(`control.${surface}`, ...['stop', 'status', 'steer TEXT'].map(verb => code(`/ultra ${verb}`)))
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

/** `driven`: a process is driving the run. Without one, a run whose log says `running` was interrupted. */
export function statusText(
  state: RunState,
  driven: boolean,
  surface: Surface = 'dsh',
  root = '.',
  cleaned = false,
): string {
  const view = { ...viewOf(state, surface, driven, root), cleaned }
  const { say } = view
  const live = [...state.tasks.values()]
    .filter(({ attempts }) => driven && attempts.length > 0 && attempts.at(-1)?.endedAt === undefined)
    .map(({ role, lead }) => (lead ? say('aside', say(`role.${role}`), oneLine(lead.title, 60)) : say(`role.${role}`)))
  const steer = state.status !== 'ended' && state.steers.at(-1)
  const more = present<Fact>(
    live.length && [say('working'), view.some(live, 8)],
    steer && [say('steer'), oneLine(steer.text, 200)],
  )
  return summary(view, [], more)
}

/** For an ended or paused run. */
export function finalSummary(state: RunState, surface: Surface = 'dsh', root = '.', cleaned = false): string {
  const view = { ...viewOf(state, surface, false, root), cleaned }
  const { say } = view
  const { audit, summary: words } = state.ending ?? {}
  const body = view.kind.paragraphs?.(view) ?? present<string>(words && oneLine(words, AUDIT_CHARACTERS))
  return summary(view, body, present<Fact>(audit && [say('audit'), oneLine(audit, AUDIT_CHARACTERS)]))
}

function summary(view: View, paragraphs: string[], more: Fact[]): string {
  const { state, say } = view
  const { status, headline, facts } = verdictOf(view)
  const title = oneLine(say('aside', `${status} · ${headline}`, say('run', state.id)))
  const list = bullets(view, [...facts, ...more, [say('report'), inRunFolder(view, REPORT_PAGE)]]).join('\n')
  return [title, ...paragraphs, list].join(paragraphs.length > 0 ? '\n\n' : '\n')
}

// What a run is doing at this moment, and how much of its caps it has used.
import { compact, duration } from '../../messages/numbers.ts'
import { oneLine } from '../../text.ts'
import type { Phase } from '../../ultra/ledger/records.ts'
import { type RunState, type TaskState, tokensOf } from '../../ultra/ledger/state.ts'
import { billOf, costOf } from '../../ultra/workers/bill.ts'
import { namesOf } from '../../ultra/workers/names.ts'
import { type Block, code, faint, type Inline, jump, present, type Section, type Tile } from '../document.ts'
import { currentRound } from '../figures.ts'
import { bestText, standingText, type View, workerAnchor } from '../view.ts'
import { moneyText } from './cost.ts'

const PHASES: Phase[] = ['survey', 'climb', 'evaluate', 'verify', 'integrate']

export const isGoing = ({ state, driven }: View): boolean => driven && state.status === 'running'

/** The log knows the time only up to its last event. A file, which says as of when it is, goes no further. */
export const presentTime = (view: View): number =>
  isGoing(view) && (view.isLive || !view.dir) ? Math.max(Date.now(), view.state.updatedAt) : view.state.updatedAt

export const activeMsOf = (view: View): number => view.state.activeMs + presentTime(view) - view.state.updatedAt

export const atWork = ({ tasks }: RunState): TaskState[] =>
  [...tasks.values()].filter(({ attempts }) => attempts.length > 0 && attempts.at(-1)?.endedAt === undefined)

/** Those whose last attempt met a failing server, and that will be tried again. */
const waiting = ({ tasks }: RunState): TaskState[] =>
  [...tasks.values()].filter(
    ({ result, attempts, failures }) =>
      !result && attempts.at(-1)?.problem && failures.endpoint + failures.outage + failures.lane > 0,
  )

/** In a few words; empty between two steps. */
export function activityText({ state, say, jobs = [] }: View): string {
  const workers = atWork(state).length
  return present<string>(
    workers && say('now.workers', workers),
    jobs.length && say('now.checks'),
    !workers && waiting(state).length && say('now.retry'),
  ).join(say('comma'))
}

/** Each thing that is running, with how long it has taken. */
export function activities(view: View): [what: Inline, detail: string][] {
  const { state, say, word, jobs = [] } = view
  const since = (at: number): string => duration(Math.round((Date.now() - at) / 1000) * 1000)
  const named = (task: TaskState): Inline => jump(namesOf(state.language, task).label, workerAnchor(task.id))
  const workers = atWork(state).flatMap(task =>
    task.attempts
      .slice(-1)
      .map(({ model, usage, startedAt }): [Inline, string] => [
        named(task),
        [model, say('tokens.n', compact(tokensOf(usage))), since(startedAt)].join(' · '),
      ]),
  )
  const checks = jobs.map(({ commands, isRemote, startedAt }): [Inline, string] => [
    [
      say('now.check'),
      say('colon'),
      view.some(
        [...new Set(commands)].map(line => code(oneLine(line, 120))),
        2,
      ),
    ],
    present<string>(isRemote && say('now.queued', commands.length), since(startedAt)).join(' · '),
  ])
  const retries = waiting(state).map((task): [Inline, string] => [
    [named(task), faint(oneLine(word(task.attempts.at(-1)?.problem), 200))],
    say('now.retry'),
  ])
  return [...workers, ...checks, ...retries]
}

export function nowSection(view: View): Section {
  const items = activities(view)
  const block: Block = items.length > 0 ? { type: 'activity', items } : { type: 'note', text: view.say('now.engine') }
  return { title: view.say('now'), blocks: [block] }
}

export function gauges(view: View): Block[] {
  const { state, say } = view
  const { maxTokens, maxCost, maxHours, maxRounds } = state.terms.caps
  const isEnded = state.status === 'ended'
  const gauge = (label: string, used: number, cap: number, show: (value: number) => string): Tile => ({
    label,
    value: show(used),
    note: say('cap.of', show(cap)),
    share: used / cap,
  })
  const bill = billOf(state)
  const cost = moneyText(view, bill)
  const seconds = Math.round(activeMsOf(view) / 1000)
  const tiles = present<Tile>(
    !isEnded && { label: say('best'), value: bestText(view) ?? '–', note: standingText(view) ?? say('best.none') },
    cost && {
      label: say('cost'),
      value: cost,
      note: maxCost ? say('cap.of', moneyText(view, [{ cost: maxCost }]) ?? '') : '',
      share: maxCost && (costOf(bill)?.amount ?? 0) / maxCost,
    },
    gauge(say(state.usage.estimated ? 'tokens.estimated' : 'tokens'), tokensOf(state.usage), maxTokens, compact),
    gauge(say('time'), seconds * 1000, maxHours * 3_600_000, duration),
    gauge(say('rounds'), currentRound(state), maxRounds, String),
  )
  const steps = PHASES.map(phase => say(`phase.${phase}`))
  return present<Block>(!isEnded && { type: 'steps', steps, at: PHASES.indexOf(state.phase) }, { type: 'tiles', tiles })
}

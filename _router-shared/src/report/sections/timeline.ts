// The task graph on a timeline.

import { compact, duration } from '../../messages/numbers.ts'
import { oneLine } from '../../text.ts'
import { tokensOf } from '../../ultra/ledger/state.ts'
import { type Bar, type Block, present } from '../document.ts'
import { attemptsOf } from '../figures.ts'
import type { View } from '../view.ts'
import { presentTime } from './now.ts'

const MOST_BARS = 400
/** The bars of those at work grow in steps, so that the chart is not drawn again for each event. */
export const BAR_STEP_MS = 15_000

export function timelineBlocks(view: View): Block[] {
  const { state, say } = view
  const all = attemptsOf(state).sort((a, b) => a.attempt.startedAt - b.attempt.startedAt)
  if (all.length === 0) return []
  const now = view.isLive ? Math.floor(presentTime(view) / BAR_STEP_MS) * BAR_STEP_MS : state.updatedAt
  const bars: Bar[] = []
  const lastBar = new Map<string, Bar>()
  const edges: [Bar, Bar][] = []
  const rowsFreeAt = new Map<string, number[]>()
  let [origin, reached] = [state.startedAt, state.startedAt]
  for (const [index, { task, attempt }] of all.entries()) {
    const { startedAt, problem, usage } = attempt
    const endedAt = attempt.endedAt ?? Math.max(startedAt, now)
    // A gap longer than the whole run is a pause, which would squeeze everything else into a corner.
    if (startedAt - reached > state.activeMs) origin += startedAt - reached
    reached = Math.max(reached, endedAt)
    if (index < all.length - MOST_BARS) continue
    const freeAt = rowsFreeAt.get(task.role) ?? []
    const free = freeAt.findIndex(at => at <= startedAt)
    const row = free < 0 ? freeAt.length : free
    freeAt[row] = endedAt
    rowsFreeAt.set(task.role, freeAt)
    const tip = present<string>(
      task.id,
      task.lead && view.phrase(task.lead.title),
      duration(endedAt - startedAt),
      attempt.endedAt && compact(tokensOf(usage)),
      view.word(problem),
    )
    const bar: Bar = {
      row: `${say(`role.${task.role}`)}${row > 0 ? ` ${row + 1}` : ''}`,
      role: task.role,
      from: startedAt - origin,
      to: endedAt - origin,
      failed: problem !== undefined,
      tip: oneLine(tip.join(' · '), 160),
    }
    if (!lastBar.has(task.id))
      for (const before of task.after.flatMap(id => lastBar.get(id) ?? [])) edges.push([before, bar])
    lastBar.set(task.id, bar)
    bars.push(bar)
  }
  const chart = {
    type: 'timeline',
    label: say('timeline'),
    bars,
    edges,
    names: { failed: say('timeline.failed') },
  } as const
  const cut = all.length > bars.length ? ` ${say('timeline.cut', bars.length, all.length)}` : ''
  return [{ type: 'chart', chart, caption: say('timeline.note') + cut }]
}

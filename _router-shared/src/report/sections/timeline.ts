// The task graph on a timeline.

import { compact, duration } from '../../messages/numbers.ts'
import { oneLine } from '../../text.ts'
import { type TaskState, tokensOf } from '../../ultra/ledger/state.ts'
import { attemptCost } from '../../ultra/workers/bill.ts'
import { type Bar, type Block, code, faint, present, type Section, table } from '../document.ts'
import { attemptsOf } from '../figures.ts'
import type { View } from '../view.ts'
import { withMoney } from './cost.ts'

const MOST_BARS = 400
const MOST_ROWS = 100

function taskStatus({ say, driven }: View, { result, attempts }: TaskState): string {
  const last = attempts.at(-1)
  const status = result?.status ?? last?.status
  if (status) return say(`task.${status}`)
  if (!last) return say('task.waiting')
  return say(last.endedAt === undefined && driven ? 'task.live' : 'task.cut')
}

export function timelineSection(view: View): Section {
  const { state, say } = view
  const title = say('timeline')
  const all = attemptsOf(state).sort((a, b) => a.attempt.startedAt - b.attempt.startedAt)
  if (all.length === 0) return { title, blocks: [] }
  const bars: Bar[] = []
  const lastBar = new Map<string, Bar>()
  const edges: [Bar, Bar][] = []
  const rowsFreeAt = new Map<string, number[]>()
  let [origin, reached] = [state.startedAt, state.startedAt]
  for (const [index, { task, attempt }] of all.entries()) {
    const { startedAt, endedAt = state.updatedAt, problem, usage } = attempt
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
      task.lead?.title,
      duration(endedAt - startedAt),
      compact(tokensOf(usage)),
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
  const chart = { type: 'timeline', label: title, bars, edges, names: { failed: say('timeline.failed') } } as const
  const cut = all.length > bars.length ? ` ${say('timeline.cut', bars.length, all.length)}` : ''
  return {
    title,
    blocks: [
      { type: 'chart', chart, caption: say('timeline.note') + cut },
      { type: 'fold', title: say('timeline.tasks'), blocks: taskTable(view) },
    ],
  }
}

function taskTable(view: View): Block[] {
  const { state, say } = view
  const rows = [...state.tasks.values()].slice(-MOST_ROWS).map(task => {
    const { id, reason, lead, attempts } = task
    const problem = attempts.findLast(attempt => attempt.problem)?.problem
    const costs = attempts.map(attempt => ({ cost: attemptCost(state, attempt) }))
    const ms = attempts.reduce((sum, { startedAt, endedAt = state.updatedAt }) => sum + endedAt - startedAt, 0)
    return [
      [say(`role.${task.role}`), ' ', code(id)],
      oneLine(lead?.title ?? view.word(reason), 200),
      [taskStatus(view, task), faint(oneLine(view.word(problem), 200))],
      duration(ms),
      withMoney(view, costs, compact(attempts.reduce((sum, attempt) => sum + tokensOf(attempt.usage), 0))),
    ]
  })
  return present<Block>(
    ...table([say('task'), say('reason'), say('status'), say('time'), say('tokens')], rows, 3),
    state.tasks.size > rows.length && { type: 'note', text: say('timeline.cut', rows.length, state.tasks.size) },
  )
}

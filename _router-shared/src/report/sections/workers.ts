// Every worker, the latest first: why it was started, what it cost and, on the live page, its transcript.
import { compact, duration } from '../../messages/numbers.ts'
import { oneLine } from '../../text.ts'
import { type TaskState, tokensOf } from '../../ultra/ledger/state.ts'
import { attemptCost } from '../../ultra/workers/bill.ts'
import { namesOf } from '../../ultra/workers/names.ts'
import {
  type Badge,
  type Block,
  badge,
  code,
  type Entry,
  entryList,
  type Fact,
  present,
  type Section,
} from '../document.ts'
import { transcriptFile } from '../transcripts.ts'
import { openCommand, type View, workerAnchor } from '../view.ts'
import { withMoney } from './cost.ts'
import { timelineBlocks } from './timeline.ts'

const UNFOLDED = 12
const MOST_IN_FILE = 100
const TRANSCRIPT_BYTES = 5_000_000

export function workersSection(view: View): Section {
  const { state, say, rich, isLive } = view
  const title = say('workers')
  const chart = timelineBlocks(view)
  if (chart.length === 0) return { title, blocks: [] }
  const all = [...state.tasks.values()].reverse()
  const shown = isLive ? all : all.slice(0, MOST_IN_FILE)
  return {
    title,
    blocks: present<Block>(
      ...chart,
      ...entryList({
        head: ['#', say('worker'), say('round'), say('cost'), say('status'), say('reason')],
        items: shown,
        entryOf: (task, index) => entryOf(view, task, all.length - index),
        unfolded: UNFOLDED,
        rest: { title: say('workers.earlier', shown.length - UNFOLDED), anchor: 'more-workers' },
      }),
      all.length > shown.length && { type: 'note', text: say('timeline.cut', shown.length, all.length) },
      !isLive && { type: 'note', text: rich('page.transcripts', openCommand(view)) },
    ),
  }
}

function statusBadge({ state, say, driven }: View, { result, attempts }: TaskState): Badge {
  const last = attempts.at(-1)
  const status = result?.status ?? last?.status
  if (status)
    return badge(say(`task.${status}`), status === 'completed' ? 'good' : status === 'partial' ? 'warn' : 'bad')
  if (!last) return badge(say(state.status === 'ended' ? 'task.skipped' : 'task.waiting'), 'plain')
  return last.endedAt === undefined && driven ? badge(say('task.live'), 'live') : badge(say('task.cut'), 'plain')
}

function entryOf(view: View, task: TaskState, number: number): Entry {
  const { state, word } = view
  const status = statusBadge(view, task)
  return {
    anchor: workerAnchor(task.id),
    cells: [
      `${number}`,
      namesOf(state.language, task).label,
      `${task.round || ''}`,
      view.say('tokens.n', compact(tokensIn(task))),
      status,
    ],
    reason: oneLine(word(problemOf(task) ?? task.reason), 200),
    isGrowing: status.tone === 'live',
    blocks: () => blocksOf(view, task),
  }
}

const tokensIn = ({ attempts }: TaskState): number => attempts.reduce((sum, { usage }) => sum + tokensOf(usage), 0)

const problemOf = ({ attempts }: TaskState) => attempts.findLast(attempt => attempt.problem)?.problem

function blocksOf(view: View, task: TaskState): Block[] {
  const { state, say, word } = view
  const { id, reason, attempts } = task
  const problem = problemOf(task)
  const costs = attempts.map(attempt => ({ cost: attemptCost(state, attempt) }))
  const ms = attempts.reduce((sum, { startedAt, endedAt = state.updatedAt }) => sum + endedAt - startedAt, 0)
  const models = [...new Set(attempts.map(({ lane, model }) => `${lane} · ${model}`))]
  const facts = present<Fact>(
    [say('task'), [code(id), ' ', word(reason)]],
    models.length && [say('model'), models.join(say('comma'))],
    models.length && [
      say('cost'),
      [say('tokens.n', withMoney(view, costs, compact(tokensIn(task)))), say('comma'), duration(ms)],
    ],
    problem && [
      say(attempts.at(-1)?.problem ? 'transcript.error' : 'transcript.earlierError'),
      oneLine(word(problem), 600),
    ],
  )
  const attachment = { title: id, path: transcriptFile(id), as: 'transcript', maxBytes: TRANSCRIPT_BYTES } as const
  return present<Block>({ type: 'facts', facts }, view.isLive && { type: 'attachment', attachment, open: true })
}

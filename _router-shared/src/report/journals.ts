// LEADERBOARD.ndjson and FORUM.md: one line for each event of note, only ever appended to.
import { appendFileSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import type { Logged } from '../ultra/ledger/events.ts'
import { wholeLines } from '../ultra/ledger/log.ts'
import type { RunState } from '../ultra/ledger/state.ts'
import type { PlannerMemory } from '../ultra/objectives/change/history.ts'
import { scoreText } from '../ultra/objectives/kind.ts'
import { type Inline, present } from './document.ts'
import { isCombination } from './figures.ts'
import { markdownWriter } from './markdown.ts'
import { concealer, idsText, type View, viewOf } from './view.ts'

interface Journal {
  file: string
  /** Finds the number of the event behind each line. */
  seq: RegExp
  lineFor(event: Logged, state: RunState): string | undefined
}

const JOURNALS: Journal[] = [
  { file: 'LEADERBOARD.ndjson', seq: /^\ufeff?\{"seq":(\d+)/gm, lineFor: leaderboardRow },
  { file: 'FORUM.md', seq: / <!-- (\d+) -->\r?$/gm, lineFor: forumLine },
]

/** Cuts off torn lines. The returned function appends an event's lines, unless they are there already. */
export function openJournals(dir: string): (event: Logged, state: RunState) => void {
  const opened = JOURNALS.map(({ file, seq, lineFor }) => {
    const path = join(dir, file)
    const whole = wholeLines(path)
    appendFileSync(path, '')
    truncateSync(path, whole.length)
    return { path, lineFor, written: Number([...whole.toString().matchAll(seq)].at(-1)?.[1] ?? -1) }
  })
  return (event, state) => {
    for (const journal of opened) {
      const line = event.seq > journal.written && journal.lineFor(event, state)
      if (!line) continue
      appendFileSync(journal.path, `${line}\n`)
      journal.written = event.seq
    }
  }
}

function leaderboardRow(event: Logged, state: RunState): string | undefined {
  if (event.type !== 'orchestrator.artifact.accepted' && event.type !== 'orchestrator.artifact.rejected')
    return undefined
  const view = viewOf(state)
  const conceal = concealer(view)
  const accepted = event.type === 'orchestrator.artifact.accepted'
  const row = { seq: event.seq, at: event.at, accepted }
  if (!('candidate' in event)) return JSON.stringify({ ...row, ...view.kind.leaderboardRow?.(view, event) })
  const { candidate, fate, reason, score, falseClaim } = event
  const { round, task, title = '', added, removed } = state.candidates[candidate - 1] ?? {}
  const told = {
    title: conceal(title),
    fate,
    reason: conceal(view.word(reason)),
    score,
    falseClaim: falseClaim && conceal(view.word(falseClaim)),
  }
  return JSON.stringify({ ...row, candidate, round, task, ...told, added, removed })
}

function forumLine(event: Logged, state: RunState): string | undefined {
  if (event.type === 'task.spent') return undefined
  const view = viewOf(state)
  const post = forumPost(event, view)
  return post && `- ${markdownWriter(view, concealer(view)).line(post)} <!-- ${event.seq} -->`
}

function forumPost(event: Logged, { state, say, word }: View): Inline | undefined {
  const post = (round: number, subject: string, label: string, text: string): Inline =>
    `${say('round.n', round)} · ${subject} · ${label}${text && say('colon')}${text}`
  switch (event.type) {
    case 'steer.added':
      return [say('steer'), say('colon'), event.text]
    case 'candidate.frozen': {
      const { id, round, title } = event.candidate
      return event.lesson ? post(round, `#${id} ${title}`, say('lesson'), event.lesson) : undefined
    }
    case 'orchestrator.task.completed':
    case 'orchestrator.task.failed': {
      const task = state.tasks.get(event.task)
      const account = task?.role === 'planner' && (event.result?.output as PlannerMemory | undefined)?.account
      if (account) return `${say('round.n', task.round)} · ${say('role.planner')}${say('colon')}${account}`
      const tried = event.result?.negativeResults.join(say('semicolon'))
      if (task?.role !== 'researcher' || !tried) return undefined
      return post(task.round, task.lead?.title ?? task.id, say('negative'), tried)
    }
    case 'orchestrator.artifact.accepted':
    case 'orchestrator.artifact.rejected': {
      if (!('candidate' in event)) return undefined
      const { round = 0, title } = state.candidates[event.candidate - 1] ?? {}
      const fate = present<string>(say(`fate.${event.fate}`), scoreText(state, event.score)).join(' ')
      return post(round, `#${event.candidate} ${title}`, fate, word(event.reason))
    }
    case 'orchestrator.gate.failed':
      if (!isCombination(state, event.candidates)) return undefined
      return [idsText(event.candidates), ' · ', say('fate.guard'), say('colon'), word(event.reason)]
    default:
      return undefined
  }
}

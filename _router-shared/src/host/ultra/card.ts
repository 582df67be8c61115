// A run's progress card: the one that DSH draws for its own workflows.
import { randomUUID } from 'node:crypto'
import type { Agent, Session } from '../dsh/context.ts'
import { history } from '../dsh/history.ts'

type CardOutcome = 'completed' | 'failed' | 'cancelled'

export interface Card {
  /** Adds a row, which opens the child's conversation while it runs. The returned function ends the row. */
  add(row: { label: string; phase: string; childId: string }): (outcome: CardOutcome) => void
  /** Rows that are still open end as cancelled. Later calls do nothing. */
  close(outcome: CardOutcome): void
}

const OURS = 'router-trio-'
/** The cards that this process opened in each session. */
const opened = new WeakMap<Session, string[]>()

/** Cards that a crashed host left open, or that a fork copied, would show as running for ever. */
export function closeAbandonedCards(session: Session): void {
  const abandoned = new Map<string, Set<number>>()
  for (const { type, data } of history(session)) {
    if (!type.startsWith('tool-workflow/')) continue
    const { runId, seq } = data as { runId: string; seq: number }
    if (!runId.startsWith(OURS) || opened.get(session)?.includes(runId)) continue
    if (type.endsWith('run-start')) abandoned.set(runId, new Set())
    if (type.endsWith('agent-start')) abandoned.get(runId)?.add(seq)
    if (type.endsWith('agent-end')) abandoned.get(runId)?.delete(seq)
    if (type.endsWith('run-end')) abandoned.delete(runId)
  }
  for (const [runId, rows] of abandoned) {
    for (const seq of rows) session.append('tool-workflow/agent-end', { runId, seq, outcome: 'cancelled' })
    session.append('tool-workflow/run-end', { runId, stopReason: 'cancelled' })
  }
}

/**
 * The card appears with its first row. DSH marks a card as interrupted once the turn that drew it ends, so during a
 * turn it waits for that end too.
 */
export function openCard(agent: Agent, title: string): Card {
  const runId = `${OURS}${randomUUID()}`
  opened.set(agent.session, [...(opened.get(agent.session) ?? []), runId])
  const waiting: [type: string, data: object][] = []
  const open = new Set<number>()
  let rows = 0
  let drawn = false
  let closed = false

  function draw(): void {
    drawn = true
    for (const [type, data] of waiting.splice(0)) agent.session.append(`tool-workflow/${type}`, { runId, ...data })
  }
  // DSH refuses a log in which a row or a card ends twice, or a row outlasts its card.
  function record(type: string, data: object): void {
    if (!closed) waiting.push([type, data])
    if (drawn) draw()
  }
  function endRow(seq: number, outcome: CardOutcome): void {
    if (open.delete(seq)) record('agent-end', { seq, outcome })
  }

  function begin(): void {
    record('run-start', { name: title })
    // A session that ends first has no use for the card.
    agent
      .whenIdle()
      .then(draw)
      .catch(() => {})
  }

  closeAbandonedCards(agent.session)
  return {
    add(row) {
      if (rows === 0) begin()
      const seq = ++rows
      open.add(seq)
      record('agent-start', { seq, ...row })
      return outcome => endRow(seq, outcome)
    },
    close(outcome) {
      for (const seq of open) endRow(seq, 'cancelled')
      if (rows > 0) record('run-end', { stopReason: outcome === 'failed' ? 'error' : outcome })
      closed = true
      draw()
    },
  }
}

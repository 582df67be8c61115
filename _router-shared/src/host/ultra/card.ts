// A run's progress card: the one that DSH draws for its own workflows.
import { randomUUID } from 'node:crypto'
import type { Agent } from '../dsh/context.ts'

export type CardOutcome = 'completed' | 'failed' | 'cancelled'

export interface Card {
  /** Adds a row, which opens the child's conversation. The returned function ends the row. */
  add(row: { label: string; phase: string; childId: string }): (outcome: CardOutcome) => void
  /** Rows that are still open end as cancelled. Later calls do nothing. */
  close(outcome: CardOutcome): void
}

export function openCard(agent: Agent, title: string): Card {
  const runId = randomUUID()
  const open = new Set<number>()
  let rows = 0
  let closed = false

  // DSH refuses a log in which a row or a card ends twice, or a row outlasts its card.
  function record(type: string, data: object): void {
    if (!closed) agent.session.append(`tool-workflow/${type}`, { runId, ...data })
  }
  function endRow(seq: number, outcome: CardOutcome): void {
    if (open.delete(seq)) record('agent-end', { seq, outcome })
  }

  record('run-start', { name: title || 'Router Ultra' })
  return {
    add(row) {
      const seq = ++rows
      open.add(seq)
      record('agent-start', { seq, ...row })
      return outcome => endRow(seq, outcome)
    },
    close(outcome) {
      for (const seq of open) endRow(seq, 'cancelled')
      record('run-end', { stopReason: outcome === 'failed' ? 'error' : outcome })
      closed = true
    },
  }
}

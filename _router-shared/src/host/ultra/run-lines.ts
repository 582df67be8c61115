// The lines that a session's chat has for its runs. They are also its record of which runs are its own.
import { randomUUID } from 'node:crypto'
import type { Agent, Session } from '../dsh/context.ts'
import { noticesIn, replaceNotice, showNotice } from '../dsh/user.ts'

const NAME = /^router-trio-line:(.+):/

export interface RunLine {
  id: string
  text: string
}

/** The latest line of each run, by the run's id. The latest run comes last. */
export function runLines(session: Session): Map<string, RunLine> {
  const lines = new Map<string, RunLine>()
  for (const [id, text] of noticesIn(session)) {
    const run = NAME.exec(id)?.[1]
    if (!run) continue
    lines.delete(run)
    lines.set(run, { id, text })
  }
  return lines
}

export function addRunLine(agent: Agent, run: string, text: string): RunLine {
  const id = `router-trio-line:${run}:${randomUUID()}`
  showNotice(agent, text, id)
  return { id, text }
}

/** Whether that changed it. */
export function setRunLine(agent: Agent, line: RunLine, text: string): boolean {
  if (line.text.trimEnd() === text) return false
  line.text = text
  replaceNotice(agent, line.id, text)
  return true
}

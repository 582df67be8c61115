// Telling and asking the user, without a model request.
import { randomUUID } from 'node:crypto'
import type { Agent, Context } from './context.ts'

const ROW_CHARACTERS = 45

/** The web UI cuts a command's answer off at one row, and lets the user unfold only one that has a line break. */
export const unfoldable = (text: string): string =>
  text.length > ROW_CHARACTERS && !text.includes('\n') ? `${text}\n` : text

/** Shows `text` in the conversation the way that an answer to `/ultra` is shown. The model never sees it. */
export function showNotice({ session }: Agent, text: string, kind: 'success' | 'error' = 'success'): void {
  const commandId = `router-trio-${randomUUID()}`
  session.append('command/run', { commandId, name: 'ultra', source: { kind: 'user' } })
  session.append('command/done', { commandId, kind, text: unfoldable(text) })
}

export interface Question {
  question: string
  /** Markdown, shown under the question. */
  detail?: string
  options: string[]
}

interface Questions {
  ask(request: {
    agent: Agent
    signal: AbortSignal
    questions: (Omit<Question, 'options'> & { id: string; options: { label: string }[] })[]
  }): Promise<{ answers: { selected: string[]; custom?: string }[] }>
}

export type UserAnswer =
  /** One of the options, or what the user typed. */
  | { kind: 'answered'; text: string }
  | { kind: 'dismissed' }
  /** Nobody is there to ask, as in a headless run. */
  | { kind: 'unavailable' }

/** Rejects when `signal` aborts. */
export async function askUser(ctx: Context, agent: Agent, asked: Question, signal: AbortSignal): Promise<UserAnswer> {
  const service = ctx.get('userQuestions') as Questions | undefined
  if (!service) return { kind: 'unavailable' }
  const questions = [{ ...asked, id: 'router-trio', options: asked.options.map(label => ({ label })) }]
  try {
    const [answer] = (await service.ask({ agent, signal, questions })).answers
    const text = answer?.custom?.trim() || answer?.selected[0]
    return text ? { kind: 'answered', text } : { kind: 'dismissed' }
  } catch (error) {
    signal.throwIfAborted()
    const { code } = error as { code?: string }
    if (code === 'ASK_CANCELLED') return { kind: 'dismissed' }
    if (code === 'NO_PROVIDER' || code === 'DELEGATED_CALLER') return { kind: 'unavailable' }
    throw error
  }
}

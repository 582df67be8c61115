// Telling and asking the user, without a model request.
import { randomUUID } from 'node:crypto'
import type { Agent, Context, Session } from './context.ts'
import { history } from './history.ts'

/** In bytes, since a Chinese character is wider. */
const ROW_BYTES = 45

/** The web UI cuts a command's answer off at one row, and lets the user unfold only one that has a line break. */
export const unfoldable = (text: string): string =>
  Buffer.byteLength(text) > ROW_BYTES && !text.includes('\n') ? `${text}\n` : text

/** Shows `text` in the conversation the way that an answer to `/ultra` is shown. The model never sees it. */
export function showNotice(agent: Agent, text: string, id = `router-trio-${randomUUID()}`): void {
  agent.session.append('command/run', { commandId: id, name: 'ultra', source: { kind: 'user' } })
  replaceNotice(agent, id, text)
}

/** The UI draws the latest result of a command in the place of the first. */
export const replaceNotice = ({ session }: Agent, id: string, text: string): void =>
  void session.append('command/done', { commandId: id, kind: 'success', text: unfoldable(text) })

/** The present text of each notice and each command's answer, by id, in the order in which they appeared. */
export function noticesIn(session: Session): Map<string, string> {
  const results = history(session).filter(({ type }) => type === 'command/done')
  return new Map(
    results
      .map(({ data }) => data as { commandId: string; text?: string })
      .map(({ commandId, text = '' }) => [commandId, text]),
  )
}

/** The language that the user chose in DSH's settings. Without one the UI follows the browser, and so the machine. */
export function uiLocale(ctx: Context): string {
  const settings = ctx.get('settings') as { get?(name: string): { preference?: string } | undefined } | undefined
  return settings?.get?.('locale')?.preference ?? new Intl.DateTimeFormat().resolvedOptions().locale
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

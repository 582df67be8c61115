// The one message that a worker gets: its task spec and its inputs.
import { fenced } from '../../literal.ts'
import { concealing } from '../conceal.ts'
import type { RunState, TaskState } from '../ledger/state.ts'
import type { Duty } from './roles.ts'

/** Headings and their text. Empty ones are left out. */
export type Inputs = Record<string, string | undefined>

const STEERS_SHOWN = 8

/** Keeps both ends of a long text. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text
  const half = Math.floor(most / 2)
  return `${text.slice(0, half)}\n[… ${text.length - 2 * half} characters left out …]\n${text.slice(-half)}`.toWellFormed()
}

/** One short line, for lists of what others wrote. */
export function line(text: string, most: number): string {
  const flat = text.replace(/\s+/g, ' ').trim()
  return flat.length <= most ? flat : `${flat.slice(0, most - 1).toWellFormed()}…`
}

export const bullets = (items: string[]): string => items.map(item => `- ${item}`).join('\n')

/** What these workers said they did not do or could not confirm. */
export const limitationsOf = ({ tasks }: RunState, ids: string[]): string[] =>
  ids.flatMap(id => tasks.get(id)?.result?.limitations.slice(0, 4) ?? []).map(each => line(each, 300))

export function briefing(state: RunState, task: TaskState, duty: Duty, inputs: Inputs): string {
  const { maxToolCalls, workerMinutes } = state.terms.caps
  const calls = duty.tools.length > 0 ? `at most ${maxToolCalls} tool calls, and far fewer if you can; ` : ''
  const conceal = concealing(state.brief)
  const sections: Inputs = {
    "The user's task": fenced(conceal(state.brief.task)),
    'Later words from the user, which outrank the task': bullets(
      state.steers.slice(-STEERS_SHOWN).map(steer => conceal(steer.text)),
    ),
    ...inputs,
    'Your assignment': bullets([
      `Objective: ${duty.objective}`,
      `Why you: ${task.reason}`,
      `Forbidden: ${duty.forbidden}`,
      `Budget: ${calls}${workerMinutes} minutes.`,
      `Call submit_result when: ${duty.stop}`,
      ...(state.language === 'zh'
        ? ['Write the prose in your result in Chinese; keep quotations and code as they are.']
        : []),
    ]),
  }
  return Object.entries(sections)
    .filter(([, text]) => text)
    .map(([heading, text]) => `## ${heading}\n${text}`)
    .join('\n\n')
}

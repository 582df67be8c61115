// The one message that a worker gets: its task spec and its inputs.
import { inEnglish } from '../../messages/reason.ts'
import { bullets, fenced, oneLine } from '../../text.ts'
import { concealing } from '../integrity/held-out.ts'
import type { Approach } from '../ledger/records.ts'
import type { RunObjective, RunRequest, RunTasks, TaskState } from '../ledger/state.ts'
import type { Duty } from './roles.ts'

/** Headings and their text. Empty ones are left out. */
export type Inputs = Record<string, string | undefined>

const STEERS_SHOWN = 8

/** What these workers said they did not do or could not confirm. */
export const limitationsOf = ({ tasks }: RunTasks, ids: string[]): string[] =>
  ids.flatMap(id => tasks.get(id)?.result?.limitations.slice(0, 4) ?? []).map(each => oneLine(each, 300))

export function briefing(state: RunRequest, task: TaskState, duty: Duty, inputs: Inputs): string {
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
      `Why you: ${inEnglish(task.reason)}`,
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

const NOTES_BYTES = 1600

/** One line. Bytes and not characters, so that a brief in Chinese costs about the same. */
export function shorten(text: string, bytes: number): string {
  const flat = oneLine(text, bytes)
  return oneLine(flat, Math.floor(bytes * (flat.length / Math.max(1, Buffer.byteLength(flat)))))
}

export function surveyNotes({ survey }: RunObjective): string | undefined {
  return survey?.notes.map(({ text }) => shorten(text, NOTES_BYTES / survey.notes.length)).join('\n')
}

export const approachText = (lead?: Approach): string =>
  `${shorten(lead?.title ?? '', 200)}: ${shorten(lead?.detail ?? '', 450)}`

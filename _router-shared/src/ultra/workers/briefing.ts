// The one message that a worker gets: its task spec and its inputs.
import { digits } from '../../messages/numbers.ts'
import { inEnglish } from '../../messages/reason.ts'
import { bullets, fenced, oneLine } from '../../text.ts'
import { concealing } from '../integrity/held-out.ts'
import type { Approach } from '../ledger/records.ts'
import type { RunObjective, RunRequest, RunTasks, TaskState } from '../ledger/state.ts'
import type { Duty } from './roles.ts'
import { workerCapsOf } from './user-roles.ts'

/** Headings and their text. Empty ones are left out. */
export type Inputs = Record<string, string | undefined>

const STEERS_SHOWN = 8
const RESUMED =
  'The user was told what they needed and has resumed the run, so the obstacle is probably gone. Try for yourself.'

/** What these workers said they did not do or could not confirm, unless it was an obstacle that the user has dealt with. */
export const limitationsOf = ({ tasks }: RunTasks, ids: string[]): string[] =>
  ids
    .filter(id => !tasks.get(id)?.wasPutToUser)
    .flatMap(id => tasks.get(id)?.result?.limitations.slice(0, 4) ?? [])
    .map(each => wholeSentences(each, 500))

export function briefing(
  state: RunRequest & RunTasks,
  task: TaskState,
  duty: Duty,
  inputs: Inputs,
  minutes: number,
): string {
  const { maxToolCalls } = workerCapsOf(state, task.role)
  const first = task.role === 'librarian' && state.terms.roles?.settings.widths?.first
  const calls = duty.tools.length > 0 ? `at most ${maxToolCalls} tool calls; ` : ''
  const conceal = concealing(state.brief)
  const sections: Inputs = {
    "The user's task": fenced(conceal(state.brief.task)),
    'Later words from the user, which outrank the task': bullets(
      state.steers.slice(-STEERS_SHOWN).map(steer => conceal(steer.text)),
    ),
    'Since workers were blocked': [...state.tasks.values()].some(each => each.wasPutToUser) ? RESUMED : '',
    ...inputs,
    'Your assignment': bullets([
      `Objective: ${duty.objective}`,
      `Why you: ${inEnglish(task.reason)}`,
      `Forbidden: ${duty.forbidden}`,
      `Budget: ${calls}${digits(minutes, 2)} minutes.`,
      ...(first ? [`If you give leads, give ${first}: the user has set the width of the first round.`] : []),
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

const NOTES_BYTES = 4000
const LEAD_BYTES = 3000

/** One line, cut between sentences if it must be. Bytes and not characters, so that Chinese costs about the same. */
export function wholeSentences(text: string, bytes: number): string {
  const flat = oneLine(text)
  if (Buffer.byteLength(flat) <= bytes) return flat
  const fitting = oneLine(flat, Math.floor(bytes * (flat.length / Buffer.byteLength(flat))))
  return fitting.replace(/^(.*(?:[.!?;](?= )|[。！？；])).*$/, '$1 …')
}

export const surveyNotes = ({ survey }: RunObjective): string | undefined =>
  survey?.notes.map(({ text }) => wholeSentences(text, NOTES_BYTES / survey.notes.length)).join('\n')

export const approachText = (lead?: Approach): string =>
  `${oneLine(lead?.title ?? '', 200)}: ${wholeSentences(lead?.detail ?? '', LEAD_BYTES)}`

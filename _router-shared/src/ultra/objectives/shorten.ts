// Keeps what other workers wrote within its share of a researcher's brief, which is paid for at every step.

import { oneLine } from '../../text.ts'
import type { Approach } from '../ledger/records.ts'
import type { RunState } from '../ledger/state.ts'

const NOTES_BYTES = 1600

/** One line. Bytes and not characters, so that a brief in Chinese costs about the same. */
export function shorten(text: string, bytes: number): string {
  const flat = oneLine(text, bytes)
  return oneLine(flat, Math.floor(bytes * (flat.length / Math.max(1, Buffer.byteLength(flat)))))
}

export function surveyNotes({ survey }: RunState): string | undefined {
  return survey?.notes.map(({ text }) => shorten(text, NOTES_BYTES / survey.notes.length)).join('\n')
}

export const approachText = (lead?: Approach): string =>
  `${shorten(lead?.title ?? '', 200)}: ${shorten(lead?.detail ?? '', 450)}`

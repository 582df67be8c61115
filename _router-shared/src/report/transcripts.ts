// What each worker was told, said and did: one line of JSON for each step.
import { appendFileSync, existsSync, mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { clip } from '../text.ts'

export type TranscriptStep =
  | { kind: 'prompt' | 'thought' | 'answer' | 'error'; text: string }
  | { kind: 'call'; id: string; name: string; args: Record<string, string> }
  | { kind: 'result'; id: string; text: string; failed: boolean }

const MOST_CHARACTERS = 30_000

export const transcriptFile = (task: string): string => `transcripts/${task}.ndjson`

/** `blank` takes out of each text what must not be stored. A run folder that was deleted is not made again. */
export function appendStep(dir: string, task: string, step: TranscriptStep, blank: (text: string) => string): void {
  if (!existsSync(dir)) return
  const file = join(dir, transcriptFile(task))
  const line = JSON.stringify(step, (_, value) =>
    typeof value === 'string' ? clip(blank(value), MOST_CHARACTERS) : value,
  )
  mkdirSync(dirname(file), { recursive: true })
  appendFileSync(file, `${line}\n`)
}

/** A line that a crash tore is left out. */
export const stepsIn = (text: string): TranscriptStep[] =>
  text.split('\n').flatMap(line => {
    try {
      return JSON.parse(line)
    } catch {
      return []
    }
  })

// An experiment's log, from which it is resumed: what was spent, and the trials that count.
import { appendFileSync, existsSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import type { SpendingCaps } from '../lanes/proxy/allowance.ts'
import { wholeLines } from '../ultra/ledger/log.ts'
import { addUsage, noUsage } from '../ultra/ledger/state.ts'
import type { Usage } from '../ultra/workers/workers.ts'
import type { Grade } from './grading.ts'

const FORMAT = 1

/** By the model's id in the proxy. Prices are put on when it is read, so that they can be given later. */
export type UsageByModel = Record<string, Usage>

export interface TrialKey {
  task: string
  arm: string
  /** From 1. */
  repeat: number
}

export interface TrialRecord extends TrialKey, Grade {
  usage: UsageByModel
  seconds: number
  /** The limit that ended it, or else how the arm ended. */
  ending: string
}

/** A hash for each thing that the trials depend on, by a name that a user understands. */
export type Fingerprints = Record<string, string>

type JournalEntry =
  /** Again whenever arms or tasks are added. */
  | { type: 'started'; format: number; fingerprints: Fingerprints }
  | { type: 'settings'; caps: SpendingCaps; repeats: number }
  /** Logged before the request is sent. Until it is answered it counts at its most, and after a crash for good. */
  | { type: 'asked'; request: number; model: string; most: Usage }
  | { type: 'answered'; request: number; usage?: Usage }
  | ({ type: 'trial' } & TrialRecord)

export interface TrialJournal {
  fingerprints?: Fingerprints
  settings?: { caps: SpendingCaps; repeats: number }
  requests: number
  /** All that was spent, by trials that were cut short too. */
  usage: UsageByModel
  trials: TrialRecord[]
  record(entry: JournalEntry): void
  start(fingerprints: Fingerprints): void
}

export const journalFile = (dir: string): string => join(dir, 'trials.ndjson')

export function addTo(total: UsageByModel, model: string, usage?: Usage): void {
  if (usage) total[model] = addUsage(total[model] ?? noUsage(), usage)
}

/** Only the holder of the folder's lock records. */
export function openJournal(dir: string): TrialJournal {
  const file = journalFile(dir)
  const stored = wholeLines(file)
  const unanswered = new Map<number, { model: string; most: Usage }>()
  let isTidy = false
  const journal: TrialJournal = {
    requests: 0,
    usage: {},
    trials: [],
    record(entry) {
      if (!isTidy && existsSync(file)) truncateSync(file, stored.length)
      isTidy = true
      appendFileSync(file, `${JSON.stringify(entry)}\n`)
      take(entry)
    },
    start: fingerprints => journal.record({ type: 'started', format: FORMAT, fingerprints }),
  }

  function take(entry: JournalEntry): void {
    if (entry.type === 'started' && entry.format > FORMAT) throw new Error('it needs a newer Router Trio')
    if (entry.type === 'started') journal.fingerprints = { ...journal.fingerprints, ...entry.fingerprints }
    if (entry.type === 'settings') journal.settings = entry
    if (entry.type === 'trial') journal.trials.push(entry)
    if (entry.type === 'asked') {
      journal.requests = entry.request
      unanswered.set(entry.request, entry)
    }
    if (entry.type === 'answered') {
      addTo(journal.usage, unanswered.get(entry.request)?.model ?? '', entry.usage)
      unanswered.delete(entry.request)
    }
  }

  for (const [index, line] of new TextDecoder().decode(stored).split('\n').entries()) {
    try {
      if (line.trim()) take(JSON.parse(line))
    } catch (cause) {
      throw new Error(`${file}, line ${index + 1}: ${(cause as Error).message}`, { cause })
    }
  }
  for (const { model, most } of unanswered.values()) addTo(journal.usage, model, most)
  return journal
}

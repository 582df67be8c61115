// The runs of a workspace, and their ids.
import { randomBytes } from 'node:crypto'
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { Refusal } from '../../messages/reason.ts'
import { isWithin, runDir, runsDir } from '../workspace/layout.ts'
import { logFile, readRun } from './log.ts'
import type { RunState } from './state.ts'

/** Sorts by age, in UTC: 20270102-064031-a1b2. */
export function newRunId(): string {
  const stamp = new Date()
    .toISOString()
    .replace(/[-:]|\..*/g, '')
    .replace('T', '-')
  return `${stamp}-${randomBytes(2).toString('hex')}`
}

/** Ids, newest first. */
export function listRuns(root: string): string[] {
  const ids = existsSync(runsDir(root)) ? readdirSync(runsDir(root)) : []
  return ids.filter(id => existsSync(logFile(runDir(root, id)))).sort((a, b) => (a < b ? 1 : -1))
}

/** The id of the run that `id` names, by its start or its end; without `id`, of the newest run. */
export function findRun(root: string, id?: string): string {
  const all = listRuns(root)
  const [found, other] = id ? all.filter(each => each.startsWith(id) || each.endsWith(id)) : all.slice(0, 1)
  if (other) throw new Refusal('error.ambiguous', id ?? '', [found ?? '', other])
  if (found) return found
  throw id ? new Refusal('error.noSuchRun', id, runsDir(root)) : new Refusal('error.noRuns', root)
}

/** For looking through other runs: a damaged log is its own run's trouble. */
export function readIfWhole(dir: string): RunState | undefined {
  try {
    return readRun(dir)
  } catch {
    return undefined
  }
}

/** A run folder may have come with a cloned project, so neither its log nor its links are trusted to name a file. */
export const holdsFile = (dir: string, file: string): boolean =>
  existsSync(join(dir, file)) && isWithin(dir, realpathSync(join(dir, file)))

/** Whether a word before free text means a run: it has the form of an id, or is the end of one. */
export const namesRun = (root: string, word: string): boolean =>
  /^\d{8}-[\da-f-]+$/.test(word) || (word.length >= 4 && listRuns(root).some(id => id.endsWith(word)))

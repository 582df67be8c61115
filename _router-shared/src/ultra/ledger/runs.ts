// The runs of a workspace, and the lock that lets only one process drive each.
import { randomBytes } from 'node:crypto'
import { existsSync, readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import lockfile from 'proper-lockfile'
import { runDir, runsDir } from '../workspace/layout.ts'
import { logFile } from './log.ts'

/** A lock whose holder was killed is free again after this long. */
const STALE_MS = 5000

const lockOptions = (dir: string) => ({ stale: STALE_MS, update: 1000, lockfilePath: join(dir, 'lock') })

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
  if (other) throw new Error(`"${id}" fits more than one run: ${found}, ${other}`)
  if (found) return found
  throw new Error(id ? `no run "${id}" in ${runsDir(root)}` : `no run has been made in ${root}`)
}

export const isDriven = (dir: string): Promise<boolean> => lockfile.check(dir, lockOptions(dir))

/** Waits long enough for a dead holder's lock to lapse. Resolves to the function that gives the lock up. */
export async function lockRun(dir: string, onLost: (error: Error) => void): Promise<() => Promise<void>> {
  const retries = { retries: STALE_MS / 250 + 6, factor: 1, minTimeout: 250 }
  try {
    return await lockfile.lock(dir, { ...lockOptions(dir), retries, onCompromised: onLost })
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ELOCKED') throw cause
    throw new Error(`run ${basename(dir)} is still going in another session or process; stop it there first`, { cause })
  }
}

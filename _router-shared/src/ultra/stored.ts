// What can be done to a run without workers: choosing it, opening it, sweeping up after it.
import { existsSync } from 'node:fs'
import { readdir, stat } from 'node:fs/promises'
import { jobsDir } from './checks/slurm/shell.ts'
import type { Delivery } from './deliver.ts'
import { type Listener, openLedger } from './ledger/ledger.ts'
import { tryLockRun, type Unlock } from './ledger/lock.ts'
import { logFile, readRun } from './ledger/log.ts'
import { findRun, listRuns } from './ledger/runs.ts'
import type { RunState } from './ledger/state.ts'
import { gitDir, gitDirs, isPlainName, runDir } from './workspace/layout.ts'
import { dropBulk, sweepWorktrees } from './workspace/sweep.ts'
import { openWorkspace } from './workspace/workspace.ts'

/** A run takes its snapshot before it starts its log, and never takes this long. */
const LONGEST_START_MS = 3_600_000

/** Which run a command means when it names none: the newest that it could act on. */
const SUITS = {
  resume: (state: RunState) => state.status !== 'ended',
  apply: (state: RunState) => state.ending?.change !== undefined,
  undo: (state: RunState) => state.delivered !== state.origin,
}

function stateIfReadable(root: string, id: string): RunState | undefined {
  try {
    return readRun(runDir(root, id))
  } catch {
    return undefined
  }
}

export function chooseRun(root: string, verb: keyof typeof SUITS, id?: string): string {
  const named = findRun(root, id)
  // If the newest run is unreadable the user hears of it, since it is likely the one that they mean.
  if (id || !stateIfReadable(root, named)) return named
  const suits = (each: string): boolean => {
    const state = existsSync(gitDir(root, each)) ? stateIfReadable(root, each) : undefined
    return state !== undefined && SUITS[verb](state)
  }
  return listRuns(root).find(suits) ?? named
}

/** Locks a run that was started earlier. The caller closes it. */
export async function openStored(root: string, id: string, listen: Listener): Promise<Delivery> {
  if (!existsSync(gitDir(root, id))) {
    throw new Error(`run ${id} was cleaned, so only its reports and its result.patch are left; use "git apply" on that`)
  }
  const ledger = await openLedger(runDir(root, id), listen)
  try {
    return { ...ledger, workspace: await openWorkspace(root, id) }
  } catch (error) {
    await ledger.close()
    throw error
  }
}

/** Removes the worktrees that crashed runs left. Each is locked meanwhile, so that a resume cannot come between. */
export async function sweepIdleRuns(root: string): Promise<void> {
  const unlocks: Unlock[] = []
  async function isInUse(id: string): Promise<boolean> {
    if (!existsSync(logFile(runDir(root, id)))) return false
    const unlock = await tryLockRun(runDir(root, id), () => {})
    if (!unlock) return true
    unlocks.push(unlock)
    // A cluster's jobs outlive a crash, and are still working in theirs.
    return existsSync(jobsDir(runDir(root, id))) && Boolean(stateIfReadable(root, id)?.sent.size)
  }
  await sweepWorktrees(root, isInUse).finally(() => Promise.all(unlocks.map(unlock => unlock())))
  await dropUnstarted(root)
}

/** Removes the snapshots of runs that were killed before their first event. */
async function dropUnstarted(root: string): Promise<void> {
  for (const id of await readdir(gitDirs(root)).catch(() => [])) {
    if (!isPlainName(id) || existsSync(logFile(runDir(root, id)))) continue
    const made = await stat(gitDir(root, id)).catch(() => undefined)
    if (made && Date.now() - made.mtimeMs > LONGEST_START_MS) await dropBulk(root, id)
  }
}

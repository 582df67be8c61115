// What can be done to a run without workers: choosing it, opening it, undoing it, cleaning up after it.
import { existsSync } from 'node:fs'
import { jobsDir } from './checks/slurm/shell.ts'
import type { Delivery } from './deliver.ts'
import { type Listener, openLedger } from './ledger/ledger.ts'
import { readRun } from './ledger/log.ts'
import { findRun, isDriven, listRuns } from './ledger/runs.ts'
import type { RunState } from './ledger/state.ts'
import { gitDir, runDir } from './workspace/layout.ts'
import { openWorkspace } from './workspace/workspace.ts'

/** Which run a command means when it names none: the newest that it could act on. */
const SUITS = {
  resume: (state: RunState) => state.status !== 'ended',
  apply: (state: RunState) => state.ending?.change !== undefined,
  undo: (state: RunState) => state.delivered !== state.origin,
}

export function chooseRun(root: string, verb: keyof typeof SUITS, id?: string): string {
  const suits = (each: string): boolean => {
    const state = readRun(runDir(root, each))
    return state !== undefined && SUITS[verb](state)
  }
  return (id ? undefined : listRuns(root).find(suits)) ?? findRun(root, id)
}

/** A cluster's jobs outlive a crash, and go on working in the run's worktrees. */
export async function needsWorktrees(dir: string): Promise<boolean> {
  return (await isDriven(dir)) || (existsSync(jobsDir(dir)) && Boolean(readRun(dir)?.sent.size))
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

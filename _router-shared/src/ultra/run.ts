// What every phase is handed: the ledger, and the outside world behind small interfaces.
import type { Lanes } from '../lanes/lease.ts'
import type { Checker } from './checks/checker.ts'
import type { Ledger } from './ledger/ledger.ts'
import type { Phase } from './ledger/records.ts'
import type { Pages } from './web/pages.ts'
import type { Budget } from './workers/budget.ts'
import type { WorkerPool } from './workers/worker-pool.ts'
import type { Workspace } from './workspace/workspace.ts'

export interface Run extends Ledger {
  workspace: Workspace
  lanes: Lanes
  workerPool: WorkerPool
  /** Absent when the web is off. */
  pages?: Pages
  checker: Checker
  /** Absolute paths that checks may read and workers may not. */
  hiddenFromWorkers?: string[]
  budget: Budget
  /** Aborts when the run must stop at once. Its reason says why. */
  signal: AbortSignal
}

/** Enough to run checks, with no worker. */
export type CheckedRun = Ledger & Pick<Run, 'workspace' | 'checker' | 'hiddenFromWorkers'>

export function enterPhase(run: Ledger, phase: Phase): void {
  if (run.state.phase !== phase) run.record({ type: 'phase.entered', phase })
}

/** Like `Promise.all`, but a failure waits for the rest: their work is paid for, and nothing is left running. */
export async function together<T>(promises: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises)
  return Promise.all(promises)
}

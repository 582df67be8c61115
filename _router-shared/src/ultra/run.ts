// What every phase is handed: the ledger, and the outside world behind small interfaces.
import type { Lanes } from '../lanes/lease.ts'
import type { Checker } from './checks/checker.ts'
import type { Ledger } from './ledger/ledger.ts'
import type { Phase } from './ledger/records.ts'
import type { Budget } from './workers/budget.ts'
import type { WorkerPool } from './workers/worker-pool.ts'
import type { Workspace } from './workspace/workspace.ts'

export interface Run extends Ledger {
  workspace: Workspace
  lanes: Lanes
  workerPool: WorkerPool
  checker: Checker
  budget: Budget
  /** Aborts when the run must stop at once. Its reason says why. */
  signal: AbortSignal
}

export function enter(run: Run, phase: Phase): void {
  if (run.state.phase !== phase) run.record({ type: 'phase.entered', phase })
}

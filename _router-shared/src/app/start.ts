// Starts and resumes runs, and sees to it that however one stops, nothing is lost and nothing is left running.
import { setMaxListeners } from 'node:events'
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import type { Brief } from '../config/brief.ts'
import { checkedBrief, reasonToReopen, resumedTerms, termsOf } from '../config/terms.ts'
import { LaneDown } from '../lanes/lease.ts'
import { languageOf } from '../messages/catalogue.ts'
import { type Checker, openChecker } from '../ultra/checks/checker.ts'
import { cancelSlurmJobs, jobsDir } from '../ultra/checks/slurm/shell.ts'
import { concealing } from '../ultra/conceal.ts'
import { withoutHeldOutFiles } from '../ultra/integrity/held-out.ts'
import { FORMAT } from '../ultra/ledger/events.ts'
import { openLedger } from '../ultra/ledger/ledger.ts'
import { logFile, readRun, TakenOver } from '../ultra/ledger/log.ts'
import type { RunState } from '../ultra/ledger/state.ts'
import { isDiskFull } from '../ultra/machine.ts'
import { Pause } from '../ultra/pause.ts'
import type { CheckPorts, Ports } from '../ultra/ports.ts'
import { conduct } from '../ultra/protocol/protocol.ts'
import type { Run } from '../ultra/run.ts'
import { watchBudget } from '../ultra/workers/budget.ts'
import { openWorkerPool } from '../ultra/workers/worker-pool.ts'
import { inspectWorkspace } from '../ultra/workspace/inspect.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { deleteRunData } from '../ultra/workspace/sweep.ts'
import { openWorkspace } from '../ultra/workspace/workspace.ts'
import { applyResult, type Delivery, resultOf } from './apply.ts'
import { openStored, sweepIdleRuns } from './stored-runs.ts'

const MAX_STEER_CHARACTERS = 2000

/** A locked run that is ready to go. Call `drive` once. */
export interface Driver {
  state: RunState
  /** Resolves when the run has ended or paused, and all is cleaned up. Aborting `stop` pauses it. */
  drive(stop: AbortSignal): Promise<void>
  steer(text: string): void
}

export async function startRun(ports: Ports, id: string, given: unknown): Promise<Driver> {
  const { root } = ports
  const brief = checkedBrief(given, root)
  if (existsSync(logFile(runDir(root, id)))) throw new Error(`run ${id} has already been started; resume it`)
  await inspect(ports, brief)
  await sweepIdleRuns(root)
  try {
    const workspace = await openWorkspace(root, id)
    const snapshot = await workspace.snapshot()
    const origin = await withoutHeldOutFiles(workspace, brief, snapshot)
    const ledger = await openLedger(runDir(root, id), ports.listen, {
      type: 'run.started',
      format: FORMAT,
      brief,
      language: languageOf(brief.task),
      terms: termsOf(ports, brief.caps),
      snapshot,
      origin,
    })
    return driverOf(ports, { ...ledger, workspace })
  } catch (error) {
    await deleteRunData(root, id)
    await rm(runDir(root, id), { recursive: true, force: true })
    throw error
  }
}

export async function resumeRun(ports: Ports, id: string): Promise<Driver> {
  const opened = await openStored(ports.root, id, ports.listen)
  try {
    const { state } = opened
    await inspect(ports, state.brief)
    const terms = resumedTerms(ports, state)
    if (state.status === 'ended') opened.record({ type: 'climb.reopened', why: reasonToReopen(state, terms), terms })
    opened.record({ type: 'run.resumed', terms })
    return driverOf(ports, opened)
  } catch (error) {
    await opened.close()
    throw error
  }
}

/** Applies an ended run's result. Resolves to why nothing was changed, or to nothing. */
export async function applyRun(ports: CheckPorts, id: string, signal: AbortSignal): Promise<string | undefined> {
  // An unfinished run may have jobs on a cluster, which leaving would cancel.
  const found = readRun(runDir(ports.root, id))
  if (found) resultOf(found)
  const opened = await openStored(ports.root, id, ports.listen)
  try {
    return await applyResult({ ...opened, checker: checkerOf(ports, opened, signal) })
  } finally {
    await leave(opened)
  }
}

const inspect = ({ root, pools }: Ports, { kind }: Brief): Promise<void> =>
  inspectWorkspace(root, { allowTemp: pools.allowTempWorkspace || kind === 'question' })

async function leave({ dir, workspace, broken, close }: Delivery): Promise<void> {
  try {
    if (broken.reason instanceof TakenOver && existsSync(logFile(dir))) return
    // Jobs from before a crash may never have been awaited again. Slurm's own time limit is the backstop.
    await cancelSlurmJobs(jobsDir(dir)).catch(() => {})
    await workspace.removeWorktrees()
  } finally {
    await close()
  }
}

function checkerOf({ shell, cluster }: CheckPorts, opened: Delivery, signal: AbortSignal): Checker {
  async function consent(commands: string[]): Promise<void> {
    const unseen = [...new Set(commands)].filter(command => !opened.state.approvedCommands.includes(command))
    if (unseen.length === 0) return
    if (!(await cluster?.approve(unseen, signal)))
      throw new Pause('consent', 'the checks were not allowed to run on the cluster')
    opened.record({ type: 'runner.approved', commands: unseen })
  }
  return openChecker(opened, opened.workspace, { local: shell, cluster: cluster?.shell, consent }, signal)
}

function driverOf(ports: Ports, opened: Delivery): Driver {
  const { state } = opened
  const stopping = new AbortController()
  const budget = watchBudget(state)
  const signal = AbortSignal.any([stopping.signal, opened.broken, budget.all])
  // Every waiting worker and running check listens to it.
  setMaxListeners(0, signal)
  const workerPool = openWorkerPool(opened, ports.workers, ports.lanes, signal)
  const run: Run = {
    ...opened,
    lanes: ports.lanes,
    workerPool,
    checker: checkerOf(ports, opened, signal),
    budget,
    signal,
  }

  async function drive(stop: AbortSignal): Promise<void> {
    const halt = (): void => stopping.abort(new Pause('stopped', 'it was stopped'))
    if (stop.aborted) halt()
    stop.addEventListener('abort', halt)
    try {
      await conduct(run)
      if (state.ending?.outcome === 'verified' && state.terms.apply === 'auto' && !state.withheld) {
        stopping.signal.throwIfAborted()
        await applyResult(run)
      }
      // In this order, a crash leaves either a run to resume or nothing to tidy.
      run.broken.throwIfAborted()
      await run.workspace.removeWorktrees()
      run.record({ type: 'run.ended' })
    } catch (error) {
      // If the log itself is broken this throws, and the caller hears of the cause.
      run.record({ type: 'run.paused', ...pauseOf(signal.aborted ? signal.reason : error, run.dir) })
    } finally {
      stop.removeEventListener('abort', halt)
      budget.close()
      await leave(opened)
    }
  }

  function steer(text: string): void {
    if (text.length > MAX_STEER_CHARACTERS)
      throw new Error(`a steer may have ${MAX_STEER_CHARACTERS} characters; this has ${text.length}`)
    run.record({ type: 'steer.added', text })
    const message = `The user adds this, which outranks the task:\n${concealing(state.brief)(text)}`
    for (const hear of workerPool.steerListeners) hear(message)
  }

  return { state, drive, steer }
}

function pauseOf(error: unknown, dir: string): { cause: Pause['kind']; detail: string } {
  const cause = error instanceof Pause ? error.kind : error instanceof LaneDown ? 'lane-down' : 'error'
  const detail = error instanceof Error ? error.message : String(error)
  const isFull = cause === 'error' && isDiskFull(dir)
  return { cause, detail: isFull ? `no space is left on the disk; free some and resume (${detail})` : detail }
}

// Starts and resumes runs, and sees to it that however one stops, nothing is lost and nothing is left running.
import { setMaxListeners } from 'node:events'
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import type { Brief } from '../config/brief.ts'
import type { BriefFile } from '../config/brief-file.ts'
import { checkedBrief, reasonToReopen, resumedTerms, termsAgain, termsOf } from '../config/terms.ts'
import { LaneDown } from '../lanes/lease.ts'
import { languageOf } from '../messages/catalogue.ts'
import type { Reason } from '../messages/reason.ts'
import { because, Refusal, reasonFor } from '../messages/reason.ts'
import { type Checker, openChecker } from '../ultra/checks/checker.ts'
import { withModelAccess } from '../ultra/checks/model-access.ts'
import { cancelSlurmJobs, jobsDir } from '../ultra/checks/slurm/shell.ts'
import { concealing } from '../ultra/integrity/held-out.ts'
import type { Event } from '../ultra/ledger/events.ts'
import { FORMAT } from '../ultra/ledger/events.ts'
import { BRIEF_FILE } from '../ultra/ledger/files.ts'
import { withInbox } from '../ultra/ledger/inbox.ts'
import { keepBrief, wasEdited } from '../ultra/ledger/kept-brief.ts'
import { openLedger } from '../ultra/ledger/ledger.ts'
import { logFile, readRun, TakenOver } from '../ultra/ledger/log.ts'
import type { RunState } from '../ultra/ledger/state.ts'
import { kindOf } from '../ultra/objectives/kind.ts'
import { isDiskFull, Pause } from '../ultra/pause.ts'
import { runProtocol } from '../ultra/protocol/protocol.ts'
import type { Run } from '../ultra/run.ts'
import { openPages } from '../ultra/web/pages.ts'
import { spend, watchBudget } from '../ultra/workers/budget.ts'
import { openWorkerPool } from '../ultra/workers/worker-pool.ts'
import type { Usage } from '../ultra/workers/workers.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { deleteRunData } from '../ultra/workspace/sweep.ts'
import type { Workspace } from '../ultra/workspace/workspace.ts'
import { openWorkspace } from '../ultra/workspace/workspace.ts'
import { applyUnasked, type OpenedRun, resultOf } from './apply-and-undo.ts'
import { assignmentOf, revisedAssignment } from './assignment.ts'
import { type CandidateChoice, requireDeliverable, setToVerify } from './choose-candidate.ts'
import { deliver } from './deliver.ts'
import type { CheckPorts, Ports } from './ports.ts'
import { projectAt, requireUsableWorkspace } from './project.ts'
import { openStored, steerEvent, sweepIdleRuns } from './stored-runs.ts'

/** A locked run that is ready to go. Call `drive` once. */
export interface Driver {
  state: RunState
  /** Resolves when the run has ended or paused, and all is cleaned up. Aborting `stop` pauses it. */
  drive(stop: AbortSignal): Promise<void>
  steer(text: string): void
  /** Adds one of the lead's requests to the bill. */
  leadSpent(usage: Usage): void
}

/** `file` is where the brief was read, if it was. */
export async function startRun(ports: Ports, id: string, given: unknown, file?: BriefFile): Promise<Driver> {
  const { root } = ports
  const typed = checkedBrief(given)
  if (existsSync(logFile(runDir(root, id)))) throw new Error(`run ${id} has already been started; resume it`)
  await inspect(ports, typed)
  await sweepIdleRuns(root)
  try {
    return await startInWorkspace(ports, id, typed, await openWorkspace(projectAt(root), id, ports.sealedHome), file)
  } catch (error) {
    await deleteRunData(projectAt(root), id)
    await rm(runDir(root, id), { recursive: true, force: true })
    throw error
  }
}

/** Takes the snapshot and starts the log. */
export async function startInWorkspace(
  ports: Ports,
  id: string,
  typed: Brief,
  workspace: Workspace,
  file?: BriefFile,
): Promise<Driver> {
  const assignment = await assignmentOf(workspace, typed, file)
  const { brief } = assignment
  const ledger = await openLedger(runDir(ports.root, id), ports.listen, {
    type: 'run.started',
    format: FORMAT,
    ...assignment,
    language: ports.language ?? languageOf(brief.task),
    terms: termsOf(ports, brief.caps),
  })
  return driverOf(ports, { ...ledger, workspace })
}

/** Goes on with an opened run, under the user's present caps and lanes. */
export async function resumeOpened(ports: Ports, opened: OpenedRun): Promise<Driver> {
  const { state } = opened
  if (state.review !== 'open' && (await wasEdited(opened.dir)))
    throw new Refusal('brief.editedLate', join(opened.dir, BRIEF_FILE))
  const revised = state.review === 'open' ? await revisedAssignment(opened) : undefined
  const terms = revised ? termsOf(ports, revised.brief.caps, state.terms.chosen) : resumedTerms(ports, state)
  if (revised) opened.record({ type: 'brief.revised', ...revised })
  if (state.status === 'ended') opened.record({ type: 'climb.reopened', why: reasonToReopen(state, terms), terms })
  opened.record({ type: 'run.resumed', terms })
  return driverOf(ports, opened)
}

/** Opens an ended run again, to verify and deliver the candidate that the user chose. */
export async function chooseInOpened(
  ports: Ports,
  opened: OpenedRun,
  { candidate, branch }: CandidateChoice,
): Promise<Driver> {
  const { state } = opened
  const kept = setToVerify(state, candidate)
  if (!kept) throw new Refusal('candidate.isResult', `${candidate}`)
  await requireDeliverable(opened, kept, { candidate, branch })
  const terms = termsAgain(ports, state)
  opened.record({ type: 'candidate.chosen', kept, branch })
  opened.record({ type: 'run.resumed', terms })
  return driverOf(ports, opened)
}

export async function resumeRun(ports: Ports, id: string, choice?: CandidateChoice): Promise<Driver> {
  const opened = await openStored(ports.root, id, ports.listen, ports.sealedHome)
  try {
    await inspect(ports, opened.state.brief)
    return await (choice ? chooseInOpened(ports, opened, choice) : resumeOpened(ports, opened))
  } catch (error) {
    await opened.close()
    throw error
  }
}

/** Delivers a run's result. Resolves to why nothing was changed, or to nothing. */
export async function applyRun(
  ports: CheckPorts,
  id: string,
  signal: AbortSignal,
  branch?: string,
): Promise<Reason | undefined> {
  // An unfinished run may have jobs on a cluster, which leaving would cancel.
  const found = readRun(runDir(ports.root, id))
  if (found) resultOf(found)
  const opened = await openStored(ports.root, id, ports.listen, ports.sealedHome)
  try {
    return await deliver({ ...opened, checker: checkerOf(ports, opened, signal) }, branch)
  } finally {
    await cleanUp(opened).finally(opened.close)
  }
}

const inspect = ({ root, pools, sealedHome }: Ports, brief: Brief): Promise<void> =>
  requireUsableWorkspace(root, {
    allowTemp: pools.allowTempWorkspace || sealedHome !== undefined || !kindOf({ brief }).checks,
  })

/** Ends the run's cluster jobs and removes its worktrees, unless another process has taken them over. */
async function cleanUp({ dir, workspace, broken }: OpenedRun): Promise<void> {
  if (broken.reason instanceof TakenOver && existsSync(logFile(dir))) return
  // Jobs from before a crash may never have been awaited again. Slurm's own time limit is the backstop.
  await cancelSlurmJobs(jobsDir(dir)).catch(() => {})
  await workspace.removeWorktrees()
}

function checkerOf({ shell, cluster, networkGate }: CheckPorts, opened: OpenedRun, signal: AbortSignal): Checker {
  async function consent(commands: string[]): Promise<void> {
    const unseen = [...new Set(commands)].filter(command => !opened.state.approvedCommands.includes(command))
    if (unseen.length === 0) return
    if (!(await cluster?.approve(unseen, signal))) throw new Pause('consent', because('paused.consent'))
    opened.record({ type: 'runner.approved', commands: unseen })
  }
  return openChecker(
    opened,
    opened.workspace,
    { local: shell, cluster: cluster?.shell, consent, network: networkGate },
    signal,
  )
}

function driverOf(ports: Ports, opened: OpenedRun): Driver {
  const { state } = opened
  const stopping = new AbortController()
  const budget = watchBudget(state)
  const signal = AbortSignal.any([stopping.signal, opened.broken, budget.all])
  // Every waiting worker and running check listens to it.
  setMaxListeners(0, signal)
  const workerPool = openWorkerPool(opened, ports.workers, ports.lanes, signal)
  const { shell, modelAccess } = ports
  const checksShell = modelAccess ? withModelAccess(shell, modelAccess, { ...opened, budget }) : shell
  const run: Run = {
    ...opened,
    // A diff may hold a secret, and these files go into reports.
    save: (file, text) => opened.save(file, ports.workers.censor?.(text) ?? text),
    lanes: ports.lanes,
    workerPool,
    pages: ports.network && openPages(opened, ports.network, signal),
    checker: checkerOf({ ...ports, shell: checksShell }, opened, signal),
    hiddenFromWorkers: modelAccess?.hiddenFromWorkers,
    budget,
    signal,
  }

  async function drive(stop: AbortSignal): Promise<void> {
    const halt = (): void => stopping.abort(new Pause('stopped', because('pause.stopped')))
    if (stop.aborted) halt()
    stop.addEventListener('abort', halt)
    const last = await withInbox(opened.dir, order => (order.verb === 'stop' ? halt() : steer(order.text)), work).then(
      (): Event => ({ type: 'run.ended' }),
      (error): Event => ({ type: 'run.paused', ...pauseOf(signal.aborted ? signal.reason : error, run.dir) }),
    )
    stop.removeEventListener('abort', halt)
    budget.close()
    try {
      // In this order, a crash leaves either a run to resume or nothing to tidy.
      await cleanUp(opened)
      // If the log itself is broken this throws, and the caller hears of the cause.
      run.record(last)
    } finally {
      await opened.close()
    }
  }

  async function work(): Promise<void> {
    // The judge may have amended the checks, and a run that fixed none has a brief too.
    await runProtocol(run).finally(() => keepBrief(run))
    const { result, chosen, terms } = state
    if (!result?.isNew || state.withheld || state.gitBranch || !(chosen || terms.apply === 'auto')) return
    stopping.signal.throwIfAborted()
    // The user asked for a chosen candidate without knowing what verifying it would show.
    await (chosen && result.ending.outcome === 'verified' ? deliver(run, chosen.branch) : applyUnasked(run))
  }

  function steer(text: string): void {
    run.record(steerEvent(text))
    const message = `The user adds this, which outranks the task:\n${concealing(state.brief)(text)}`
    for (const hear of workerPool.steerListeners) hear(message)
  }

  function leadSpent(usage: Usage): void {
    ports.lanes.heardFrom(ports.lanes.session)
    if (state.status === 'running') spend(run, { type: 'lead.spent', usage })
  }

  return { state, drive, steer, leadSpent }
}

function pauseOf(error: unknown, dir: string): { cause: Pause['kind']; detail: Reason } {
  const cause = error instanceof Pause ? error.kind : error instanceof LaneDown ? 'lane-down' : 'error'
  const detail = error instanceof Pause ? error.detail : reasonFor(error)
  const isFull = cause === 'error' && isDiskFull(dir)
  return { cause, detail: isFull ? because('paused.diskFull', detail) : detail }
}

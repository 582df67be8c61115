// What can be done to a run without workers: choosing it, opening it, sweeping up after it.
import { existsSync } from 'node:fs'
import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import type { Caps } from '../config/pools.ts'
import type { ChosenCaps } from '../config/run-options.ts'
import { isCapRaised } from '../config/terms.ts'
import type { MessageCode } from '../messages/catalogue.ts'
import { Refusal } from '../messages/reason.ts'
import { openReportWriter } from '../report/report-writer.ts'
import { jobsDir } from '../ultra/checks/slurm/shell.ts'
import type { Event } from '../ultra/ledger/events.ts'
import { RESULT_PATCH } from '../ultra/ledger/files.ts'
import { type Listener, openLedger } from '../ultra/ledger/ledger.ts'
import { tryLockRun, type Unlock } from '../ultra/ledger/lock.ts'
import { logFile, readRun } from '../ultra/ledger/log.ts'
import { findRun, listRuns, readIfWhole } from '../ultra/ledger/runs.ts'
import { holdsChanges, isApplied, type RunState } from '../ultra/ledger/state.ts'
import { gitDir, gitDirs, isPlainName, runDir } from '../ultra/workspace/layout.ts'
import { deleteRunData, sweepWorktrees } from '../ultra/workspace/sweep.ts'
import { openWorkspace } from '../ultra/workspace/workspace.ts'
import type { OpenedRun } from './apply-and-undo.ts'
import { projectAt } from './project.ts'

/** A run takes its snapshot before it starts its log, and never takes this long. */
const LONGEST_START_MS = 3_600_000
const MAX_STEER_CHARACTERS = 2000

/** Which run a command means when it names none: the newest that it could act on. */
const SUITS = {
  resume: (state: RunState, caps?: Caps, chosen?: ChosenCaps) =>
    state.status !== 'ended' || (caps !== undefined && isCapRaised(state, caps, chosen)),
  // Even if that is applied: a repeated command must not bring in an older result that the user passed over.
  apply: (state: RunState) => state.result !== undefined,
  choose: (state: RunState) => state.candidates.length > 0,
  undo: holdsChanges,
}
type Verb = keyof typeof SUITS

export const isCleaned = (root: string, id: string): boolean => !existsSync(gitDir(root, id))

const stateIfReadable = (root: string, id: string): RunState | undefined => readIfWhole(runDir(root, id))

/** `caps` and `chosen` are today's, for a resume. */
export function chooseRun(root: string, verb: Verb, id?: string, caps?: Caps, chosen?: ChosenCaps): string {
  const meant = meantRun(root, verb, id, caps, chosen)
  const state = isCleaned(root, meant) ? stateIfReadable(root, meant) : undefined
  if (state) throw new Refusal(afterCleaning(verb, state), meant, join(runDir(root, meant), RESULT_PATCH))
  return meant
}

function afterCleaning(verb: Verb, state: RunState): MessageCode {
  if (verb === 'resume') return 'error.cleaned.resume'
  if (verb === 'choose') return 'error.cleaned'
  if (verb === 'undo') return holdsChanges(state) ? 'error.cleaned.undo' : 'error.cleaned.notApplied'
  if (!state.result) return 'error.cleaned.noResult'
  return isApplied(state) ? 'error.cleaned.applied' : 'error.cleaned.apply'
}

function meantRun(root: string, verb: Verb, id?: string, caps?: Caps, chosen?: ChosenCaps): string {
  const named = findRun(root, id)
  // If the newest run is unreadable the user hears of it, since it is likely the one that they mean.
  if (id || !stateIfReadable(root, named)) return named
  const suits = (each: string): boolean => {
    const state = stateIfReadable(root, each)
    return state !== undefined && SUITS[verb](state, caps, chosen)
  }
  const runs = listRuns(root)
  const found = runs.find(each => !isCleaned(root, each) && suits(each)) ?? runs.find(suits)
  if (!found && verb === 'undo') throw new Refusal('error.noneApplied', root)
  return found ?? named
}

/** Locks a run that was started earlier. The caller closes it. */
export async function openStored(root: string, id: string, listen: Listener, sealedHome?: string): Promise<OpenedRun> {
  if (isCleaned(root, id)) throw new Refusal('error.cleaned', id)
  const ledger = await openLedger(runDir(root, id), listen)
  try {
    return { ...ledger, workspace: await openWorkspace(projectAt(root), id, sealedHome) }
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
  await sweepWorktrees(projectAt(root), isInUse).finally(() => Promise.all(unlocks.map(unlock => unlock())))
  await dropUnstarted(root)
}

/** Removes the snapshots of runs that were killed before their first event. */
async function dropUnstarted(root: string): Promise<void> {
  for (const id of await readdir(gitDirs(root)).catch(() => [])) {
    if (!isPlainName(id) || existsSync(logFile(runDir(root, id)))) continue
    const made = await stat(gitDir(root, id)).catch(() => undefined)
    if (made && Date.now() - made.mtimeMs > LONGEST_START_MS) await deleteRunData(projectAt(root), id)
  }
}

export function storedState(root: string, id: string): RunState {
  const state = readRun(runDir(root, id))
  if (!state) throw new Refusal('error.neverStarted', runDir(root, id))
  return state
}

export function steerEvent(text: string): Event & { type: 'steer.added' } {
  if (text.length > MAX_STEER_CHARACTERS)
    throw new Refusal('error.steerLong', `${MAX_STEER_CHARACTERS}`, `${text.length}`)
  return { type: 'steer.added', text }
}

/** Acts on a stored run, and brings its readable files up to date afterwards. */
export async function withReportWriter<T>(root: string, id: string, act: (run: OpenedRun) => Promise<T>): Promise<T> {
  const run = await openStored(root, id, () => {})
  try {
    return await act(run)
  } finally {
    await openReportWriter(runDir(root, id)).flush().finally(run.close)
  }
}

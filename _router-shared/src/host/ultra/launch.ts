// A run as a background job of the host, with its progress card, its files and its last word to the lead.
import { openScribe, type Scribe } from '../../report/scribe.ts'
import { finalSummary, objectiveNotice } from '../../report/text.ts'
import { applyRun, type Driver, resumeRun, startRun } from '../../ultra/engine.ts'
import type { Listener } from '../../ultra/ledger/ledger.ts'
import { readRun } from '../../ultra/ledger/log.ts'
import { newRunId } from '../../ultra/ledger/runs.ts'
import type { RunState } from '../../ultra/ledger/state.ts'
import { line } from '../../ultra/workers/briefing.ts'
import { runDir } from '../../ultra/workspace/layout.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { inPlanMode } from '../dsh/history.ts'
import { type JobResult, startJob } from '../dsh/jobs.ts'
import { showNotice } from '../dsh/user.ts'
import { type Card, openCard } from './card.ts'
import ended from './ended.md'
import { openPorts, rootOf } from './ports.ts'

export interface LiveRun {
  root: string
  sessionId: string
  driver: Driver
  onTerminal: boolean
  stop(): void
  /** Never rejects. */
  done: Promise<JobResult>
}

/** Stands in for the web UI in a headless host. */
export interface Terminal {
  listen: Listener
  allowCluster: boolean
}

export const liveRuns = new Set<LiveRun>()
export const terminals = new WeakMap<Agent, Terminal>()
const launching = new WeakSet<Agent>()

export async function launch(
  ctx: Context,
  agent: Agent,
  what: { brief: unknown } | { resume: string },
): Promise<LiveRun> {
  if (launching.has(agent) || [...liveRuns].some(run => run.sessionId === agent.id)) {
    throw new Error('A run is already going in this session. Steer it, or stop it first.')
  }
  launching.add(agent)
  try {
    return await open(ctx, agent, what)
  } finally {
    launching.delete(agent)
  }
}

async function open(ctx: Context, agent: Agent, what: { brief: unknown } | { resume: string }): Promise<LiveRun> {
  const root = rootOf(ctx, agent)
  const id = 'resume' in what ? what.resume : newRunId()
  const dir = runDir(root, id)
  const { kind } = Object('resume' in what ? readRun(dir)?.brief : what.brief)
  if (kind !== 'question' && inPlanMode(agent.session))
    throw new Error('A run changes files, so it cannot start in plan mode. Leave plan mode first.')

  const terminal = terminals.get(agent)
  // Both are made at the first event, when the run is sure to start and its lock is held.
  let card: Card | undefined
  let scribe: Scribe | undefined
  const listen: Listener = (event, state) => {
    card ??= openCard(agent, `Ultra: ${line(state.brief.task, 60)}`)
    if (scribe) scribe.onEvent(event, state)
    else scribe = openScribe(dir, error => ctx.logger('router-trio').warn('%s', error))
    if (event.type === 'objective.fixed') showNotice(agent, objectiveNotice(state))
    terminal?.listen(event, state)
  }
  const lateCard: Card = { add: row => card?.add(row) ?? (() => {}), close: outcome => card?.close(outcome) }
  const ports = await openPorts(ctx, agent, {
    id,
    card: lateCard,
    listen,
    runsChecks: kind !== 'question',
    allowCluster: terminal?.allowCluster,
  })
  const driver = await ('resume' in what ? resumeRun(ports, id) : startRun(ports, id, what.brief))

  async function work(signal: AbortSignal): Promise<JobResult> {
    const { state } = driver
    try {
      await driver.drive(signal)
    } finally {
      ports.close()
      await scribe?.flush()
      card?.close(state.status === 'ended' ? 'completed' : signal.aborted ? 'cancelled' : 'failed')
    }
    const text = finalSummary(state)
    const summary = text.split('\n')[0] ?? ''
    if (signal.aborted) return { status: 'killed', text, summary }
    return { status: state.status === 'ended' ? 'completed' : 'failed', text: `${text}\n\n${ended.trim()}`, summary }
  }

  const job = terminal ? inForeground(work) : await startJobOrPause(ctx, agent, `Ultra run ${id}`, work)
  const run: LiveRun = {
    root,
    sessionId: agent.id,
    driver,
    onTerminal: terminal !== undefined,
    stop: job.cancel,
    done: job.done,
  }
  liveRuns.add(run)
  // Closing the host or the session waits for this, so the pause is logged and the worktrees are gone.
  const release = agent.ctx.effect(() => () => {
    job.cancel()
    return job.done
  })
  void job.done.then(() => {
    liveRuns.delete(run)
    release()
  })
  return run
}

type Work = (signal: AbortSignal) => Promise<JobResult>

function inForeground(work: Work): { cancel(): void; done: Promise<JobResult> } {
  const stopping = new AbortController()
  const done = work(stopping.signal).catch(
    (error: Error): JobResult => ({ status: 'failed', text: error.message, summary: error.message }),
  )
  return { cancel: () => stopping.abort(), done }
}

async function startJobOrPause(
  ctx: Context,
  agent: Agent,
  label: string,
  work: Work,
): Promise<ReturnType<typeof inForeground>> {
  try {
    return startJob(ctx, agent, label, work)
  } catch (error) {
    await work(AbortSignal.abort())
    throw error
  }
}

/** Throws if the result could not be applied. */
export async function applyInHost(ctx: Context, agent: Agent, id: string, signal: AbortSignal): Promise<RunState> {
  const dir = runDir(rootOf(ctx, agent), id)
  const card: Card = { add: () => () => {}, close() {} }
  // The commands were agreed to during the run; any that were not are refused where nobody can be asked.
  const ports = await openPorts(ctx, agent, { id, card, listen() {}, runsChecks: true })
  const problem = await applyRun(ports, id, signal).finally(ports.close)
  await openScribe(dir).flush()
  if (problem) throw new Error(`Nothing was applied: ${problem}. The patch is in ${dir}.`)
  return readRun(dir) as RunState
}

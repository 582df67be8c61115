// The runs that this host is driving: at most one for each session.
import type { Driver } from '../../app/start.ts'
import type { Watch } from '../../app/watch.ts'
import { Refusal } from '../../messages/reason.ts'
import type { Agent } from '../dsh/context.ts'
import type { HostJob } from '../dsh/jobs.ts'
import { onReadOnly } from '../dsh/sandbox.ts'

export interface LiveRun extends HostJob {
  root: string
  driver: Driver
  watch: Watch
}

/** A session without a run is still starting one. */
const sessions = new Map<string, LiveRun | undefined>()

export function requireNoRun(agent: Agent): void {
  if (sessions.has(agent.id)) throw new Refusal('error.going')
}

/** Holds the session from now until the run that `start` makes is done. */
export async function occupy(agent: Agent, start: () => Promise<LiveRun>): Promise<LiveRun> {
  requireNoRun(agent)
  sessions.set(agent.id, undefined)
  const run = await start().catch(error => {
    sessions.delete(agent.id)
    throw error
  })
  sessions.set(agent.id, run)
  // Closing the host or the session waits for this, so the pause is logged and the worktrees are gone.
  const release = agent.ctx.effect(() => () => {
    run.cancel()
    return run.done
  })
  // Its checks would fail for no fault of a candidate's, and its result must not be written.
  const unwatch = onReadOnly(agent, run.cancel)
  void run.done.then(() => {
    unwatch()
    sessions.delete(agent.id)
    release()
  })
  return run
}

export const ownRun = (agent: Agent): LiveRun | undefined => sessions.get(agent.id)

/** This session's own run, else the only one going in its workspace. */
export function liveRun(agent: Agent, root: string): LiveRun | undefined {
  const [only, other] = [...sessions.values()].filter(run => run?.root === root)
  return ownRun(agent) ?? (other ? undefined : only)
}

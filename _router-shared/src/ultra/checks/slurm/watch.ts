// Waiting for jobs. Results are noticed on the file system; the controller is asked seldom, and once for all jobs.
import { setTimeout as sleep } from 'node:timers/promises'
import { type Queued, RunnerError, scancel, squeue } from './cluster.ts'

/** Reasons for waiting that no amount of waiting removes. */
const HOPELESS =
  /^(Partition(TimeLimit|NodeLimit|Config)|BadConstraints|Invalid|AccountNotAllowed|QOSNotAllowed|ReservationDeleted)|PerJob|requeued.held/
/** Jobs outlive a restart of the controller, so its silence is borne for this long. */
const OUTAGE_MS = 15 * 60_000

const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most)

export interface QueueWatcher {
  holds(name: string): Promise<boolean>
  /** False when the job left the queue without being `finished`. */
  waitFor(name: string, finished: () => Promise<boolean>, signal: AbortSignal): Promise<boolean>
}

export function queueWatcher(env: Record<string, string>): QueueWatcher {
  let latest: { at: number; jobs: Promise<Queued[]> } | undefined

  /** From a listing made after `since`. */
  async function find(name: string, since: number): Promise<Queued | undefined> {
    if (!latest || latest.at <= since) latest = { at: performance.now(), jobs: squeue(env) }
    return (await latest.jobs).find(job => job.name === name)
  }

  return {
    holds: async name => (await find(name, performance.now())) !== undefined,
    async waitFor(name, finished, signal) {
      const started = performance.now()
      let [asked, answered] = [started, started]
      while (!(await finished())) {
        const waited = performance.now() - started
        await sleep(clamp(waited / 100, 50, 2000), undefined, { signal })
        if (performance.now() - asked < clamp(waited / 2, 2000, 60_000)) continue
        const job = await find(name, asked).catch((error: Error) => error)
        asked = performance.now()
        if (!job) return finished()
        if (job instanceof Error) {
          if (asked - answered > OUTAGE_MS) throw job
          continue
        }
        answered = asked
        if (!HOPELESS.test(job.reason)) continue
        await scancel(env, name)
        throw new RunnerError(`it can never start (${job.reason})`)
      }
      return true
    },
  }
}

// Keeps drawing to a small share of a run's time, however large the run grows.

/** The files, the live page's top and the rest of it each get this share, so that together they stay under 2%. */
const SHARE = 0.004
/** What may be spent at once, so that a small run never waits. */
const CREDIT_MS = 2000

export interface Pace {
  /** Does `work`, and counts the processor time that it takes. */
  timed<T>(work: () => Promise<T>): Promise<T>
  /** How long to wait before more work is due. */
  restMs(): number
}

export function openPace(): Pace {
  let paidUntil = Number.NEGATIVE_INFINITY
  return {
    async timed(work) {
      const [start, cpu] = [performance.now(), process.cpuUsage()]
      try {
        return await work()
      } finally {
        const { user, system } = process.cpuUsage(cpu)
        const spent = Math.min(performance.now() - start, (user + system) / 1000)
        paidUntil = Math.max(paidUntil, start - CREDIT_MS / SHARE) + spent / SHARE
      }
    },
    restMs: () => Math.max(0, paidUntil - performance.now()),
  }
}

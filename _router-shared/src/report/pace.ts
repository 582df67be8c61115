// Keeps drawing to a small share of a run's time, however large the run grows.

/** The files and the live page each get this share, so that together they stay under 2%. */
const SHARE = 0.006
/** What may be spent at once, so that a small run never waits. */
const CREDIT_MS = 1000

export interface Pace {
  /** Does `work`, and counts the time that it takes. */
  timed<T>(work: () => Promise<T>): Promise<T>
  /** How long to wait before more work is due. */
  restMs(): number
}

export function openPace(): Pace {
  let paidUntil = Number.NEGATIVE_INFINITY
  return {
    async timed(work) {
      const start = performance.now()
      try {
        return await work()
      } finally {
        paidUntil = Math.max(paidUntil, start - CREDIT_MS / SHARE) + (performance.now() - start) / SHARE
      }
    },
    restMs: () => Math.max(0, paidUntil - performance.now()),
  }
}

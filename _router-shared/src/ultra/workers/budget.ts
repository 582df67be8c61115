// The caps on tokens, money and time, held while workers run, with a reserve for verify.
import { CACHED_PER_TOKEN } from '../../config/pools-schema.ts'
import { because } from '../../messages/reason.ts'
import type { Event } from '../ledger/events.ts'
import type { Ledger } from '../ledger/ledger.ts'
import type { RunProgress, RunRequest, RunTasks } from '../ledger/state.ts'
import { tokensOf } from '../ledger/state.ts'
import { Pause } from '../pause.ts'
import { billOf, costOf } from './bill.ts'

/** The share of each cap that the climb may use. */
const CLIMB_SHARE = 0.85
/** Checks that use the model may go on to this share, to confirm the result. */
const CHECKS_SHARE = 0.93
/** After the climb come a monitor, a verifier and a judge. Under a small cap they need more than the rest of it. */
const RESERVED_WORKERS = 3
const LEAST_CLIMB_SHARE = 0.5

type SpentCap = 'maxTokens' | 'maxCost' | 'maxHours'

export interface Budget {
  /** Aborts, with the cap's name, when only the reserve is left. Researchers stop at it. */
  climb: AbortSignal
  /** Aborts, with a `Pause`, when a cap is spent. */
  all: AbortSignal
  /** Call after tokens were spent. */
  update(): void
  /** The cap that leaves no room for another round of this many tokens. */
  shortOf(tokens: number): SpentCap | undefined
  /** Until researchers are stopped. */
  climbSecondsLeft(): number
  /** Time for checks, after leaving some for the verifier and the judge. Less where they use the model, and so money. */
  secondsLeft(): number
  /** Learns how fast checks spend. */
  whileChecksSpend<T>(run: () => Promise<T>): Promise<T>
  exhaust(cap: SpentCap): void
  close(): void
}

export function watchBudget(state: RunRequest & RunProgress & RunTasks): Budget {
  const { maxTokens, maxCost, maxHours, workerMinutes } = state.terms.caps
  const capMs = maxHours * 3_600_000
  // Like the timers, this clock stands still while the machine sleeps.
  const start = performance.now() - state.activeMs
  const climb = new AbortController()
  const all = new AbortController()
  const exhaust = (cap: SpentCap): void => all.abort(new Pause('cap', because('paused.cap', cap)))
  const at = (ms: number, action: () => void) => setTimeout(action, Math.max(0, start + ms - performance.now()))
  const timers = [at(CLIMB_SHARE * capMs, () => climb.abort('maxHours')), at(capMs, () => exhaust('maxHours'))]

  /** Of each cap that spending uses up. */
  function sharesSpent(): [SpentCap, number][] {
    const tokens = Math.max(tokensOf(state.usage), state.usage.cached / CACHED_PER_TOKEN)
    const shares: [SpentCap, number][] = [['maxTokens', tokens / maxTokens]]
    return maxCost ? [...shares, ['maxCost', (costOf(billOf(state))?.amount ?? 0) / maxCost]] : shares
  }

  function climbShare(spent: number): number {
    const reserve = (RESERVED_WORKERS * spent) / Math.max(1, state.tasks.size)
    return Math.max(LEAST_CLIMB_SHARE, Math.min(CLIMB_SHARE, 1 - reserve))
  }

  const mostSpent = (): number => Math.max(...sharesSpent().map(([, spent]) => spent))
  const ofChecks = { share: 0, ms: 0 }

  let costBefore: number | undefined
  function update(): void {
    for (const [cap, spent] of sharesSpent()) {
      if (spent >= climbShare(spent)) climb.abort(cap)
      // Money cannot be taken back, so the run stops when one more request like the last would pass the cap.
      const next = cap === 'maxCost' ? spent - (costBefore ?? spent) : 0
      if (cap === 'maxCost') costBefore = spent
      if (spent + next >= 1) exhaust(cap)
    }
  }
  update()
  if (state.activeMs >= CLIMB_SHARE * capMs) climb.abort('maxHours')

  return {
    climb: climb.signal,
    all: all.signal,
    update,
    shortOf(tokens) {
      if (climb.signal.aborted) return climb.signal.reason
      // More tokens are taken to cost what those so far did.
      const growth = 1 + tokens / Math.max(1, tokensOf(state.usage))
      return sharesSpent().find(([, spent]) => spent * growth >= climbShare(spent))?.[0]
    },
    climbSecondsLeft: () => Math.max(0, start + CLIMB_SHARE * capMs - performance.now()) / 1000,
    secondsLeft() {
      const reserveMs = Math.min(((1 - CLIMB_SHARE) / 2) * capMs, 2 * workerMinutes * 60_000)
      const affordableMs = ofChecks.share > 0 ? ((CHECKS_SHARE - mostSpent()) * ofChecks.ms) / ofChecks.share : Infinity
      return Math.max(0, Math.min(affordableMs, start + capMs - reserveMs - performance.now())) / 1000
    },
    async whileChecksSpend(run) {
      const [before, began] = [mostSpent(), performance.now()]
      return run().finally(() => {
        ofChecks.share += mostSpent() - before
        ofChecks.ms += performance.now() - began
      })
    },
    exhaust,
    close: () => timers.forEach(clearTimeout),
  }
}

/** Logs what was spent, and holds it against the caps. */
export function spend(run: Ledger & { budget: Budget }, event: Event): void {
  try {
    run.record(event)
  } catch {
    // The ledger has aborted the run with this error, and the host's event loop is no place to throw it.
  }
  run.budget.update()
}

// The caps on tokens and time, held while workers run, with a reserve for verify.
import { because } from '../../messages/reason.ts'
import type { RunProgress, RunRequest, RunTasks } from '../ledger/state.ts'
import { tokensOf } from '../ledger/state.ts'
import { Pause } from '../pause.ts'

/** The share of each cap that the climb may use. */
const CLIMB_SHARE = 0.85
/** After the climb come a monitor, a verifier and a judge. Under a small cap they need more than the rest of it. */
const RESERVED_WORKERS = 3
const LEAST_CLIMB_SHARE = 0.5

type SpentCap = 'maxTokens' | 'maxHours'

export interface Budget {
  /** Aborts, with the cap's name, when only the reserve is left. Researchers stop at it. */
  climb: AbortSignal
  /** Aborts, with a `Pause`, when a cap is spent. */
  all: AbortSignal
  /** Call after tokens were spent. */
  update(): void
  /** The cap that leaves no room for another round of this many tokens. */
  shortOf(tokens: number): SpentCap | undefined
  /** Time for checks, after leaving some for the verifier and the judge. */
  secondsLeft(): number
  close(): void
}

export function watchBudget(state: RunRequest & RunProgress & RunTasks): Budget {
  const { maxTokens, maxHours, workerMinutes } = state.terms.caps
  const capMs = maxHours * 3_600_000
  // Like the timers, this clock stands still while the machine sleeps.
  const start = performance.now() - state.activeMs
  const climb = new AbortController()
  const all = new AbortController()
  const exhaust = (cap: SpentCap): void => all.abort(new Pause('cap', because('paused.cap', cap)))
  const at = (ms: number, action: () => void) => setTimeout(action, Math.max(0, start + ms - performance.now()))
  const timers = [at(CLIMB_SHARE * capMs, () => climb.abort('maxHours')), at(capMs, () => exhaust('maxHours'))]

  function climbTokens(): number {
    const reserve = (RESERVED_WORKERS * tokensOf(state.usage)) / Math.max(1, state.tasks.size)
    return Math.max(LEAST_CLIMB_SHARE * maxTokens, Math.min(CLIMB_SHARE * maxTokens, maxTokens - reserve))
  }

  function update(): void {
    if (tokensOf(state.usage) >= climbTokens()) climb.abort('maxTokens')
    if (tokensOf(state.usage) >= maxTokens) exhaust('maxTokens')
  }
  update()
  if (state.activeMs >= CLIMB_SHARE * capMs) climb.abort('maxHours')

  return {
    climb: climb.signal,
    all: all.signal,
    update,
    shortOf(tokens) {
      if (climb.signal.aborted) return climb.signal.reason
      return tokensOf(state.usage) + tokens >= climbTokens() ? 'maxTokens' : undefined
    },
    secondsLeft() {
      const reserveMs = Math.min(((1 - CLIMB_SHARE) / 2) * capMs, 2 * workerMinutes * 60_000)
      return Math.max(0, start + capMs - reserveMs - performance.now()) / 1000
    },
    close: () => timers.forEach(clearTimeout),
  }
}

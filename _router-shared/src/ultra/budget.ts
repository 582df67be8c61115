// The caps on tokens and time, held while workers run, with a reserve for verify.
import type { RunState } from './ledger/state.ts'
import { tokensOf } from './ledger/state.ts'
import { Pause } from './run.ts'

/** The share of each cap that the climb may use. */
const CLIMB_SHARE = 0.85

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

export function watchBudget(state: RunState): Budget {
  const { maxTokens, maxHours, workerMinutes } = state.terms.caps
  const capMs = maxHours * 3_600_000
  const start = Date.now() - state.activeMs
  const climb = new AbortController()
  const all = new AbortController()
  const exhaust = (cap: SpentCap): void =>
    all.abort(new Pause('cap', `caps.${cap} is spent; raise it in pools.json and resume`))
  const at = (ms: number, action: () => void) => setTimeout(action, Math.max(0, start + ms - Date.now()))
  const timers = [at(CLIMB_SHARE * capMs, () => climb.abort('maxHours')), at(capMs, () => exhaust('maxHours'))]

  function update(): void {
    if (tokensOf(state.usage) >= CLIMB_SHARE * maxTokens) climb.abort('maxTokens')
    if (tokensOf(state.usage) >= maxTokens) exhaust('maxTokens')
  }
  update()

  return {
    climb: climb.signal,
    all: all.signal,
    update,
    shortOf(tokens) {
      if (climb.signal.aborted) return climb.signal.reason
      return tokensOf(state.usage) + tokens >= CLIMB_SHARE * maxTokens ? 'maxTokens' : undefined
    },
    secondsLeft() {
      const reserveMs = Math.min(((1 - CLIMB_SHARE) / 2) * capMs, 2 * workerMinutes * 60_000)
      return Math.max(0, start + capMs - reserveMs - Date.now()) / 1000
    },
    close: () => timers.forEach(clearTimeout),
  }
}

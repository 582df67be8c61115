// The caps on one worker's tool calls and time. It is warned first, so that it can hand in what it has.
import type { Caps } from '../../config/pools.ts'
import { duration } from '../../messages/numbers.ts'
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import { SUBMIT } from './submit-tool.ts'

/** Refused calls that a worker gets, past its cap, in which to hand in what it has. */
const GRACE_CALLS = 4
const WARN_AT = 0.8
/** A worker that hung before this many calls has cost little, so it gets another go. */
const BARELY_STARTED = 3

/** A worker is told what it has left after so many more calls, or this share of its time. */
const TELL_EVERY = { calls: 5, share: 0.05 }

const TIME_WARNING = `Your time is nearly over. Call ${SUBMIT} with what you have, or the work is lost.`
const CALLS_SPENT = `Your tool calls are spent. Call ${SUBMIT} now with what you have, with status "partial".`

interface Overrun {
  status: 'partial' | 'timeout'
  problem: Reason
  worthRetrying?: boolean
}

export interface WorkerLimits {
  toolCalls: number
  requests: number
  /** Counts a tool call. A returned text refuses it. */
  onCall(name: string): string | undefined
  onRequest(): void
  /** The time and calls that are left, if they have changed much since it was last told. */
  whatIsLeft(): string | undefined
  release(): void
}

export function limitWorker(
  { maxToolCalls, workerMinutes }: Pick<Caps, 'maxToolCalls' | 'workerMinutes'>,
  /** Less than `workerMinutes` when the run will stop it sooner. */
  minutes: number,
  warn: (message: string) => void,
  cutOff: (overrun: Overrun) => void,
): WorkerLimits {
  const looping: Overrun = { status: 'partial', problem: because('worker.tooManyCalls', maxToolCalls) }
  const problem = because('worker.tooLong', workerMinutes)
  const limitMs = workerMinutes * 60_000
  const endsAt = performance.now() + minutes * 60_000
  let told = { calls: 0, msLeft: minutes * 60_000 }
  const timers = [
    setTimeout(warn, WARN_AT * minutes * 60_000, TIME_WARNING),
    setTimeout(() => cutOff({ status: 'timeout', problem, worthRetrying: limits.toolCalls < BARELY_STARTED }), limitMs),
  ]
  const limits: WorkerLimits = {
    toolCalls: 0,
    requests: 0,
    onCall(name) {
      if (++limits.toolCalls > maxToolCalls + GRACE_CALLS) cutOff(looping)
      return limits.toolCalls > maxToolCalls && name !== SUBMIT ? CALLS_SPENT : undefined
    },
    onRequest() {
      // Calls to tools that do not exist are never asked about, and a loop of them must end too.
      if (++limits.requests > maxToolCalls + 2 * GRACE_CALLS) cutOff(looping)
    },
    whatIsLeft() {
      const [calls, msLeft] = [limits.toolCalls, Math.max(0, endsAt - performance.now())]
      if (calls < told.calls + TELL_EVERY.calls && msLeft > told.msLeft - TELL_EVERY.share * limitMs) return undefined
      told = { calls, msLeft }
      return `[${duration(msLeft)} and ${Math.max(0, maxToolCalls - calls)} tool calls left]`
    },
    release: () => timers.forEach(clearTimeout),
  }
  return limits
}

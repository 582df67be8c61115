// The caps on one worker's tool calls and time. It is warned first, so that it can hand in what it has.
import type { Caps } from '../../config/pools.ts'
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import { SUBMIT } from './submit-tool.ts'

/** Refused calls that a worker gets, past its cap, in which to hand in what it has. */
const GRACE_CALLS = 4
const WARN_AT = 0.8
/** A worker that hung before this many calls has cost little, so it gets another go. */
const BARELY_STARTED = 3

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
  release(): void
}

export function limitWorker(
  { maxToolCalls, workerMinutes }: Caps,
  warn: (message: string) => void,
  cutOff: (overrun: Overrun) => void,
): WorkerLimits {
  const looping: Overrun = { status: 'partial', problem: because('worker.tooManyCalls', maxToolCalls) }
  const problem = because('worker.tooLong', workerMinutes)
  const limitMs = workerMinutes * 60_000
  const timers = [
    setTimeout(warn, WARN_AT * limitMs, TIME_WARNING),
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
    release: () => timers.forEach(clearTimeout),
  }
  return limits
}

// events.ndjson on disk: appended to by one process, read by any.
import { appendFileSync, existsSync, readFileSync, statSync, truncateSync } from 'node:fs'
import { basename, join } from 'node:path'
import { type Event, FORMAT, type Logged } from './events.ts'
import { format1Reader } from './format-1.ts'
import { fromLogLine, toLogLine } from './log-line.ts'
import { applyEvent, initialState } from './replay.ts'
import type { RunState } from './state.ts'

/** The wall clock may gain this much on the process's own before it is taken for sleep. */
const LEAST_SLEEP_MS = 5000

export const logFile = (dir: string): string => join(dir, 'events.ndjson')

/** A file's finished lines. A last one without its newline was torn by a crash and never took effect. */
export function wholeLines(file: string): Buffer {
  const bytes = existsSync(file) ? readFileSync(file) : Buffer.alloc(0)
  return bytes.subarray(0, bytes.lastIndexOf('\n') + 1)
}

/** Replays a run folder's log, showing each event to `onEvent`. Undefined when the run never started. */
export function readRun(dir: string, onEvent?: (event: Logged, state: RunState) => void): RunState | undefined {
  let state: RunState | undefined
  const fromFormat1 = format1Reader()
  const lines = new TextDecoder().decode(wholeLines(logFile(dir))).split('\n')
  for (const [index, line] of lines.entries()) {
    if (line.trim() === '') continue
    try {
      const stored = fromLogLine(line)
      const event = state?.format === 1 ? fromFormat1(stored, state) : stored
      if (state) {
        if (event.seq !== state.seq + 1) throw new Error(`event ${event.seq} stands where ${state.seq + 1} should`)
        applyEvent(state, event)
      } else if (event.type !== 'run.started') throw new Error('the log must begin with run.started')
      else if (event.format > FORMAT) throw new Error(`format ${event.format} needs a newer Router Trio`)
      else state = initialState(event)
      onEvent?.(event, state)
    } catch (cause) {
      throw new Error(`${logFile(dir)}, line ${index + 1}: ${(cause as Error).message}`, { cause })
    }
  }
  return state
}

/** Another process has the run now, and with it the run's lock and worktrees. */
export class TakenOver extends Error {}

/** Cuts off a torn line, and appends. The caller holds the run's lock, and appends nothing after a failure. */
export function logWriter(dir: string): (event: Event, seq: number) => Logged {
  const file = logFile(dir)
  let size = wholeLines(file).length
  if (existsSync(file)) truncateSync(file, size)
  let drift = Date.now() - performance.now()
  return (event, seq) => {
    if (size > 0 && !existsSync(file)) throw new Error(`${file} was deleted while the run was going`)
    // A lost lock is noticed up to a second late, which must not be enough for two writers to mix their lines.
    if (size > 0 && statSync(file).size !== size) throw new TakenOver(`another process has written to ${file}`)
    const at = Date.now()
    const slept = Math.round(at - performance.now() - drift)
    drift += slept
    const asleepMs = slept >= LEAST_SLEEP_MS ? slept : undefined
    const line = toLogLine({ seq, at, asleepMs, run: basename(dir), ...event })
    try {
      appendFileSync(file, line, { flush: event.type !== 'task.spent' })
    } catch (cause) {
      throw new Error(`${file} could not be written: ${(cause as Error).message}. Fix that and resume`, { cause })
    }
    size += Buffer.byteLength(line)
    // The state is fed what a replay would read, not the caller's objects.
    return fromLogLine(line)
  }
}

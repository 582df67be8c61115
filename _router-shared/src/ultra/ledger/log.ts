// events.ndjson on disk: appended to by one process, read by any.
import { appendFileSync, existsSync, readFileSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { type Event, FORMAT, type Logged } from './events.ts'
import { absorb, initialState, type RunState } from './state.ts'

export const logFile = (dir: string): string => join(dir, 'events.ndjson')

/** A file's finished lines. A last one without its newline was torn by a crash and never took effect. */
export function wholeLines(file: string): Buffer {
  const bytes = existsSync(file) ? readFileSync(file) : Buffer.alloc(0)
  return bytes.subarray(0, bytes.lastIndexOf('\n') + 1)
}

/** Replays a run folder's log, showing each event to `onEvent`. Undefined when the run never started. */
export function readRun(dir: string, onEvent?: (event: Logged, state: RunState) => void): RunState | undefined {
  let state: RunState | undefined
  const lines = new TextDecoder().decode(wholeLines(logFile(dir))).split('\n')
  for (const [index, line] of lines.entries()) {
    if (line.trim() === '') continue
    try {
      const event: Logged = JSON.parse(line)
      if (state) {
        if (event.seq !== state.seq + 1) throw new Error(`event ${state.seq + 1} is missing`)
        absorb(state, event)
      } else if (event.type !== 'run.started') throw new Error('the log must begin with run.started')
      else if (event.format !== FORMAT) throw new Error(`format ${event.format} needs a newer Router Trio`)
      else state = initialState(event)
      onEvent?.(event, state)
    } catch (cause) {
      throw new Error(`${logFile(dir)}, line ${index + 1}: ${(cause as Error).message}`, { cause })
    }
  }
  return state
}

/** Appends to a log, first cutting off a torn line. The caller holds the run's lock. */
export function logWriter(dir: string, run: string): (event: Event, seq: number) => Logged {
  const file = logFile(dir)
  let size = wholeLines(file).length
  let torn = existsSync(file)
  return (event, seq) => {
    const line = `${JSON.stringify({ seq, at: Date.now(), run, ...event })}\n`
    if (torn) truncateSync(file, size)
    // A full disk can leave half a line, which must not end up in the middle of the log.
    torn = true
    appendFileSync(file, line, { flush: !event.type.startsWith('task.') })
    torn = false
    size += Buffer.byteLength(line)
    // The state is fed what a replay would read, not the caller's objects.
    return JSON.parse(line)
  }
}

// The one writer of a run: every change of state is first a line in the log.
import { mkdirSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Event, Logged } from './events.ts'
import { logWriter, readRun } from './log.ts'
import { lockRun } from './runs.ts'
import { absorb, initialState, type RunState } from './state.ts'

export type Listener = (event: Logged, state: RunState) => void

export interface Ledger {
  /** The run folder. */
  readonly dir: string
  readonly state: RunState
  /** Aborts when the log can no longer be written: the disk is full, or another process took the run over. */
  readonly broken: AbortSignal
  record(event: Event): void
  /** Writes a file in the run folder. Do so before the event that refers to it. */
  save(file: string, text: string): void
  close(): Promise<void>
}

/** Locks the run. `first` is a new run's first event; without it the log is replayed. */
export async function openLedger(
  dir: string,
  listen: Listener,
  first?: Event & { type: 'run.started' },
): Promise<Ledger> {
  const failure = new AbortController()
  mkdirSync(dir, { recursive: true })
  const unlock = await lockRun(dir, cause => failure.abort(new Error('the lock on the run was lost', { cause })))
  // Giving up a lock that was already lost fails, and there is nothing more to do about it.
  const close = (): Promise<void> => unlock().catch(() => {})
  try {
    const append = logWriter(dir, basename(dir))
    const started = first && (append(first, 1) as Logged & { type: 'run.started' })
    const state = started ? initialState(started) : readRun(dir)
    if (!state) throw new Error(`${dir} holds no started run`)
    if (started) listen(started, state)
    return {
      dir,
      state,
      broken: failure.signal,
      record(event) {
        failure.signal.throwIfAborted()
        try {
          const logged = append(event, state.seq + 1)
          absorb(state, logged)
          listen(logged, state)
        } catch (error) {
          failure.abort(error)
          throw error
        }
      },
      save(file, text) {
        mkdirSync(dirname(join(dir, file)), { recursive: true })
        writeFileSync(join(dir, file), text)
      },
      close,
    }
  } catch (error) {
    await close()
    throw error
  }
}

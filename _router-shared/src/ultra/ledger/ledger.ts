// The one writer of a run: every change of state is first a line in the log.
import { mkdirSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Event, Logged } from './events.ts'
import { FORMAT } from './events.ts'
import { lockRun, waitForHeartbeat } from './lock.ts'
import { logWriter, readRun, TakenOver } from './log.ts'
import { applyEvent, initialState } from './replay.ts'
import type { RunState } from './state.ts'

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
  const unlock = await lockRun(dir, cause =>
    failure.abort(new TakenOver(`${dir} was deleted, or another process took the run over`, { cause })),
  )
  async function close(): Promise<void> {
    // Unlocking removes the lock whoever holds it, unless a heartbeat has shown it to be another's.
    if (failure.signal.reason instanceof TakenOver) await waitForHeartbeat()
    failure.abort(new Error(`run ${basename(dir)} is no longer going`))
    await unlock()
  }
  try {
    const append = logWriter(dir)
    const started = first && (append(first, 1) as Logged & { type: 'run.started' })
    const state = started ? initialState(started) : readRun(dir)
    if (!state) throw new Error(`${dir} holds no started run`)
    if (started) listen(started, state)
    const ledger: Ledger = {
      dir,
      state,
      broken: failure.signal,
      record(event) {
        failure.signal.throwIfAborted()
        if (state.format < FORMAT && event.type !== 'run.upgraded')
          ledger.record({ type: 'run.upgraded', format: FORMAT })
        try {
          const logged = append(event, state.seq + 1)
          applyEvent(state, logged)
          listen(logged, state)
        } catch (error) {
          failure.abort(error)
          throw error
        }
      },
      save(file, text) {
        failure.signal.throwIfAborted()
        mkdirSync(dirname(join(dir, file)), { recursive: true })
        writeFileSync(join(dir, file), text, { flush: true })
      },
      close,
    }
    return ledger
  } catch (error) {
    await close()
    throw error
  }
}

// Keeps a run folder's readable files current while the run goes. Nothing that fails here fails the run.
import type { Logged } from '../ultra/ledger/events.ts'
import { readRun } from '../ultra/ledger/log.ts'
import type { RunState } from '../ultra/ledger/state.ts'
import { drawFiles } from './draw.ts'
import { openJournals } from './journals.ts'
import { openPace } from './pace.ts'
import { type ViewOptions, viewOf } from './view.ts'

export interface ReportWriter {
  /** Call once the event is in the log and in the state. */
  onEvent(event: Logged, state: RunState): void
  /** Draws the latest state and leaves no timer. Never rejects. */
  flush(options?: ViewOptions): Promise<void>
}

const FIRST_DRAW_MS = 250
const LEAST_REST_MS = 3000
/** These come between timed checks, which a drawing would disturb. The ruling that follows them is drawn. */
const QUIET = new Set<Logged['type']>(['search.learned', 'checks.sent', 'checks.finished'])

/** `onProblem` hears of each failure to write; the next drawing tries again. */
export function openReportWriter(dir: string, onProblem: (error: Error) => void = () => {}): ReportWriter {
  const written = new Map<string, string>()
  const pace = openPace()
  let latest: RunState | undefined
  let append: ReturnType<typeof openJournals> | undefined
  let timer: NodeJS.Timeout | undefined
  let drawing: Promise<void> | undefined
  let isStale = false
  let restUntil = 0

  /** Appends what a crash or a failed write left out of the journals. */
  function catchUp(): void {
    try {
      const opened = openJournals(dir)
      const replayed = readRun(dir, opened)
      latest ??= replayed
      append = opened
    } catch (error) {
      onProblem(error as Error)
    }
  }

  async function draw(options?: ViewOptions): Promise<void> {
    isStale = false
    if (!append) catchUp()
    if (latest) await pace.timed(() => drawFiles(dir, viewOf(latest as RunState, options), written)).catch(onProblem)
    restUntil = performance.now() + Math.max(LEAST_REST_MS, pace.restMs())
  }

  function schedule(): void {
    if (timer || drawing || !isStale) return
    const onTime = async (): Promise<void> => {
      timer = undefined
      drawing = draw()
      await drawing
      drawing = undefined
      schedule()
    }
    timer = setTimeout(onTime, Math.max(FIRST_DRAW_MS, restUntil - performance.now())).unref()
  }

  catchUp()
  return {
    onEvent(event, state) {
      latest = state
      try {
        append?.(event, state)
      } catch (error) {
        append = undefined
        onProblem(error as Error)
      }
      isStale ||= !QUIET.has(event.type)
      schedule()
    },
    async flush(options) {
      while (drawing) await drawing
      clearTimeout(timer)
      timer = undefined
      drawing = draw(options)
      await drawing
      drawing = undefined
      // Only if an event came in meanwhile.
      schedule()
    },
  }
}

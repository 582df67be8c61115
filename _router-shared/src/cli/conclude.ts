// Prints how a run, or the lead's own work, ended, and gives the exit code for it.
import { isCleaned } from '../app/stored-runs.ts'
import type { Reason } from '../messages/reason.ts'
import { because, inWords } from '../messages/reason.ts'
import { summaryJson } from '../report/summary-json.ts'
import { finalSummary } from '../report/text.ts'
import { readRun } from '../ultra/ledger/log.ts'
import { isChoiceRefused, type RunState } from '../ultra/ledger/state.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import type { Invocation } from './command.ts'
import { ConflictError, EXIT, type ExitCode } from './exit.ts'
import type { Driven } from './headless.ts'

export function conclude(root: string, { run, reply, interrupted }: Driven, print: Invocation['print']): ExitCode {
  const state = run ? readRun(runDir(root, run)) : undefined
  if (state)
    print(
      summaryJson(state, false, root),
      `\n${finalSummary(state, { surface: 'cli', root, cleaned: isCleaned(root, state.id) })}`,
    )
  else if (interrupted) print({ error: 'interrupted', exitCode: EXIT.interrupted }, 'Interrupted.')
  else print({ reply }, reply ?? '')
  if (interrupted) return EXIT.interrupted
  return state ? exitCodeOf(state) : EXIT.done
}

function exitCodeOf(state: RunState): ExitCode {
  const { status, ending, withheld, chosen, gitBranch } = state
  if (status !== 'ended') return EXIT.paused
  if (isChoiceRefused(state) || (chosen && gitBranch?.withheld)) return EXIT.noResult
  if (ending?.outcome === 'failed') return EXIT.failed
  const isAnswer = ending?.answer && ending.outcome !== 'no-gain'
  return isAnswer || (ending?.outcome === 'verified' && !withheld) ? EXIT.done : EXIT.noResult
}

/** The error of an apply or undo that left the workspace alone. A conflict with the user's edits has its own exit code. */
export function nothingWas(
  done: 'applied' | 'written' | 'undone',
  problem: Reason,
  root: string,
  { id, language }: RunState,
): Error {
  const message = inWords(language, because('error.seePatch', because(`nothing.${done}`, problem), runDir(root, id)))
  return problem.code === 'apply.unwritable' ? new Error(message) : new ConflictError(message)
}

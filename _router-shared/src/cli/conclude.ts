// Prints how a run, or the lead's own work, ended, and gives the exit code for it.
import { finalSummary, summaryJson } from '../report/text.ts'
import { readRun } from '../ultra/ledger/log.ts'
import type { RunState } from '../ultra/ledger/state.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import type { Invocation } from './command.ts'
import { EXIT, type ExitCode } from './exit.ts'
import type { Driven } from './headless.ts'

export function conclude(root: string, { run, reply, interrupted }: Driven, print: Invocation['print']): ExitCode {
  const state = run ? readRun(runDir(root, run)) : undefined
  if (state) print(summaryJson(state, false, root), `\n${finalSummary(state, 'cli', root)}`)
  else if (interrupted) print({ error: 'interrupted', exitCode: EXIT.interrupted }, 'Interrupted.')
  else print({ reply }, reply ?? '')
  if (interrupted) return EXIT.interrupted
  return state ? exitCodeOf(state) : EXIT.done
}

function exitCodeOf({ status, ending, withheld }: RunState): ExitCode {
  if (status !== 'ended') return EXIT.paused
  if (ending?.outcome === 'failed') return EXIT.failed
  return ending?.outcome === 'answered' || (ending?.outcome === 'verified' && !withheld) ? EXIT.done : EXIT.noResult
}

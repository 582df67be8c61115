// Phase 4: the finalist that stands becomes the run's result, unless the judge turns it down.
import { currentVerifications } from '../ledger/state.ts'
import type { Steps } from '../objectives/kind.ts'
import { enterPhase, type Run } from '../run.ts'

export async function integrate(run: Run, steps: Steps): Promise<void> {
  enterPhase(run, 'integrate')
  const last = currentVerifications(run.state).at(-1)
  const ending = await (last && !last.failed ? steps.integrate(last) : steps.giveUp())
  if (ending) run.record({ type: 'result.reached', ending })
}

// Phase 4: the finalist that stands becomes the run's result, unless the judge turns it down.
import type { Kind } from '../objectives/kind.ts'
import { enter, type Run } from '../run.ts'
import { currentVerifications } from './verify.ts'

export async function integrate(run: Run, kind: Kind): Promise<void> {
  enter(run, 'integrate')
  const last = currentVerifications(run.state).at(-1)
  const ending = await (last && !last.failed ? kind.integrate(last) : kind.giveUp())
  if (ending) run.record({ type: 'result.reached', ending })
}

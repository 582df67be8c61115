// The ultra protocol. Each phase skips what the log already holds, so a resumed run is this same function.

import { kindOf } from '../objectives/kind.ts'
import type { Run } from '../run.ts'
import { climb } from './climb.ts'
import { integrate } from './integrate.ts'
import { review } from './review.ts'
import { survey } from './survey.ts'
import { verify, verifyChosen } from './verify.ts'

export async function runProtocol(run: Run): Promise<void> {
  const steps = await kindOf(run.state).steps(run)
  await survey(run, steps)
  await review(run)
  await verifyChosen(run, steps)
  // The judge can turn a finalist down, and what the verifier found can reopen the climb.
  while (!run.state.ending) {
    await climb(run, steps)
    await verify(run, steps)
    if (run.state.stop) await integrate(run, steps)
  }
}

// The ultra protocol. Each phase skips what the log already holds, so a resumed run is this same function.

import { kindOf } from '../objectives/kinds.ts'
import type { Run } from '../run.ts'
import { climb } from './climb.ts'
import { integrate } from './integrate.ts'
import { survey } from './survey.ts'
import { verify } from './verify.ts'

export async function conduct(run: Run): Promise<void> {
  const kind = kindOf(run)
  await survey(run, kind)
  // The judge can turn a finalist down, or send the climb back to mend what the verifier found.
  while (!run.state.ending) {
    await climb(run, kind)
    await verify(run, kind)
    await integrate(run, kind)
  }
}

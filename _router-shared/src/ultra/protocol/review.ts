// Between survey and climb: the checks are written down and, if the user asked for that, the run waits for them to be read.
import { because } from '../../messages/reason.ts'
import { acceptBrief, keepBrief } from '../ledger/kept-brief.ts'
import { Pause } from '../pause.ts'
import type { Run } from '../run.ts'

export async function review(run: Run): Promise<void> {
  const { state } = run
  if (state.review === 'open') {
    await acceptBrief(run)
    run.record({ type: 'review.ended' })
  }
  await keepBrief(run)
  if (state.brief.review && !state.review && !state.ending) throw new Pause('review', because('pause.review'))
}

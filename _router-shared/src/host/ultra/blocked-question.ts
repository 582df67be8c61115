// Asks the user for what a blocked run needs, and resumes it. The run is paused meanwhile, so no cap on time is spent.
import { answerBlocked } from '../../app/answer.ts'
import { storedState, withReportWriter } from '../../app/stored-runs.ts'
import { reasonFor } from '../../messages/reason.ts'
import { withoutPageToken } from '../../report/live/server.ts'
import { resumeNotice } from '../../report/text.ts'
import { viewOf } from '../../report/view.ts'
import { fenced } from '../../text.ts'
import { pathsToUnlock } from '../../ultra/pause.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { askUser, showNotice } from '../dsh/user.ts'
import type { LiveRun } from './live-runs.ts'

const open = new WeakMap<Agent, AbortController>()

/** A session that starts or resumes a run has no more use for it. */
export const withdrawQuestion = (agent: Agent): void => open.get(agent)?.abort()

/** Call once `run` is done. */
export async function askIfBlocked(
  ctx: Context,
  agent: Agent,
  run: LiveRun,
  resume: () => Promise<LiveRun>,
): Promise<void> {
  const { id, pause } = run.driver.state
  if (pause?.cause !== 'blocked') return
  const { say, word } = viewOf(run.driver.state)
  const paths = pathsToUnlock(pause.detail)
  const [unlock, go, wait] = [
    say('ask.blocked.unlock', paths.join(say('comma'))),
    say('ask.blocked.go'),
    say('ask.blocked.wait'),
  ]
  const options = [...(paths.length > 0 ? [unlock] : []), go, wait]
  const asking = new AbortController()
  open.set(agent, asking)
  const release = agent.ctx.effect(() => () => asking.abort())
  try {
    await agent.whenIdle()
    const question = { question: say('ask.blocked'), detail: fenced(word(pause.detail)), options }
    const answer = await askUser(ctx, agent, question, asking.signal)
    open.delete(agent)
    // The run may have been resumed from a terminal meanwhile.
    if (answer.kind !== 'answered' || answer.text === wait || storedState(run.root, id).status !== 'paused') return
    const text = options.includes(answer.text) ? undefined : withoutPageToken(answer.text)
    await withReportWriter(run.root, id, opened =>
      answerBlocked(opened, { text, unlock: answer.text === unlock ? paths : [] }),
    )
    showNotice(agent, resumeNotice((await resume()).driver.state))
  } catch (error) {
    if (!asking.signal.aborted) showNotice(agent, word(reasonFor(error)))
  } finally {
    release()
  }
}

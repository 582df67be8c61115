// Until a session has had a turn, the web UI stays on its start page, where no answer to a command can be seen.
import type { Agent, Message } from './context.ts'
import { history } from './history.ts'
import { notice } from './messages.ts'

/** Gives such a session an empty turn, for which DSH makes no model request. */
export async function leaveStartPage(agent: Agent): Promise<void> {
  if (agent.status !== 'idle' || history(agent.session).some(({ type }) => type === 'turn/start')) return
  const waker = notice(agent.session, 'The user ran a command.')
  let waiting: Message[] = []
  const stopEmptying = agent.ctx.on(
    'agent/pre-step',
    async ({ messages }) => {
      stopEmptying()
      waiting = messages.filter(({ id }) => id !== waker.id)
      return { kind: 'enter', messages: [] }
    },
    { prepend: true },
  )
  agent.followup(waker)
  await agent.whenIdle().finally(stopEmptying)
  for (const message of waiting) agent.inject(message)
}

// The moments before a model request at which a plugin can act. Child sessions are left out of all.
import type { Agent, Context, Message } from './context.ts'
import { isFromUser } from './messages.ts'

type StepDecision = { kind: 'reject' } | { kind: 'enter'; messages: Message[] }

declare module './context.ts' {
  interface HostEvents {
    'agent/pre-step'(
      event: { agent: Agent; messages: Message[] },
      next: () => Promise<StepDecision>,
    ): Promise<StepDecision>
    'agent/session-start'(event: { agent: Agent }): void
  }
}

/** A user's fork has a parent session too, so only the origin tells. */
export const isChild = (agent: Agent): boolean => agent.session.header.origin === 'subagent'

/** A message is about to be sent, and the prompt and tools can still change. It is not in the history yet. */
export function onMessageClaimed(ctx: Context, listener: (agent: Agent, message: Message) => void): void {
  ctx.on('agent/inbox/claimed', ({ agent, message }) => {
    if (!isChild(agent)) listener(agent, message)
  })
}

/** The request's prompt and tools are now fixed. The messages that `listener` returns travel with it. */
export function onRequestFixed(ctx: Context, listener: (agent: Agent) => Message[]): void {
  ctx.on('agent/pre-step', async ({ agent }, next) => {
    const decision = await next()
    // A step with nothing to say would end the turn; adding to it could buy a request.
    if (decision.kind === 'reject' || decision.messages.length === 0 || isChild(agent)) return decision
    return { ...decision, messages: [...decision.messages, ...listener(agent)] }
  })
}

/** A session was made, forked, or loaded after a restart. The messages wait for its next step. `listener` must not reject. */
export function onSessionOpened(ctx: Context, listener: (agent: Agent) => Promise<Message[]>): void {
  ctx.on('agent/session-start', async ({ agent }) => {
    for (const message of isChild(agent) ? [] : await listener(agent)) agent.inject(message)
  })
}

/** The user has spoken. The messages that `listener` resolves to go before theirs. */
export function beforeUserTurn(ctx: Context, listener: (agent: Agent) => Promise<Message[]>): void {
  ctx.on('agent/pre-step', async ({ agent }, next) => {
    const decision = await next()
    if (decision.kind === 'reject' || isChild(agent) || !decision.messages.some(isFromUser)) return decision
    return { ...decision, messages: [...(await listener(agent)), ...decision.messages] }
  })
}

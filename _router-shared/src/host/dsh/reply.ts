// A reply that no model writes. It is the only place in the web UI where a plugin can show Markdown and links.
import type { Agent, Message } from './context.ts'
import type { StreamChunk } from './llm.ts'
import { isFromUser } from './messages.ts'

export interface OwnReply {
  markdown: string
  /** Stands where a model's thinking would. Some servers refuse a history in which a reply has none. */
  note: string
}

async function* chunksOf({ markdown, note }: OwnReply): AsyncGenerator<StreamChunk> {
  const blocks = [
    { type: 'reasoning', text: note },
    { type: 'text', text: markdown },
  ] as const
  for (const [index, block] of blocks.entries()) {
    yield { type: 'block-start', index, blockType: block.type }
    yield { type: `${block.type}-delta`, index, text: block.text }
    yield { type: 'block-end', index, block }
  }
  yield { type: 'finish', reason: { kind: 'stop' } }
}

/** Starts a turn with `message`, and answers it. If the user speaks in the same step, the model answers both. */
export function supplyReply(agent: Agent, message: Message, reply: OwnReply): void {
  const claimed = new Map<number, Message[]>()
  let turn: number | undefined
  const listeners = [
    agent.ctx.on('agent/inbox/claimed', event => {
      claimed.set(event.turn, [...(claimed.get(event.turn) ?? []), event.message])
      if (event.message.id === message.id) turn = event.turn
    }),
    agent.ctx.on(
      'llm/stream',
      ({ sessionId, purpose }, next) => {
        if (turn === undefined || sessionId !== agent.session.id || purpose) return next()
        for (const stop of listeners) stop()
        // A later turn, if this one was cancelled before its request.
        const isOurs = Math.max(...claimed.keys()) === turn && !claimed.get(turn)?.some(isFromUser)
        return isOurs ? chunksOf(reply) : next()
      },
      { prepend: true },
    ),
  ]
  agent.followup(message)
}

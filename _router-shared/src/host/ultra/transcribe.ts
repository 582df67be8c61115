// Turns what a worker's session logs into the steps of its transcript.
import { withoutWebPage } from '../../lanes/openai/failure.ts'
import type { TranscriptStep } from '../../report/transcripts.ts'
import type { Context, Message, Session, SessionEvent } from '../dsh/context.ts'
import type { LlmBlock } from '../dsh/llm.ts'
import { textOf } from '../dsh/messages.ts'

type LoggedBlock = LlmBlock & { isError?: boolean }

/** To the host, a command that failed is a tool call that worked. */
const FAILED_COMMAND = /^\[(?:exit code|timed out) /m

/** Arguments that are not a JSON object are shown as they came. */
function argumentsOf(json: string): Record<string, string> {
  try {
    const entries = Object.entries(JSON.parse(json))
    return Object.fromEntries(
      entries.map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value, null, 2)]),
    )
  } catch {
    return { '': json }
  }
}

function stepOf(block: LoggedBlock): TranscriptStep[] {
  switch (block.type) {
    case 'text':
    case 'reasoning':
      return block.text.trim() ? [{ kind: block.type === 'text' ? 'answer' : 'thought', text: block.text }] : []
    case 'tool-call':
      return [{ kind: 'call', id: block.id, name: block.name, args: argumentsOf(block.arguments) }]
    case 'tool-result': {
      const text = textOf(block.content)
      return [{ kind: 'result', id: block.toolCallId, text, failed: block.isError || FAILED_COMMAND.test(text) }]
    }
    default:
      return []
  }
}

function stepsOf({ type, data }: SessionEvent): TranscriptStep[] {
  if (type === 'user/message') return [{ kind: 'prompt', text: textOf((data as Message).content) }]
  if (type === 'turn/end') {
    const { error } = (data as { reason: { error?: { message: string } } }).reason
    return error ? [{ kind: 'error', text: withoutWebPage(error.message) }] : []
  }
  if (type !== 'assistant/message' && type !== 'tool/result') return []
  return (data as { message: { content: LoggedBlock[] } }).message.content.flatMap(stepOf)
}

export function transcribe(ctx: Context, own: Session, onStep: (step: TranscriptStep) => void): void {
  ctx.on('session/event', (session, event) => {
    if (session.id === own.id) for (const step of stepsOf(event)) onStep(step)
  })
}

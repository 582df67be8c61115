// A slash command whose answer is seen in full, in the user's language, also as a session's first input.
import type { Voice } from '../messages/voice.ts'
import type { Agent, CommandDefinition, CommandResult, Context } from './dsh/context.ts'
import { leaveStartPage } from './dsh/start-page.ts'
import { unfoldable } from './dsh/user.ts'

export interface CommandCall {
  agent: Agent
  input: string
  signal: AbortSignal
  voice: Voice
}

interface SlashCommand {
  name: string
  description: string
  hint: string
  answer(call: CommandCall): string | Promise<string>
}

export function registerCommand(ctx: Context, { name, description, hint, answer }: SlashCommand): void {
  const handler: CommandDefinition['handler'] = async ({ agent, rawInput, signal }) => {
    // The messages load with the first command, not at a session's start.
    const voice = (await import('./language.ts')).sessionVoice(ctx, agent)
    let result: CommandResult
    try {
      result = { kind: 'success', text: await answer({ agent, input: rawInput.trim(), signal, voice }) }
    } catch (error) {
      result = { kind: 'error', text: voice.explain(error) }
    }
    await leaveStartPage(agent)
    return { ...result, text: unfoldable(result.text) }
  }
  ctx.commands.register({ name, description, input: { hint }, handler })
}

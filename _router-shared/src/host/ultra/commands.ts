// What every preset has of ultra runs: the commands, since a summary may be read in any session, and the run's line.
// The engine behind them loads on first use, not at a session's start.
import type { PresetId } from '../../routing/tiers.ts'
import { registerCommand } from '../command.ts'
import type { Agent, Context, Message } from '../dsh/context.ts'
import { beforeUserTurn, onSessionOpened } from '../dsh/steps.ts'
import { closeAbandonedCards } from './card.ts'
import { runLines } from './run-lines.ts'

export function mountUltraCommands(ctx: Context, preset: PresetId): void {
  registerCommand(ctx, {
    name: 'ultra',
    description: 'Start, watch, steer or stop an ultra run',
    hint: 'run [--review] TASK | status | open | steer TEXT | stop | resume | apply [--branch NAME] | undo',
    async answer(call) {
      if (preset !== 'router-ultra' && /^run\b/i.test(call.input)) throw new Error(call.voice.say('error.otherPreset'))
      return (await import('./handlers.ts')).ultraCommand(ctx, call)
    },
  })
  registerCommand(ctx, {
    name: 'lanes',
    description: 'Show which models serve each lane',
    hint: '[--probe]',
    answer: async call => (await import('../lanes/report.ts')).lanesReport(ctx, call),
  })

  async function news(agent: Agent, justOpened = false): Promise<Message[]> {
    try {
      if (justOpened) closeAbandonedCards(agent.session)
      if (runLines(agent.session).size === 0) return []
      return await (await import('./status-line.ts')).catchUp(ctx, agent, justOpened)
    } catch (error) {
      ctx.logger('router-trio').warn("a run's line could not be brought up to date: %s", error)
      return []
    }
  }
  onSessionOpened(ctx, agent => news(agent, true))
  beforeUserTurn(ctx, news)
}

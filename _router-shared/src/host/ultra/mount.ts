// The ultra tools and commands. The engine behind them loads on first use, not at a session's start.
import { BriefSchema } from '../../config/brief.ts'
import { offeredSchema } from '../../shape.ts'
import type { CommandDefinition, CommandResult, Context, HostToolCall } from '../dsh/context.ts'
import { textBlocks } from '../dsh/messages.ts'
import { leaveStartPage } from '../dsh/start-page.ts'
import { unfoldable } from '../dsh/user.ts'
import { ControlSchema } from './control.ts'

export function mountUltra(ctx: Context): void {
  const tool = (
    name: string,
    description: string,
    schema: object,
    execute: (args: unknown, call: HostToolCall) => Promise<string>,
  ) =>
    ctx.tools.register({
      name,
      description,
      parameters: offeredSchema(schema),
      output: { schema: { type: 'string' }, render: (_, text: string) => textBlocks(text) },
      execute,
    })

  const command = (
    name: string,
    description: string,
    hint: string,
    answer: (call: Parameters<CommandDefinition['handler']>[0]) => Promise<string>,
  ) =>
    ctx.commands.register({
      name,
      description,
      input: { hint },
      async handler(call) {
        const { kind, text } = await answer(call).then(
          (text): CommandResult => ({ kind: 'success', text }),
          (error: Error): CommandResult => ({ kind: 'error', text: error.message }),
        )
        await leaveStartPage(call.agent)
        return { kind, text: unfoldable(text) }
      },
    })

  const handlers = () => import('./handlers.ts')

  tool(
    'ultra_run',
    'Start a background run in which an ensemble surveys, tries rival solutions against runnable checks, verifies the best and applies it; or researches a question. For a feature, a bug, an optimisation or real research, not for small tasks. Usually give only task, kind and size.',
    BriefSchema,
    async (args, call) => (await handlers()).runTool(ctx, args, call),
  )
  tool('ultra_control', 'Steer, show, stop or resume the run, when the user asks.', ControlSchema, async (args, call) =>
    (await handlers()).controlTool(ctx, args, call),
  )
  command(
    'ultra',
    'Start, watch, steer or stop an ultra run',
    'run TASK | status | steer TEXT | stop | resume | apply | undo',
    async call => (await handlers()).ultraCommand(ctx, call),
  )
  command('lanes', 'Show which models serve each lane', '[--probe]', async ({ agent, rawInput, signal }) => {
    const flag = rawInput.trim()
    if (flag !== '' && flag !== '--probe') throw new Error('Usage: /lanes [--probe]')
    return (await import('../lanes/report.ts')).lanesReport(ctx, agent, { probe: flag !== '', signal })
  })
}

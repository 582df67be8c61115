// The ultra tools. The engine behind them loads on first use, not at a session's start.
import { BriefSchema } from '../../config/brief.ts'
import { offeredSchema } from '../../shape.ts'
import type { Context, HostToolCall } from '../dsh/context.ts'
import { textBlocks } from '../dsh/messages.ts'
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

  const handlers = () => import('./handlers.ts')

  tool(
    'ultra_run',
    'Start a background run in which an ensemble surveys, tries rival solutions against runnable checks, verifies the best and applies it; or researches a question. For a feature, a bug, an optimisation or real research, not for small tasks. Usually give only task, kind and size.',
    BriefSchema,
    async (args, call) => (await handlers()).runTool(ctx, args, call),
  )
  tool(
    'ultra_control',
    'Steer, show, stop, resume or apply the run, when the user asks.',
    ControlSchema,
    async (args, call) => (await handlers()).controlTool(ctx, args, call),
  )
}

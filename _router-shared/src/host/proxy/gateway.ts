// The plugin of the one DSH that holds the keys during an experiment. It runs no agent, and only serves models.
import { once } from 'node:events'
import type { Pools } from '../../config/pools.ts'
import { serveModels } from '../../lanes/proxy/socket.ts'
import type { Context } from '../dsh/context.ts'
import { createHeadlessAgent, exitHost } from '../dsh/headless.ts'
import { MARK } from '../headless-messages.ts'
import { openLanes } from '../lanes/open.ts'
import { requireSessionModel } from '../lanes/resolve.ts'
import { hostModels, type OpenPools } from './source.ts'

export interface GatewayConfig {
  socket: string
  /** The user's own first. */
  pools: Pools[]
}

/** `keyVariables` are the names of those that hold a key. */
export type GatewayReport = { keyVariables: string[] } | { error: string }

export const name = 'router-trio-gateway'
export const inject = ['agents', 'agentDefaultModel', 'sessions']

async function serve(ctx: Context, { socket, pools }: GatewayConfig): Promise<GatewayReport> {
  const agent = await createHeadlessAgent(ctx, { apply() {} }, {})
  await requireSessionModel(ctx, agent)
  const all = await Promise.all(pools.map(async each => ({ ...(await openLanes(ctx, agent, each)), pools: each })))
  const stop = await serveModels(await hostModels(ctx, agent, all as OpenPools[] as [OpenPools]), socket)
  ctx.effect(() => stop)
  return { keyVariables: all.flatMap(({ secrets }) => secrets.names) }
}

export function apply(ctx: Context, config: GatewayConfig): void {
  // The command closes the pipe to stop us, and so does its death.
  void once(process.stdin.resume(), 'close').then(() => exitHost(ctx))
  // Not awaited: the session waits for the loader, which waits for this function.
  void serve(ctx, config)
    .catch(({ message }: Error): GatewayReport => ({ error: message }))
    .then(report => process.stdout.write(`\n${MARK}${JSON.stringify(report)}\n`))
}

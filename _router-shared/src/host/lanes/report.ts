// The answer to `/lanes`.

import { loadPools } from '../../config/pools.ts'
import { dshHome, poolsFile } from '../../home.ts'
import { overviewOf, overviewText } from '../../lanes/overview.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { resolveLanes } from './resolve.ts'

/** Rejects with the message that a run would fail with. `probe` pings every endpoint for one token. */
export async function lanesReport(
  ctx: Context,
  agent: Agent,
  { probe, signal }: { probe: boolean; signal?: AbortSignal },
): Promise<string> {
  const file = poolsFile(dshHome())
  const pools = loadPools(file, process.env)
  const { session, ping } = await resolveLanes(ctx, agent, pools)
  return overviewText(await overviewOf(pools, { session, ping: probe ? ping : undefined, signal }), pools, file)
}

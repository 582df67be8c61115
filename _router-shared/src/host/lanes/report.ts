// The answer to `/lanes`.

import { loadPools } from '../../config/pools.ts'
import { dshHome, poolsFile } from '../../home.ts'
import { overviewOf, overviewText } from '../../lanes/overview.ts'
import { Refusal } from '../../messages/reason.ts'
import type { CommandCall } from '../command.ts'
import type { Context } from '../dsh/context.ts'
import { resolveLanes } from './resolve.ts'

/** Rejects with the message that a run would fail with. `--probe` pings every endpoint for one token. */
export async function lanesReport(ctx: Context, { agent, input, signal, voice }: CommandCall): Promise<string> {
  if (input !== '' && input !== '--probe') throw new Refusal('usage.lanes')
  const file = poolsFile(dshHome())
  const pools = loadPools(file, process.env)
  const { session, ping } = await resolveLanes(ctx, agent, pools)
  return overviewText(await overviewOf(pools, { session, ping: input ? ping : undefined, signal }), pools, file, voice)
}

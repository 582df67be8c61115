// router-trio lanes: who would serve each lane of a run started now.
import { loadPools } from '../config/pools.ts'
import { dshHome, type Environment, hostEnvironment, poolsFile } from '../home.ts'
import type { Lane, UrlEndpoint } from '../lanes/endpoint.ts'
import { checkLanes } from '../lanes/order.ts'
import { type Overview, overviewOf, overviewText } from '../lanes/overview.ts'
import type { Ping } from '../lanes/probe.ts'
import { defineCommand } from './command.ts'
import { EXIT } from './exit.ts'

export default defineCommand({
  details:
    'Providers are listed as unchecked, since only DSH knows them: /lanes in a Router Ultra session checks them.',
  options: {
    probe: {
      type: 'boolean',
      help: 'ask every URL endpoint for one token, and time it; exit 1 if a lane has none that answers',
    },
  },
  async run({ options, print }) {
    const home = dshHome()
    const env = hostEnvironment()
    const pools = loadPools(poolsFile(home), env)
    await checkLanes(pools, env)
    const overview = await overviewOf(pools, { ping: options.probe ? await urlPing(env) : undefined })
    print(overview, overviewText(overview, pools, poolsFile(home)))
    const isDown = ({ endpoints }: Overview[Lane]): boolean =>
      endpoints.length > 0 && endpoints.every(({ problem }) => problem !== undefined)
    return Object.values(overview).some(isDown) ? EXIT.failed : EXIT.done
  },
})

async function urlPing(env: Environment): Promise<Ping> {
  const { pingUrl } = await import('../lanes/openai/client.ts')
  return (endpoint, signal) => pingUrl(endpoint as UrlEndpoint, env, signal)
}

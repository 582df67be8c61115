// Connects the engine to this host for one run. Whatever is wrong with the set-up is found here, before any token.
import { join } from 'node:path'
import { dshHome, poolsFile } from '../../home.ts'
import { loadPools } from '../../lanes/pools.ts'
import { checkSlurm, slurmShell } from '../../ultra/checks/slurm/shell.ts'
import type { Ports } from '../../ultra/engine.ts'
import type { Listener } from '../../ultra/ledger/ledger.ts'
import { fenced } from '../../ultra/workers/briefing.ts'
import { runDir } from '../../ultra/workspace/layout.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { sessionPolicy } from '../dsh/sandbox.ts'
import { askUser } from '../dsh/user.ts'
import { openLanes } from '../lanes/open.ts'
import type { Card } from './card.ts'
import { checkSandbox, sandboxShell } from './shell.ts'
import { hostWorkers } from './workers.ts'

const ALLOW = 'Run them on the cluster'

export const rootOf = (ctx: Context, agent: Agent): string => sessionPolicy(ctx, agent).workspaceRoot

export function requireWritable(ctx: Context, agent: Agent): void {
  if (sessionPolicy(ctx, agent).mode !== 'read-only') return
  throw new Error(
    'This session is read-only, and a run must write to the workspace. Switch its permissions to workspace-write.',
  )
}

export interface PortOptions {
  id: string
  card: Card
  listen: Listener
  /** A question runs no commands, so it needs neither sandbox nor cluster. */
  runsChecks: boolean
  /** Given on a terminal, where nobody can be asked. */
  allowCluster?: boolean
}

export async function openPorts(ctx: Context, agent: Agent, options: PortOptions): Promise<Ports & { close(): void }> {
  const { id, card, listen, runsChecks, allowCluster } = options
  requireWritable(ctx, agent)
  const root = rootOf(ctx, agent)
  const pools = loadPools(poolsFile(dshHome()), process.env)
  const runner = runsChecks ? pools.runner : undefined
  if (runner && allowCluster === false) {
    throw new Error(
      "pools.json sends checks to Slurm, outside DSH's sandbox. To agree to that without being asked, pass --allow-cluster.",
    )
  }
  // No route is registered until a worker starts, so a failure below leaves nothing to dispose of.
  const { lanes, secrets, routeOf, dispose } = await openLanes(ctx, agent, pools)
  const shell = sandboxShell(ctx, agent, { secrets, passEnv: pools.passEnv, writable: pools.writable })
  if (runsChecks) await checkSandbox(shell, root, AbortSignal.timeout(120_000))
  if (runner) await checkSlurm(runner)

  async function approve(commands: string[], signal: AbortSignal): Promise<boolean> {
    if (allowCluster) return true
    const question =
      "Run these checks on Slurm? There they run outside DSH's sandbox, on your code and on changes that the monitor approves."
    const answer = await askUser(
      ctx,
      agent,
      { question, detail: fenced(commands.join('\n')), options: [ALLOW, 'Pause the run'] },
      signal,
    )
    return answer.kind === 'answered' && answer.text === ALLOW
  }

  return {
    root,
    pools,
    lanes,
    shell,
    listen,
    workers: hostWorkers(ctx, agent, { routeOf, shell, secrets, web: pools.web, card }),
    cluster: runner && {
      approve,
      shell: slurmShell({ runner, dir: join(runDir(root, id), 'slurm'), passEnv: pools.passEnv, secrets }),
    },
    close: dispose,
  }
}

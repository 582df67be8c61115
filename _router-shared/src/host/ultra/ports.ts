// Connects the engine to this host for one run. Whatever is wrong with the set-up is found here, before any token.
import type { CheckPorts, Ports } from '../../app/ports.ts'
import { isTemporary } from '../../app/project.ts'
import type { Brief } from '../../config/brief.ts'
import { type Pools, userPools } from '../../config/pools.ts'
import { userRoles } from '../../config/roles.ts'
import { projectSecrets } from '../../lanes/project-secrets.ts'
import type { Secrets } from '../../lanes/secrets.ts'
import { because, type Reason, Refusal } from '../../messages/reason.ts'
import { PAGE_TOKEN } from '../../report/live/server.ts'
import { fenced } from '../../text.ts'
import { checkSlurm, jobsDir, slurmShell } from '../../ultra/checks/slurm/shell.ts'
import type { Terms } from '../../ultra/ledger/events.ts'
import type { Listener } from '../../ultra/ledger/ledger.ts'
import { runDir } from '../../ultra/workspace/layout.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { inPlanMode } from '../dsh/history.ts'
import { sessionPolicy } from '../dsh/sandbox.ts'
import { askUser } from '../dsh/user.ts'
import { openLanes } from '../lanes/open.ts'
import { hostSecrets, resolveLanes } from '../lanes/resolve.ts'
import { sessionVoice } from '../language.ts'
import type { Card } from './card.ts'
import { type Isolation, isolate } from './isolation.ts'
import { modelAccessFor } from './model-consent.ts'
import { terminals } from './terminal.ts'
import { hostWorkers, type WorkerOptions } from './workers.ts'

export const rootOf = (ctx: Context, agent: Agent): string => sessionPolicy(ctx, agent).workspaceRoot

export function requireWritable(ctx: Context, agent: Agent): void {
  if (sessionPolicy(ctx, agent).mode === 'read-only') throw new Refusal('error.readOnly')
}

/** Throws what is wrong with the user's lanes or roles. It needs no brief, so it can come before the lead's first request. */
export async function requireLanes(ctx: Context, agent: Agent): Promise<void> {
  userRoles(terminals.get(agent)?.roles)
  await resolveLanes(ctx, agent, userPools())
}

interface PortOptions {
  id: string
  card: Card
  listen: Listener
  onStep: WorkerOptions['onStep']
  /** A question needs no cluster, and goes without experiments where commands would be refused. */
  runsChecks: boolean
  brief: Brief
  /** Those of a run that is resumed. */
  earlier?: Terms
}

export async function openPorts(
  ctx: Context,
  agent: Agent,
  options: PortOptions,
): Promise<Ports & { secrets: Secrets; close(): void }> {
  const { id, card, listen, onStep, runsChecks, brief, earlier } = options
  requireWritable(ctx, agent)
  const pools = userPools()
  if (runsChecks && pools.runner && terminals.get(agent)?.allowCluster === false) {
    throw new Error(
      "pools.json sends checks to Slurm, outside DSH's sandbox. To agree to that without being asked, pass --allow-cluster.",
    )
  }
  const named = terminals.get(agent)?.roles
  // A folder that was named is not read again unasked: it may lie in the workspace.
  const roles = named === undefined && earlier?.roles?.isNamed ? earlier.roles : userRoles(named)
  // No route is registered until a request needs it, so a failure below leaves nothing to dispose of.
  const { lanes, secrets: keys, routeOf, dispose } = await openLanes(ctx, agent, pools)
  const secrets = allSecrets(rootOf(ctx, agent), keys)
  const isolation = await isolate(ctx, agent, pools, secrets)
  const { shell, sealedHome } = isolation
  return {
    root: rootOf(ctx, agent),
    pools,
    roles,
    lanes,
    listen,
    shell,
    sealedHome,
    ...(runsChecks
      ? await provenShells(ctx, agent, { id, pools, secrets, isolation })
      : { noCommands: await whyNoCommands(ctx, agent, pools, isolation) }),
    network: pools.web ? (await import('../../ultra/web/network.ts')).INTERNET : undefined,
    workers: hostWorkers(ctx, agent, { routeOf, shell, secrets, web: pools.web, card, onStep }),
    modelAccess: await modelAccessFor(
      ctx,
      agent,
      { pools, lanes, secrets: keys, routeOf },
      { root: rootOf(ctx, agent), brief, hadAccess: earlier?.checksUseModel, isSealed: sealedHome !== undefined },
    ),
    secrets,
    close: dispose,
  }
}

const allSecrets = (root: string, keys: Secrets): Secrets => ({
  ...keys,
  // DSH's logs hold the links to live pages, and a worker may come across those.
  values: [...keys.values, PAGE_TOKEN],
  project: projectSecrets(root, process.env),
})

/** What would refuse a run that changes files. */
async function whyNoCommands(
  ctx: Context,
  agent: Agent,
  pools: Pools,
  isolation: Isolation,
): Promise<Reason | undefined> {
  const root = rootOf(ctx, agent)
  if (inPlanMode(agent.session)) return because('noCommands.planMode')
  if (!isolation.sealedHome && isTemporary(root) && !pools.allowTempWorkspace) return because('noCommands.temporary')
  return isolation.requireCommands().then(
    () => undefined,
    error => because(error instanceof Refusal ? 'noCommands.unsealed' : 'noCommands.sandbox'),
  )
}

/** Enough to run a stored run's guards again, which takes no model and so no key. */
export async function openCheckPorts(ctx: Context, agent: Agent, id: string): Promise<CheckPorts> {
  requireWritable(ctx, agent)
  const pools = userPools()
  const secrets = allSecrets(rootOf(ctx, agent), await hostSecrets(ctx, agent, pools))
  const isolation = await isolate(ctx, agent, pools, secrets)
  return {
    root: rootOf(ctx, agent),
    listen() {},
    ...(await provenShells(ctx, agent, { id, pools, secrets, isolation })),
  }
}

/** The local shell and, if the user has one, the cluster, each shown to work. */
async function provenShells(
  ctx: Context,
  agent: Agent,
  { id, pools, secrets, isolation }: { id: string; pools: Pools; secrets: Secrets; isolation: Isolation },
): Promise<Omit<CheckPorts, 'root' | 'listen'>> {
  const root = rootOf(ctx, agent)
  const { runner, passEnv } = pools
  const { requireCommands, ...local } = isolation
  await requireCommands()
  if (!runner) return local
  await checkSlurm(runner, { passEnv, secrets })
  const cluster = {
    shell: slurmShell({ runner, dir: jobsDir(runDir(root, id)), passEnv, secrets }),
    approve: (commands: string[], signal: AbortSignal) => approveCluster(ctx, agent, commands, signal),
  }
  return { ...local, cluster }
}

async function approveCluster(ctx: Context, agent: Agent, commands: string[], signal: AbortSignal): Promise<boolean> {
  const terminal = terminals.get(agent)
  if (terminal) return terminal.allowCluster
  const { say } = sessionVoice(ctx, agent)
  const options = [say('cluster.allow'), say('cluster.refuse')]
  const asked = { question: say('cluster.question'), detail: fenced(commands.join('\n')), options }
  const answer = await askUser(ctx, agent, asked, signal)
  return answer.kind === 'answered' && answer.text === say('cluster.allow')
}

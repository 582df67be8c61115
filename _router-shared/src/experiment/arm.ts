// One arm at work on one copy: `router-trio run` itself, in a DSH home of its own that has the proxy and no key.
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Dsh } from '../cli/dsh.ts'
import { isJsonObject, jsonIn } from '../coerce.ts'
import { type UserRoles, writeRoles } from '../config/roles.ts'
import { poolsFile, rolesDir, unsealedMark } from '../home.ts'
import { LANES } from '../lanes/endpoint.ts'
import type { SpendingCaps } from '../lanes/proxy/allowance.ts'
import { type ModelOffer, type ModelSource, offeredModel, type ProxiedPools } from '../lanes/proxy/models.ts'
import { serveModels, socketIn } from '../lanes/proxy/socket.ts'
import { packagePath } from '../package-path.ts'
import type { RunSummary } from '../report/summary-json.ts'
import { runEnclosed } from './enclosure.ts'
import { copyFromHome, pluginRow } from './gateway.ts'
import type { TrialCopy, TrialSite } from './grading.ts'
import type { Suite, SuiteArm } from './suite.ts'

/** What an agent reads in the user's home. */
const INSTRUCTIONS = ['AGENTS.md', 'constitution.md', 'persona/constitution.md']
/** A run is told of less time than it has, since the lead's turn and the clean-up come on top. */
const RUNS_SHARE_OF_TIME = 0.9

export interface ReadyArm extends Omit<SuiteArm, 'pools' | 'roles'> {
  pools: ProxiedPools
  roles?: UserRoles
}

export interface ArmEnd {
  /** A run's outcome or the cause of its pause, `replied` or `error`. */
  ending: string
  succeeded: boolean
  timedOut: boolean
  answer: string
  error?: string
  log: string
}

export const entriesOf = ({ lanes, dynamic }: ProxiedPools) =>
  LANES.flatMap(lane => [...lanes[lane], ...dynamic.prefer[lane]])

/** The run is given the trial's limits as its caps, so that it keeps enough for verifying. */
function writtenPools({ pools }: ReadyArm, offer: ModelOffer, limits: Suite['trial']): object {
  const { caps, ...lanes } = structuredClone(pools)
  for (const entry of entriesOf({ ...lanes, caps })) entry.price = offeredModel(offer, entry.provider ?? '')?.price
  const lower = (cap: keyof SpendingCaps) => limits[cap] && Math.min(limits[cap], caps[cap] ?? Infinity)
  return {
    ...lanes,
    caps: {
      ...caps,
      maxTokens: lower('maxTokens'),
      maxCost: lower('maxCost') ?? caps.maxCost,
      maxHours: Math.min(caps.maxHours, (RUNS_SHARE_OF_TIME * limits.minutes) / 60),
    },
    price: offer.models[0].price,
    currency: offer.currency,
    web: false,
    network: false,
    allowTempWorkspace: true,
  }
}

function makeHome(home: string, arm: ReadyArm, offer: ModelOffer, limits: Suite['trial']): void {
  for (const file of [poolsFile(home), unsealedMark(home)]) mkdirSync(dirname(file), { recursive: true })
  // The enclosure decides what can be reached, so a run that cannot seal its own commands need not ask.
  writeFileSync(unsealedMark(home), '')
  copyFromHome(INSTRUCTIONS, home)
  writeFileSync(poolsFile(home), JSON.stringify(writtenPools(arm, offer, limits)))
  if (arm.roles) writeRoles(rolesDir(home), arm.roles)
  const [{ id: provider, model }] = offer.models
  const rows = [
    { id: 'agent-default-model', config: { provider, model } },
    // A title is nobody's work, and a search would need the key.
    { id: 'session-title-llm', disabled: true },
    { id: 'tool-web', disabled: true },
    pluginRow('providers', { socket: socketIn(home) }),
  ]
  writeFileSync(join(home, 'cordis.patch.yml'), JSON.stringify(rows))
}

type ArmOutput = Partial<RunSummary> & { reply?: string; error?: string }

export async function runArm(
  site: TrialSite & { dsh: Dsh; limits: Suite['trial'] },
  { dir, files, task }: TrialCopy,
  arm: ReadyArm,
  models: ModelSource,
): Promise<ArmEnd> {
  const { enclosure, dsh, limits, signal } = site
  const home = join(dir, 'home')
  makeHome(home, arm, models.offer, limits)
  const stopServing = await serveModels(models, socketIn(home))
  const options = ['--json', '--preset', arm.preset, ...(enclosure.network ? ['--allow-network'] : [])]
  const { exitCode, timedOut, stdout, stderr } = await runEnclosed(
    enclosure,
    {
      argv: [process.execPath, packagePath('bin', 'router-trio.mjs'), 'run', ...options, '--', task.request],
      files,
      shownAt: task.folder,
      shared: home,
      confines: true,
      env: { DSH_HOME: home, DSH_TELEMETRY_DISABLED: '1', ROUTER_TRIO_DSH: dsh.path },
      timeoutSeconds: limits.minutes * 60,
    },
    signal,
  ).finally(stopServing)

  const parsed = jsonIn(stdout)
  const printed: ArmOutput = isJsonObject(parsed) ? parsed : { error: stderr.trim().slice(-1000) }
  const { outcome, reply, answer, pause, error } = printed
  return {
    ending: outcome ?? pause?.cause ?? (reply === undefined ? 'error' : 'replied'),
    succeeded: exitCode === 0,
    timedOut,
    answer: reply ?? answer?.sections.map(({ text }) => text).join('\n\n') ?? '',
    error: error ?? pause?.detail,
    log: `${stderr}\n${stdout}`,
  }
}

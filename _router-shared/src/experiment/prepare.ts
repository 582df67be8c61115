// Gets an experiment ready without spending anything: its models, arms and tasks, and the folder that it goes on in.
import { createHash } from 'node:crypto'
import { existsSync, readdirSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { type Dsh, findDsh, NO_DSH } from '../cli/dsh.ts'
import { loadPools } from '../config/pools.ts'
import { userRoles } from '../config/roles.ts'
import { dshHome, experimentsHome, hostEnvironment, poolsFile } from '../home.ts'
import { endpointLabel } from '../lanes/endpoint.ts'
import type { SpendingCaps } from '../lanes/proxy/allowance.ts'
import { endpointsIn, type ModelOffer, offeredModel, PROXY_VARIABLE, proxiedPools } from '../lanes/proxy/models.ts'
import { suggestion } from '../schema.ts'
import { entriesOf, type ReadyArm } from './arm.ts'
import { type Gateway, openGateway } from './gateway.ts'
import type { TrialSite } from './grading.ts'
import { type Fingerprints, journalFile, openJournal } from './journal.ts'
import { openSite, pathsToHide } from './site.ts'
import { PARTS, readSuite, readTasks, STARTER, type Suite } from './suite.ts'
import { type FrozenTask, freezeTask } from './task-files.ts'

export interface ExperimentRequest {
  suite: string
  heldOut: boolean
  /** Names. By default, all. */
  arms?: string[]
  tasks?: string[]
  /** In place of the user's own, for the arms that name none. */
  roles?: string
  repeats?: number
  caps: SpendingCaps
  parallel: number
  out?: string
  isNew: boolean
  allowNetwork: boolean
}

export interface Prepared extends TrialSite {
  suite: Suite
  dsh: Dsh
  models: Gateway
  arms: ReadyArm[]
  tasks: FrozenTask[]
  fingerprints: Fingerprints
  dir: string
  /** The suite's newest experiment, if this one starts in its place. */
  earlier?: { dir: string; changed: string[] }
  /** The user named that folder. */
  isElsewhere: boolean
  /** Endpoints that the suite's own pools name, each with the variable of its key. */
  suiteEndpoints: { label: string; key?: string }[]
  exposed?: string
}

const hashOf = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 12)

function chosen<Item extends { name: string }>(items: Item[], names: string[] | undefined, what: string): Item[] {
  const known = items.map(({ name }) => name)
  const unknown = names?.find(name => !known.includes(name))
  if (unknown !== undefined) throw new Error(`the suite has no ${what} "${unknown}"${suggestion(unknown, known)}`)
  return items.filter(({ name }) => names?.includes(name) ?? true)
}

export const modelsOf = ({ preset, pools }: ReadyArm, offer: ModelOffer): { id: string; model: string }[] => [
  offer.models[0],
  ...(preset === 'router-ultra' ? entriesOf(pools).map(({ provider = '', model }) => ({ id: provider, model })) : []),
]

/** Arms and tasks that only one side has do not count, so adding or leaving out one repeats no trial. */
const differing = (stored: Fingerprints | undefined, present: Fingerprints): string[] =>
  Object.keys(present).filter(key => stored?.[key] && stored[key] !== present[key])

export const taskKey = (name: string): string => `the task ${name}`

/** The suite's newest experiment that can go on or, if none can or `isNew`, the next free name. */
function folderFor(
  { out, isNew, heldOut }: ExperimentRequest,
  name: string,
  fingerprints: Fingerprints,
): Pick<Prepared, 'dir' | 'earlier'> {
  if (out === undefined) {
    const plain = basename(name).replace(/[^\p{L}\p{N}_-]+/gu, '-')
    const nth = (count: number): string =>
      join(experimentsHome(), `${plain}-${hashOf([name, heldOut]).slice(0, 8)}-${count}`)
    const used: string[] = []
    while (existsSync(journalFile(nth(used.length + 1)))) used.push(nth(used.length + 1))
    const changedIn = (dir: string): string[] => differing(openJournal(dir).fingerprints, fingerprints)
    const goingOn = isNew ? undefined : used.findLast(dir => changedIn(dir).length === 0)
    const newest = used.at(-1)
    if (goingOn) return { dir: goingOn }
    return { dir: nth(used.length + 1), ...(newest && { earlier: { dir: newest, changed: changedIn(newest) } }) }
  }
  const dir = resolve(out)
  const stored = openJournal(dir).fingerprints
  if (!stored && existsSync(dir) && readdirSync(dir).some(name => !name.startsWith('lock')))
    throw new Error(`--out: ${dir} holds other files. Name a new or empty folder`)
  if (stored && isNew) throw new Error(`--out: ${dir} holds an experiment. Name another folder, or leave out --new`)
  const changed = differing(stored, fingerprints)
  if (changed.length === 0) return { dir }
  throw new Error(`the experiment in ${dir} cannot go on, as these differ: ${changed.join(', ')}. Name another folder`)
}

export async function withPrepared<T>(
  request: ExperimentRequest,
  { scratch, signal }: { scratch: string; signal: AbortSignal },
  use: (prepared: Prepared) => Promise<T>,
): Promise<T> {
  const suite = readSuite(request.suite)
  const written = chosen(readTasks(suite, request.heldOut ? PARTS.heldOut : PARTS.usual), request.tasks, 'task')
  const stated = chosen(suite.arms, request.arms, 'arm')
  const ultraArms = stated.filter(({ preset }) => preset === 'router-ultra')
  if (request.roles && ultraArms.every(({ roles }) => roles))
    throw new Error('--roles would change nothing: it is for a router-ultra arm that names no roles of its own')
  const armRoles = new Map(ultraArms.map(arm => [arm, userRoles(arm.roles ?? request.roles)]))
  const dsh = findDsh()
  if (!dsh) throw new Error(NO_DSH)
  const own = loadPools(poolsFile(dshHome()), hostEnvironment())
  // The variables of a lane would make every arm's pools the same.
  const armPools = new Map(stated.flatMap(arm => (arm.pools ? [[arm, loadPools(arm.pools, {})] as const] : [])))
  const pools = [own, ...armPools.values()]

  const models = await openGateway(dsh, scratch, pools)
  try {
    const hidden = [...(await pathsToHide(suite.dir, written)), ...(request.out ? [resolve(request.out)] : [])]
    const { allowNetwork } = request
    const site = await openSite({
      scratch,
      hidden,
      pools,
      keyVariables: models.keyVariables,
      dsh,
      allowNetwork,
      signal,
    })
    const fingerprints: Fingerprints = {
      "the session's model": models.offer.models[0].id,
      "the trials' limits": hashOf([suite.trial, allowNetwork]),
    }

    const arms: ReadyArm[] = []
    for (const arm of stated) {
      const itsPools = armPools.get(arm)
      const roles = armRoles.get(arm)
      const ready = { ...arm, roles, pools: itsPools ? proxiedPools(itsPools) : models.offer.pools }
      const missing = modelsOf(ready, models.offer).find(({ id }) => !offeredModel(models.offer, id))
      if (missing)
        throw new Error(`the arm "${arm.name}" uses ${missing.model}. A check may use only its run's own models`)
      const settings = arm.preset === 'router-ultra' && [ready.pools, roles?.settings ?? {}, roles?.prompts ?? {}]
      fingerprints[`the arm ${arm.name}`] = hashOf([arm.preset, settings])
      arms.push(ready)
    }

    const tasks: FrozenTask[] = []
    for (const task of written) {
      const frozen = await freezeTask(site.store, task, suite.dir)
      tasks.push(frozen)
      const { dir, folder, packages, solution, ...content } = frozen
      fingerprints[taskKey(task.name)] = hashOf(Object.entries(content).sort())
    }

    const suiteEndpoints = [...armPools.values()].flatMap(endpointsIn).map(endpoint => ({
      label: endpointLabel(endpoint),
      key: endpoint.kind === 'url' ? endpoint.apiKeyEnv : undefined,
    }))
    // A run's check must measure anew, whatever the user has run before.
    const folder = process.env[PROXY_VARIABLE]
      ? { dir: join(scratch, 'results') }
      : folderFor(request, request.suite === STARTER ? STARTER : suite.dir, fingerprints)
    return await use({
      ...site,
      suite,
      dsh,
      models,
      arms,
      tasks,
      fingerprints,
      ...folder,
      isElsewhere: request.out !== undefined,
      suiteEndpoints,
    })
  } finally {
    await models.close()
  }
}

// The scratch folder of one command, with the private git directory and the enclosure that its trials share.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, statSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { dirname, join, relative, resolve } from 'node:path'
import type { Dsh } from '../cli/dsh.ts'
import { pinnedHome } from '../cli/pinned-home.ts'
import type { Pools } from '../config/pools.ts'
import { dshHome, experimentsHome } from '../home.ts'
import { commandEnvironment } from '../host/ultra/shell.ts'
import { PROXY_VARIABLE } from '../lanes/proxy/models.ts'
import { secretsOf } from '../lanes/secrets.ts'
import { packagePath } from '../package-path.ts'
import { WINDOWS } from '../ultra/checks/local/process.ts'
import { isDriven, lockRun } from '../ultra/ledger/lock.ts'
import { erase } from '../ultra/workspace/erase.ts'
import { isWithin } from '../ultra/workspace/layout.ts'
import { openStore } from '../ultra/workspace/store.ts'
import { isPrivate } from '../ultra/workspace/sweep.ts'
import { otherPathsOf, probeEnclosure } from './enclosure.ts'
import type { TrialSite } from './grading.ts'
import { knownFolders, partsOfSuite } from './known-folders.ts'
import type { SuiteTask } from './suite.ts'
import { repositoryAround } from './task-files.ts'

const PREFIX = 'router-trio-experiment-'
/** A younger folder may not have its lock yet. */
const SETTLED_MS = 60_000

/** Not /tmp, which may be in memory, and which DSH's sandbox leaves writable. */
const scratchParent = (): string => realpathSync(!WINDOWS && existsSync('/var/tmp') ? '/var/tmp' : tmpdir())

async function removeAbandoned(parent: string): Promise<void> {
  for (const dir of readdirSync(parent).flatMap(name => (name.startsWith(PREFIX) ? join(parent, name) : []))) {
    const age = Date.now() - (statSync(dir, { throwIfNoEntry: false })?.mtimeMs ?? Date.now())
    if (age > SETTLED_MS && (await isPrivate(dir)) && !(await isDriven(dir))) await erase(dir).catch(() => {})
  }
}

export async function inScratch<T>(use: (scratch: string) => Promise<T>): Promise<T> {
  await removeAbandoned(scratchParent())
  const scratch = mkdtempSync(join(scratchParent(), PREFIX))
  const unlock = await lockRun(scratch, () => {})
  try {
    return await use(scratch)
  } finally {
    await unlock()
    await erase(scratch)
  }
}

/** The outermost folder of packages that holds the program, since Node looks for its modules upwards; or its own. */
const installationOf = (program: string): string => dirname(program).replace(/(?<=\/node_modules)\/.*/, '')

const programsOf = (dsh?: Dsh): string[] => [
  ...[process.execPath, dsh?.path, dsh?.node]
    .flatMap(path => (path ? [path, realpathSync(path)] : []))
    .map(installationOf),
  ...(dsh ? [packagePath('bin'), packagePath('_router-shared', 'dist')] : []),
]

/** Wherever a task's hidden files, or the later history of its project, could be read. */
export async function pathsToHide(suite: string, tasks: Pick<SuiteTask, 'dir' | 'folder'>[]): Promise<string[]> {
  const parts = partsOfSuite(suite)
  const { history, checkouts } = await repositoryAround(suite)
  const inOtherCheckouts = checkouts.flatMap(top =>
    parts.map(part => resolve(top, relative(checkouts[0] ?? top, part))),
  )
  const hidden = [...parts, ...history, ...inOtherCheckouts, ...knownFolders()]
  for (const { dir } of tasks) hidden.push(dir, join(dir, 'hidden'), join(dir, 'solution'))
  for (const folder of new Set(tasks.flatMap(task => (isWithin(task.dir, task.folder) ? [] : task.folder)))) {
    const around = await repositoryAround(folder)
    hidden.push(folder, ...around.history, ...around.checkouts.filter(top => !isWithin(top, homedir())))
  }
  return [...hidden, ...(process.platform === 'linux' ? otherPathsOf(hidden) : [])]
}

export interface SiteOptions {
  scratch: string
  hidden: string[]
  /** The user's own first. */
  pools: Pools[]
  keyVariables: string[]
  dsh?: Dsh
  allowNetwork: boolean
  signal: AbortSignal
}

function environmentOf({ pools, keyVariables }: SiteOptions): Record<string, string> {
  const { env } = process
  const values = keyVariables.flatMap(name => env[name] || [])
  const secrets = pools.reduce((more, each) => secretsOf(each, env, more), { names: keyVariables, values })
  const all = commandEnvironment({ secrets, passEnv: pools[0]?.passEnv ?? [] })
  const isOurs = (name: string): boolean =>
    name === PROXY_VARIABLE || /^(ROUTER_LANE_|GIT_(DIR|WORK_TREE|INDEX_FILE)$)/.test(name)
  return Object.fromEntries(Object.entries(all).filter(([name]) => !isOurs(name)))
}

/** `exposed` says why trials cannot be enclosed, where the user has agreed to that. */
export async function openSite(options: SiteOptions): Promise<TrialSite & { exposed?: string }> {
  const { scratch, dsh, allowNetwork, signal } = options
  const trials = join(scratch, 'trials')
  mkdirSync(trials)
  const homes = [dshHome(), join(homedir(), '.dsh'), pinnedHome(), experimentsHome()]
  const enclosure = {
    scratch: trials,
    hidden: [...options.hidden, ...homes],
    programs: programsOf(dsh),
    env: environmentOf(options),
    network: allowNetwork,
  }
  const { enclosing, problem } = await probeEnclosure(enclosure, signal)
  if (problem && !allowNetwork) {
    throw new Error(
      `trials cannot be sealed off on this machine (${problem}). An arm could then read the hidden checks and use the network, and its code would run with your rights. To agree to that, pass --allow-network`,
    )
  }
  const store = await openStore(join(scratch, 'git'))
  return { store, enclosure: { ...enclosure, enclosing }, signal, exposed: problem }
}

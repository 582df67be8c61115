// One run of a package manager. It has the network, sees the user's files with a candidate's manifests, and writes to
// a layer of its own, which any worktree can then be shown.
import { readFile } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { because, type Reason } from '../../messages/reason.ts'
import { fenced } from '../../text.ts'
import { logText } from '../checks/result.ts'
import { type CommandOutcome, shellWords } from '../checks/shell.ts'
import type { Site } from '../checks/trial.ts'
import { erase } from '../workspace/erase.ts'
import { newLayer, type PackageLayer, wroteAbove } from '../workspace/package-layers.ts'
import type { Tree } from '../workspace/store.ts'
import { partsOf } from '../workspace/view.ts'
import { type DependencyChange, differing, filesForInstall, locksIn, type TreeFiles } from './changes.ts'
import { captures, manifestAt, type Recipe, steps } from './ecosystem.ts'
import { openRegistryProxy, type RegistryProxy } from './registry-proxy.ts'
import { registrySettings } from './settings.ts'

export interface InstallJob extends DependencyChange {
  files: TreeFiles
  users: TreeFiles
  recipe: Recipe
}

/** `cannot`: no install is possible here. `unreachable`: it may be later. `failed`: the change is at fault. */
export interface InstallProblem {
  kind: 'cannot' | 'unreachable' | 'failed'
  reason: Reason
}

export interface Installed {
  layer: PackageLayer
  /** The files of the tree that the manager wrote or removed. */
  written: Record<string, Buffer | null>
}

const SLOT = 'install'
const SECONDS = 1800
const NO_ANSWER =
  /dial tcp|i\/o timeout|Could(n't| not) (resolve|connect)|Timeout was reached|\b50[234] (Bad|Service|Gateway)/i

/** Of the source files, a manager needs to see those that differ, and that some are gone. */
export const sourcesOf = ({ ecosystem: { sources }, files, users }: InstallJob): string[] =>
  sources
    ? [
        ...differing(
          files,
          users,
          [...files.entries.keys()].filter(path => sources.test(path)),
        ),
        ...[...users.entries.keys()].filter(path => sources.test(path) && !files.has(path)),
      ]
    : []

async function treeToInstall({ workspace }: Site, job: InstallJob): Promise<Tree> {
  const { ecosystem, files, users } = job
  const shown: Record<string, string | Buffer | null> = {}
  for (const path of users.paths) if (!files.has(path)) shown[path] = null
  for (const path of [...filesForInstall(job, files, users), ...sourcesOf(job)]) {
    if (!ecosystem.isManifest(path)) shown[path] = (await workspace.read(files.tree, path)) ?? null
    else if (await manifestAt(ecosystem, files, path)) {
      const trusted = (await manifestAt(ecosystem, users, path)) ? await users.text(path) : ''
      shown[path] = ecosystem.forInstall?.(path, await files.text(path), trusted) ?? (await files.text(path))
    }
  }
  return workspace.withFiles(users.tree, shown)
}

/** The registries that the user's manifests and lock files name. A git or URL dependency is none. */
async function namedRegistries({ ecosystem, users }: InstallJob): Promise<string[]> {
  const named: string[] = []
  for (const path of users.paths) {
    if (ecosystem.isManifest(path)) {
      const settings = (await manifestAt(ecosystem, users, path))?.needs.filter(
        ({ group, name }) => group === 'settings' || /^-[^e]/.test(name),
      )
      named.push(...(settings ?? []).map(({ name, spec }) => `${name} ${spec}`))
    } else if (posix.basename(path) in ecosystem.locks) {
      named.push(
        ...new Set(captures(await users.text(path), /(https?:\/\/[^/\s"]+)[^\s"]*\/-\/|registry = "(http[^"]+)/g)),
      )
    }
  }
  return named
}

function problemOf({ recipe }: InstallJob, outcome: CommandOutcome, proxy?: RegistryProxy): InstallProblem {
  if (outcome.exitCode === 127) return { kind: 'cannot', reason: because('install.missing', recipe.program) }
  const output = stripVTControlCharacters(`${outcome.stdout}\n${outcome.stderr}`).trim()
  const told = (reason: Reason): Reason => because('withOutput', reason, fenced(output.slice(-1200)))
  if (proxy?.refused.size)
    return { kind: 'failed', reason: told(because('install.otherHost', [...proxy.refused].slice(0, 3))) }
  return outcome.timedOut || proxy?.unreachable.size || NO_ANSWER.test(output)
    ? { kind: 'unreachable', reason: told(because('install.unreachable', recipe.forUser)) }
    : { kind: 'failed', reason: told(because('install.failed', recipe.forUser)) }
}

/** A project that has packages and no lock file wants none. */
async function wantsLock({ ecosystem, folder, users }: InstallJob): Promise<boolean> {
  if (locksIn(users, ecosystem, folder).length > 0) return true
  for (const path of users.paths.filter(ecosystem.isManifest)) {
    const hasNeeds = (await manifestAt(ecosystem, users, path))?.needs.length
    if (hasNeeds && (await ecosystem.folderFor(path, users)) === folder) return false
  }
  return true
}

/** The files of the tree that the manager keeps up. An ignored one stays in the layer alone. */
async function writtenFiles(
  { workspace }: Site,
  job: InstallJob,
  layer: PackageLayer,
  { wrote = [] }: CommandOutcome,
): Promise<Installed['written']> {
  const { folder, recipe, files } = job
  const isLock = (path: string): boolean => posix.relative(folder, path) === recipe.lock
  const own = wrote.filter(({ path }) => isLock(path) || recipe.maintains?.test(posix.relative(folder, path)))
  const written: Installed['written'] = {}
  for (const { path, status } of await workspace.notableWrites(SLOT, own)) {
    const file = join(layer.dir, path)
    if (status === 'added' && isLock(path) && !(await wantsLock(job))) await erase(file)
    else if (status === 'added' || files.has(path)) written[path] = status === 'removed' ? null : await readFile(file)
  }
  return written
}

export async function install(site: Site, job: InstallJob, line: string): Promise<Installed | InstallProblem> {
  const { ledger, workspace, shell, signal } = site
  const { ecosystem, folder, recipe } = job
  const withhold = ledger.state.brief.heldOut?.paths
  const { dir } = await workspace.checkout(SLOT, await treeToInstall(site, job), { withhold, forChecks: true })
  const layer = { ...(await newLayer(dir)), outside: recipe.installsOutside === true, env: recipe.env }
  const settings = registrySettings(ecosystem.settings, join(workspace.root, folder), await namedRegistries(job))
  const proxy = ecosystem.settings.registries && (await openRegistryProxy(settings))
  const command = {
    line: steps(`cd ${shellWords([`./${folder}`])}`, `{ hash ${recipe.program.split(' ')[0]} || exit 127; }`, line),
    dir,
    env: proxy?.env ?? {},
    credentials: settings.variables,
    timeoutSeconds: SECONDS,
    network: true,
    into: layer.dir,
  }
  const [outcome] = (await shell.run({ id: SLOT, commands: [command] }, signal).finally(proxy?.close)) as [
    CommandOutcome,
  ]
  ledger.save(
    `installs/${posix.basename(partsOf(layer.dir).slot).slice(1)}.log`,
    logText({ name: SLOT, command: command.line }, outcome),
  )
  const problem: InstallProblem | undefined =
    outcome.exitCode !== 0
      ? problemOf(job, outcome, proxy)
      : wroteAbove(layer, workspace.root, [...Object.keys(ecosystem.locks), 'node_modules'])
        ? { kind: 'cannot', reason: because('install.above') }
        : undefined
  if (problem) await erase(partsOf(layer.dir).slot)
  return problem ?? { layer, written: await writtenFiles(site, job, layer, outcome) }
}

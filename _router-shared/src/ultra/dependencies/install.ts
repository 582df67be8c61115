// One run of a package manager. It has the network, sees the user's files with a candidate's manifests, and writes to
// a layer of its own, which any worktree can then be shown.
import { readFile } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { because, type Reason } from '../../messages/reason.ts'
import { fenced } from '../../text.ts'
import { logText } from '../checks/result.ts'
import type { CommandOutcome } from '../checks/shell.ts'
import type { Site } from '../checks/trial.ts'
import { erase } from '../workspace/erase.ts'
import { newLayer, type PackageLayer } from '../workspace/package-layers.ts'
import type { Tree } from '../workspace/store.ts'
import { type DependencyChange, differing, filesForInstall, type TreeFiles } from './changes.ts'
import { captures, manifestAt, type Recipe } from './ecosystem.ts'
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
  if (proxy?.refused.size)
    return { kind: 'failed', reason: because('install.otherHost', [...proxy.refused].slice(0, 3)) }
  const output = stripVTControlCharacters(`${outcome.stdout}\n${outcome.stderr}`).trim()
  const isDown = outcome.timedOut || Boolean(proxy?.unreachable.size) || NO_ANSWER.test(output)
  const reason = because(isDown ? 'install.unreachable' : 'install.failed', recipe.forUser)
  return { kind: isDown ? 'unreachable' : 'failed', reason: because('withOutput', reason, fenced(output.slice(-1200))) }
}

/** A project that has packages and no lock file wants none. */
function wantsLock({ ecosystem, folder, changes, users }: InstallJob): boolean {
  const hadOne = Object.keys(ecosystem.locks).some(name => users.has(posix.join(folder, name)))
  return hadOne || changes.every(({ before }) => before.length === 0)
}

export async function install(site: Site, job: InstallJob, line: string): Promise<Installed | InstallProblem> {
  const { ledger, workspace, shell, signal } = site
  const { ecosystem, folder, recipe, files } = job
  const withhold = ledger.state.brief.heldOut?.paths
  const { dir } = await workspace.checkout(SLOT, await treeToInstall(site, job), { withhold, forChecks: true })
  const layer = { ...(await newLayer(dir)), outside: recipe.installsOutside === true, env: recipe.env }
  const settings = registrySettings(ecosystem.settings, join(workspace.root, folder), await namedRegistries(job))
  const proxy = ecosystem.settings.registries && (await openRegistryProxy(settings))
  const command = {
    line: `cd -- "$ROUTER_FOLDER" && { hash ${recipe.program.split(' ')[0]} || exit 127; } &&\n${line}`,
    dir,
    env: { ROUTER_FOLDER: `./${folder}`, ...proxy?.env },
    credentials: settings.variables,
    timeoutSeconds: SECONDS,
    network: true,
    into: layer.dir,
  }
  const [outcome] = (await shell.run({ id: SLOT, commands: [command] }, signal).finally(proxy?.close)) as [
    CommandOutcome,
  ]
  ledger.save(
    `installs/${files.tree.slice(0, 12)}-${encodeURIComponent(`${recipe.forUser.split(' ')[0]}-${folder}`)}.log`,
    logText({ name: SLOT, command: line }, outcome),
  )
  if (outcome.exitCode !== 0) {
    await erase(posix.dirname(layer.dir))
    return problemOf(job, outcome, proxy)
  }

  const written: Installed['written'] = {}
  const inFolder = (path: string): string => posix.relative(folder, path)
  const own = (outcome.wrote ?? []).filter(
    ({ path }) => inFolder(path) === recipe.lock || recipe.maintains?.test(inFolder(path)),
  )
  for (const { path, status } of await workspace.notableWrites(SLOT, own)) {
    const isUnwanted = status === 'added' && inFolder(path) === recipe.lock && !wantsLock(job)
    if (isUnwanted) await erase(join(layer.dir, path))
    else if (status === 'added' || files.has(path))
      written[path] = status === 'removed' ? null : await readFile(join(layer.dir, path))
  }
  return { layer, written }
}

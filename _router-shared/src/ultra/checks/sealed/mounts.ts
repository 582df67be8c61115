// The files that a sealed command sees: the whole machine read-only, with private folders laid over it.
import * as fs from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { delimiter, dirname, isAbsolute, join, relative } from 'node:path'
import { entriesIn } from '../../workspace/folder-contents.ts'
import { isWithin, parentsOf } from '../../workspace/layout.ts'
import { statsUnder } from '../../workspace/listing.ts'
import { keptIn, layersBelow, partsOf, type WorktreeView } from '../../workspace/view.ts'
import { type HostMount, hasAccess, hostMounts, type Mount, mountsBelow } from './mount-table.ts'
import { serviceSockets } from './network.ts'

/** All but the project itself. */
interface MachineRequest {
  view: Pick<WorktreeView, 'root' | 'top' | 'covered' | 'packages'>
  /** An empty folder for this command alone. Its `upper` takes what is written to the project. */
  scratch: string
  /** Takes what is written to the home folder and the temporary folders. */
  kept: string
  /** Folders that the command must not read. */
  hidden: string[]
  /** Folders that it really writes to. */
  writable: string[]
  /** Paths that it reads even if they lie in a hidden or a temporary folder. */
  programs?: string[]
  network: boolean
  env: Record<string, string>
}

export interface MountRequest extends MachineRequest {
  dir: string
  view: WorktreeView
  /** `fsync` in the project waits for the disk, as it does at home. Ending the command then does too. */
  syncs: boolean
}

const TEMPORARY = ['/tmp', '/var/tmp']
/** Disks and terminals are left out. The rest are for GPUs, other accelerators and their interconnects. */
export const DEVICES =
  /^(null|zero|full|u?random|tty|nvidia.*|dri|kfd|dxg|accel|infiniband|neuron\d+|davinci.*|devmm_svm|hisi_hdc|kvm)$/
const DEVICE_LINKS = { fd: '/proc/self/fd', stdin: 'fd/0', stdout: 'fd/1', stderr: 'fd/2', ptmx: 'pts/ptmx' }
/** Root may write to these without any capability. */
const KERNEL_SETTINGS = ['/proc/sys', '/proc/sysrq-trigger', '/proc/irq', '/proc/bus']
/** Variables that move a tool's own files out of the home folder. */
const TOOL_FOLDERS =
  /CACHE|^(CARGO|GRADLE_USER|HF|TORCH)_HOME$|^(CARGO_TARGET_DIR|GOPATH|VIRTUAL_ENV|CONDA_PREFIX|XDG_RUNTIME_DIR)$/

/** The real paths of those that exist. */
const existing = (paths: (string | undefined)[]): string[] => [
  ...new Set(paths.flatMap(path => (path && isAbsolute(path) && fs.existsSync(path) ? fs.realpathSync(path) : []))),
]
const isFolder = (path: string): boolean => fs.statSync(path).isDirectory()
const isInAny = (folders: string[], path: string): boolean => folders.some(folder => isWithin(folder, path))
const made = (...path: string[]): string => {
  fs.mkdirSync(join(...path), { recursive: true })
  return join(...path)
}

export const bind = (source: string, target: string, options = 'bind,X-mount.mkdir'): Mount => ({
  source,
  target,
  type: 'none',
  options,
})
/** `mount --all` passes over a line whose source and target it has seen, so each has a name of its own. */
const fresh = (type: string, target: string, options: string): Mount => ({
  source: `sealed-${type}`,
  target,
  type,
  options,
})
const empty = (target: string, mode = '755'): Mount => fresh('tmpfs', target, `mode=${mode},X-mount.mkdir`)

/** A user namespace may not drop a mount's other flags, so they are given again. */
const readOnly = ({ path, options }: HostMount): Mount =>
  bind('none', path, ['remount,bind,ro', ...options.filter(option => /^(no|relatime)/.test(option))].join())

/** `source` and all that is mounted in it, at `target`. */
function showReadOnly(machine: HostMount[], source: string, target: string): Mount[] {
  const holder = machine.findLast(({ path }) => isWithin(path, source))
  const inside = mountsBelow(machine, source).map(mount => ({
    ...mount,
    path: target + mount.path.slice(source.length),
  }))
  return [
    bind(source, target, 'rbind,X-mount.mkdir'),
    ...[{ path: target, options: holder?.options ?? [] }, ...inside].map(readOnly),
  ]
}

/** Layers are named through links in the scratch folder, as a path in a mount option may hold no comma or colon. */
function overlay(scratch: string, target: string, layers: string[], upper: string, syncs = false): Mount {
  const own = fs.mkdtempSync(join(scratch, 'layers-'))
  const [top, ...lower] = [upper, ...layers].map((layer, index) => {
    fs.symlinkSync(layer, join(own, `${index}`))
    return join(own.slice(scratch.length + 1), `${index}`)
  })
  const work = made(own, 'work').slice(scratch.length + 1)
  const options = `lowerdir=${lower.join(':')},upperdir=${top},workdir=${work},userxattr,X-mount.mkdir`
  return fresh('overlay', target, syncs ? options : `${options},volatile`)
}

/** Overlayfs takes no folder in which something is mounted. Such a one stays read-only, and its subfolders are taken. */
function overlayable(machine: HostMount[], folder: string): string[] {
  if (mountsBelow(machine, folder).length === 0) return [folder]
  const inside = entriesIn(folder).flatMap(entry => (entry.isDirectory() ? join(folder, entry.name) : []))
  return inside.filter(path => !machine.some(mount => mount.path === path)).flatMap(path => overlayable(machine, path))
}

/** Folders whose files a command reads and may write, with no effect on the real ones. */
function privateFolders(machine: HostMount[], { view, env }: MachineRequest, replaced: string[]): string[] {
  const ofTools = Object.entries(env).flatMap(([name, value]) => (TOOL_FOLDERS.test(name) ? value : []))
  const wanted = existing([env.HOME ?? homedir(), view.top, ...ofTools]).filter(
    path => path !== '/' && !replaced.includes(path) && !isInAny([view.root, '/run/user'], path) && isFolder(path),
  )
  return wanted
    .filter(path => !wanted.some(other => other !== path && isWithin(other, path)))
    .flatMap(path => overlayable(machine, path))
    .filter(path => !isWithin(view.root, path) && hasAccess(path, fs.constants.W_OK))
}

/**
 * What installs put outside the project, such as in `~/.cargo`. Overlayfs takes no layer that lies inside another, so
 * a folder that holds the worktrees is taken by its subfolders.
 */
function installedOutside({ view, scratch }: MachineRequest, replaced: string[]): Map<string, string[]> {
  const layersOf = new Map<string, string[]>()
  function add(layer: string, folder: string): void {
    if (!isWithin(folder, scratch) && !isWithin(folder, view.root))
      layersOf.set(folder, [...(layersOf.get(folder) ?? []), layer])
    else
      for (const entry of entriesIn(layer))
        if (entry.isDirectory()) add(join(layer, entry.name), join(folder, entry.name))
  }
  for (const { kept } of (view.packages ?? []).flatMap(layer => (layer.outside ? partsOf(layer.dir) : []))) {
    for (const { name } of entriesIn(kept)) {
      const folder = decodeURIComponent(name)
      if (!replaced.includes(folder) && entriesIn(join(kept, name)).length > 0) add(join(kept, name), folder)
    }
  }
  return layersOf
}

function devices(scratch: string): Mount[] {
  const dev = made(scratch, 'dev')
  for (const [name, target] of Object.entries(DEVICE_LINKS)) fs.symlinkSync(target, join(dev, name))
  for (const name of ['pts', 'shm', 'mqueue']) made(dev, name)
  const offered = entriesIn('/dev').filter(entry => DEVICES.test(entry.name) && !entry.isSymbolicLink())
  for (const entry of offered) entry.isDirectory() ? made(dev, entry.name) : fs.writeFileSync(join(dev, entry.name), '')
  return [
    bind(dev, '/dev'),
    ...offered.map(({ name }) => bind(`/dev/${name}`, `/dev/${name}`, 'rbind')),
    fresh('devpts', '/dev/pts', 'newinstance,ptmxmode=0666,mode=620'),
    empty('/dev/shm', '1777'),
  ]
}

/** No socket of the machine's, but the links through which some systems find their programs. */
function runFolder(scratch: string, env: Record<string, string>): Mount[] {
  const run = made(scratch, 'run')
  for (const { name } of entriesIn('/run').filter(entry => entry.isSymbolicLink())) {
    fs.symlinkSync(fs.readlinkSync(`/run/${name}`), join(run, name))
  }
  for (const path of ['/run/lock', env.XDG_RUNTIME_DIR ?? '']) if (path.startsWith('/run/')) made(scratch, path)
  return [bind(run, '/run')]
}

/** A socket cannot be reached through an overlay, so each is mounted by itself. In a temporary folder it needs a file to lie on. */
function sockets(temporary: string[], hidden: string[], keptFor: (folder: string) => string): Mount[] {
  const wanted = existing(serviceSockets()).filter(
    path => !isInAny(['/run', '/dev', ...hidden], path) && fs.statSync(path).isSocket(),
  )
  return wanted.map(path => {
    const folder = temporary.find(each => isWithin(each, path))
    if (folder) placeholder(keptFor(folder), relative(folder, path))
    return bind(path, path, 'bind')
  })
}

/** An earlier command may have left a link on the way, and nothing is written through that. */
function placeholder(folder: string, path: string): void {
  const stat = statsUnder(folder)
  if (stat(path) || parentsOf(path).some(parent => stat(parent)?.isDirectory() === false)) return
  made(folder, dirname(path))
  fs.writeFileSync(join(folder, path), '')
}

export const OWN_PROCESSES = fresh('proc', '/proc', 'nosuid,nodev,noexec')

/** No namespace inside this one can then mount a /proc of its own. */
export const lockedKernelSettings = (scratch: string): Mount[] =>
  existing(KERNEL_SETTINGS).map(path => bind(join(scratch, 'root', path), path, 'bind,ro'))

/** The machine's mounts with `own` groups among them: the project, and /proc. */
export function machineMounts(request: MachineRequest, own: Mount[][], machine = hostMounts()): Mount[] {
  const { view, scratch, kept, network, env, programs = [] } = request
  const keptFor = (path: string): string => made(keptIn(kept, path))
  const temporary = existing([...TEMPORARY, tmpdir()]).filter(path => !isWithin(view.root, path))
  const hidden = existing([...request.hidden, ...view.covered]).filter(path => !isWithin(view.root, path))
  const replaced = [...temporary, ...hidden, '/dev', '/proc', ...(network ? [] : ['/run'])]
  // Version managers put programs there, and some systems put disks there.
  const shownAgain = [...(env.PATH ?? '').split(delimiter), '/run/media', ...programs].filter(
    path =>
      isAbsolute(path) &&
      isInAny(replaced, path) &&
      !isWithin(view.root, path) &&
      !replaced.includes(path) &&
      fs.existsSync(path),
  )
  const installed = installedOutside(request, replaced)
  const overlaid = new Set([...privateFolders(machine, request, replaced), ...installed.keys()])
  const groups: Mount[][] = [
    devices(scratch),
    network ? [] : runFolder(scratch, env),
    ...temporary.map(path => {
      fs.chmodSync(keptFor(path), 0o1777)
      return [bind(keptFor(path), path)]
    }),
    ...[...overlaid].map(path => [
      overlay(scratch, path, [...(installed.get(path) ?? []), ...existing([path])], keptFor(path)),
    ]),
    ...hidden.map(path => [isFolder(path) ? empty(path) : bind('/dev/null', path, 'bind')]),
    ...[...new Set(shownAgain)].map(path => showReadOnly(machine, fs.realpathSync(path), path)),
    ...own,
    ...request.writable.map(path => [bind(path, path)]),
  ]
  const depthOf = ([first]: Mount[]): number => first?.target.split('/').length ?? 0
  const writableNow = machine.filter(({ path, options }) => options.includes('rw') && !isInAny(replaced, path))
  return [
    bind('/', '/', 'rbind'),
    ...writableNow.map(readOnly),
    ...groups.toSorted((a, b) => depthOf(a) - depthOf(b)).flat(),
    ...(network ? sockets(temporary, hidden, keptFor) : []),
  ]
}

/** Makes what the mounts need in `scratch` and `kept`, and gives them in the order in which to mount them. */
export function prepareMounts(request: MountRequest): Mount[] {
  const { dir, view, scratch } = request
  const machine = hostMounts()
  const project = overlay(
    scratch,
    view.root,
    [dir, partsOf(dir).hidden, ...layersBelow(view)],
    join(scratch, 'upper'),
    request.syncs,
  )
  const own = [
    [OWN_PROCESSES, ...lockedKernelSettings(scratch)],
    [project],
    ...view.objects.map(link => showReadOnly(machine, fs.realpathSync(link), link)),
  ]
  return [
    ...machineMounts(request, own, machine),
    // File tools name the worktree by this path, and a worker may use it in a command.
    bind(join(made(scratch, 'root'), view.root), dir),
  ]
}

// Runs an arm, or a hidden check, where it sees its copy of the project and nothing that would give the answer away.
// Unlike a sealed command, it may make namespaces of its own, so an ultra arm seals its workers as it does at home.
import { constants, existsSync, mkdirSync, mkdtempSync, realpathSync, statSync, writeFileSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'
import { powerShellScript } from '../host/dsh/powershell.ts'
import { type ProgramEnd, runProgram, WINDOWS } from '../ultra/checks/local/process.ts'
import { fstabOf, hasAccess, hostMounts } from '../ultra/checks/sealed/mount-table.ts'
import { bind, lockedKernelSettings, machineMounts, OWN_PROCESSES } from '../ultra/checks/sealed/mounts.ts'
import { erase } from '../ultra/workspace/erase.ts'
import { isWithin, parentsOf } from '../ultra/workspace/layout.ts'
import ENCLOSE from './enclose.sh'

/** `nested`: inside a sealed check, which can mount no /proc, and whose processes all end with it anyway. */
export type Enclosing = 'whole' | 'nested' | 'none'

export interface Enclosure {
  enclosing: Enclosing
  /** Holds every trial's folder. */
  scratch: string
  /** Files and folders that must not be read. */
  hidden: string[]
  /** What it takes to run Router Trio and DSH, wherever that lies. */
  programs: string[]
  /** The whole environment. */
  env: Record<string, string>
  network: boolean
}

export interface EnclosedCommand {
  argv: string[]
  /** The copy of the project. */
  files: string
  /** The project's own path, where the copy is shown, so that virtual environments and editable installs work. */
  shownAt: string
  /** One more folder that it really writes to. */
  shared?: string
  /** It is an arm, which confines the commands that its model writes. */
  confines?: boolean
  env?: Record<string, string>
  timeoutSeconds: number
}

export const shellArgv = (line: string): string[] =>
  WINDOWS ? ['powershell', '-NoProfile', '-NonInteractive', '-Command', powerShellScript(line)] : ['bash', '-c', line]

const realPathsOf = (paths: string[]): string[] => [
  ...new Set(paths.filter(existsSync).map(path => realpathSync(path))),
]

/** A mount inside a folder that is hidden already would have nothing to lie on. */
function outermost(paths: string[]): string[] {
  const real = realPathsOf(paths)
  const temporary = ['/tmp', '/var/tmp', tmpdir()]
  return real.filter(path => ![...real, ...temporary].some(other => other !== path && isWithin(other, path)))
}

function identityOf(path: string): string {
  const stats = hasAccess(path, constants.F_OK) ? statSync(path) : undefined
  return stats ? `${stats.dev} ${stats.ino} ${stats.birthtimeMs}` : `no ${path}`
}

/** Where these also show, because a folder above them is mounted twice. A sealed check's project always is. */
export function otherPathsOf(paths: string[]): string[] {
  const mounts = hostMounts().map(({ path }) => ({ path, identity: identityOf(path) }))
  return realPathsOf(paths).flatMap(path =>
    [...parentsOf(path).slice(1), path].flatMap(folder => {
      const identity = identityOf(folder)
      return mounts.flatMap(mount => (mount.identity === identity ? mount.path + path.slice(folder.length) : []))
    }),
  )
}

export async function runEnclosed(
  { enclosing, hidden, programs, network, ...enclosure }: Enclosure,
  { argv, files, shownAt, shared, confines, timeoutSeconds, ...command }: EnclosedCommand,
  signal: AbortSignal,
): Promise<ProgramEnd> {
  const env = { ...enclosure.env, ...command.env }
  if (enclosing === 'none') return runProgram({ argv, dir: files, env, timeoutSeconds }, signal)

  const scratch = mkdtempSync(join(enclosure.scratch, 'command-'))
  try {
    // The project may be Router Trio itself, or hold the user's DSH.
    const root = programs.some(program => isWithin(shownAt, program)) ? files : shownAt
    const isWhole = enclosing === 'whole'
    const processes = isWhole ? [OWN_PROCESSES, ...(confines ? [] : lockedKernelSettings(scratch))] : []
    const view = { root, top: root, covered: [] }
    const request = { view, scratch, kept: join(scratch, 'kept'), programs, network, env }
    const own = [processes, [bind(files, root)]]
    const covered = outermost(hidden)
    const before = covered.map(identityOf)
    const mounts = machineMounts({ ...request, hidden: covered, writable: shared ? [shared] : [] }, own)
    mkdirSync(join(scratch, 'root'))
    writeFileSync(join(scratch, 'fstab'), fstabOf(join(scratch, 'root'), mounts))
    const namespaces = [
      ...(process.getuid?.() === 0 && isWhole ? [] : ['--map-root-user']),
      '--mount',
      ...(isWhole ? ['--ipc', '--pid', '--fork', '--kill-child'] : []),
      ...(network ? [] : ['--net']),
    ]
    const settings = [network ? 'open' : 'closed', root, `${process.getuid?.()}`, `${process.getgid?.()}`]
    const enter = ['unshare', ...namespaces, 'bash', '--norc', '-p', '-c', ENCLOSE, 'router-trio', ...settings]
    const ended = await runProgram({ argv: [...enter, ...argv], dir: scratch, env, timeoutSeconds }, signal)
    // Linux drops a mount whose folder is deleted, as when git switches branches, and the new folder is then in view.
    const replaced = covered.find((path, index) => identityOf(path) !== before[index])
    if (replaced) throw new Error(`${replaced} was replaced during a trial, which may have seen it and does not count`)
    return ended
  } finally {
    await erase(scratch)
  }
}

/** Encloses a command and looks at what it could do. `problem` says why trials cannot be enclosed here. */
export async function probeEnclosure(
  enclosure: Omit<Enclosure, 'enclosing'>,
  signal: AbortSignal,
): Promise<{ enclosing: Enclosing; problem?: string }> {
  if (process.platform !== 'linux') return { enclosing: 'none', problem: 'only Linux has the namespaces for that' }
  const [files, secret] = [join(enclosure.scratch, 'probe'), join(enclosure.scratch, 'secret')]
  mkdirSync(files)
  writeFileSync(secret, '')
  const script = `[ ! -e "$1" ] && [ ! -e "/proc/${process.pid}/root$1" ] && [ ! -w /usr ] && [ -d "$2" ] && : > written`
  const argv = ['bash', '-c', script, 'probe', secret, existsSync(homedir()) ? homedir() : '/']
  let problem: string | undefined
  for (const enclosing of ['whole', 'nested'] as const) {
    const command = { argv, files, shownAt: files, timeoutSeconds: 120 }
    const { exitCode, stderr } = await runEnclosed({ ...enclosure, enclosing }, command, signal)
    if (exitCode === 0 && existsSync(join(files, 'written'))) return { enclosing }
    problem ??= stderr.trim().split('\n')[0] || 'the files of other trials stayed in view'
  }
  return { enclosing: 'none', problem }
}

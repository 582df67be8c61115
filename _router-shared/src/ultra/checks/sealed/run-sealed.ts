// Runs one command in namespaces of its own, on a sealed worktree.
import { execFile } from 'node:child_process'
import * as fs from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { promisify } from 'node:util'
import { erase } from '../../workspace/erase.ts'
import { isWithin } from '../../workspace/layout.ts'
import { type Layers, partsOf, shownIn, viewOf } from '../../workspace/view.ts'
import { readResult } from '../local/collect.ts'
import { runProgram } from '../local/process.ts'
import { watchReads } from '../local/watch-reads.ts'
import type { Command, CommandOutcome } from '../shell.ts'
import { keepCompiled } from './compiled.ts'
import { fstabOf } from './mount-table.ts'
import { prepareMounts } from './mounts.ts'
import { wantedNetwork } from './network.ts'
import SEAL from './seal.sh'
import { keepWritten, readWritten } from './writes.ts'

/** Root needs no user namespace, and in one could not use other users' files. */
export type Privilege = 'root' | 'user'

export interface SealOptions {
  privilege: Privilege
  /** The whole environment, before a command's own variables. */
  env: Record<string, string>
  /** Folders that commands must not read. */
  hidden: string[]
  /** Real paths of folders that commands really write to. */
  writable: string[]
  network: boolean
  /** It encloses commands of its own. */
  nests?: boolean
}

/** What root needs to own files, become another user and measure. It can neither mount nor reach into seal.sh. */
const CAPABILITIES = 'chown,dac_override,fowner,fsetid,kill,setgid,setuid,net_bind_service,ipc_lock,sys_nice'

const NAMESPACES = ['--mount', '--ipc', '--pid', '--fork', '--kill-child']
const BASH = ['bash', '--norc', '-p', '-c']
/** Real pipes, because /dev/stdout cannot be opened when it is a socket. */
const WITH_PIPES = 'exec "$@" > >(exec cat 3>&-) 2> >(exec cat >&2 3>&-)'
/** The clock starts here, when all is set up. */
const TIMED = 'echo "started $EPOCHREALTIME" >&3; exec env -- "$@" 3>&-'

function argvOf(
  line: string[],
  variables: Record<string, string>,
  sealArguments: string[],
  options: SealOptions,
): string[] {
  const isRoot = options.privilege === 'root'
  const enter = [
    'unshare',
    ...(isRoot ? [] : ['--map-root-user']),
    ...NAMESPACES,
    ...(options.network ? [] : ['--net']),
  ]
  // Linux lets root be root in a new user namespace only with this one.
  const kept = `${CAPABILITIES}${options.nests ? ',setfcap' : ''}`.replace(/\w+/g, '+$&')
  const giveUp = isRoot
    ? ['setpriv', `--bounding-set=-all,${kept}`, '--inh-caps=-all', '--no-new-privs']
    : ['unshare', `--map-user=${process.getuid?.()}`, `--map-group=${process.getgid?.()}`]
  const settings = Object.entries(variables).map(pair => pair.join('='))
  const command = [...giveUp, ...BASH, TIMED, 'router-trio', ...settings, ...line]
  return [...BASH, WITH_PIPES, 'router-trio', ...enter, ...BASH, SEAL, 'router-trio', ...sealArguments, ...command]
}

/** The path of a file to collect, once links among the worktree's own folders are followed; none if it leads outside. */
function collectedPath(dir: string, file: string): string | undefined {
  const folder = dirname(resolve(dir, file))
  const path = resolve(fs.existsSync(folder) ? fs.realpathSync(folder) : folder, relative(folder, resolve(dir, file)))
  return isWithin(dir, path) ? relative(dir, path) : undefined
}

/** Overlayfs notes no read of a file in a lower layer. */
function copyUp(dir: string, view: Layers, upper: string, paths: string[]): string[] {
  const shown = shownIn(dir, view)
  return paths.flatMap(path => {
    const found = shown(path)
    if (!found?.stats.isFile()) return []
    fs.cpSync(found.file, join(upper, path), { preserveTimestamps: true })
    return join(upper, path)
  })
}

/** Where the command's writes outside the project go: a copy, unless they are to be kept. */
async function keptFolder({ dir, keeps, into = dir }: Command, scratch: string): Promise<string> {
  const { kept } = partsOf(into)
  if (!keeps) return kept
  // Not `fs.cp`, which knows no whiteouts.
  if (fs.existsSync(kept)) await promisify(execFile)('cp', ['-a', '--reflink=auto', kept, join(scratch, 'kept')])
  return join(scratch, 'kept')
}

async function runOnce(
  command: Command,
  line: string[],
  options: SealOptions,
  signal: AbortSignal,
): Promise<CommandOutcome> {
  const { dir, keeps, timeoutSeconds } = command
  const view = viewOf(dir)
  if (!view) throw new Error(`Cannot run a command in ${dir}: it is not a sealed worktree.`)
  const scratch = fs.mkdtempSync(join(partsOf(dir).slot, 'command-'))
  try {
    const upper = join(scratch, 'upper')
    fs.mkdirSync(upper)
    const kept = await keptFolder(command, scratch)
    const own = Object.assign({}, ...(view.packages ?? []).map(layer => layer.env), command.env)
    const env = { ...options.env, ...own }
    const mounts = prepareMounts({ ...options, dir, view, scratch, kept, env, syncs: command.measured === true })
    fs.writeFileSync(join(scratch, 'fstab'), fstabOf(join(scratch, 'root'), mounts))
    const wasOpened = watchReads(copyUp(dir, view, upper, command.watch ?? []))
    const collect = command.collect && collectedPath(dir, command.collect)

    // What decides which programs and libraries are loaded is set only after the privileges are gone.
    const entries = Object.entries(options.env)
    const late = { ...Object.fromEntries(entries.filter(([name]) => /^(LD_|PATH$)/.test(name))), ...own }
    const early = Object.fromEntries(entries.filter(([name]) => !name.startsWith('LD_')))
    const argv = argvOf(line, late, [options.network ? 'open' : 'closed', view.root, collect ?? ''], options)
    const { report, ...ran } = await runProgram(
      { argv, dir: scratch, env: early, timeoutSeconds, reports: true },
      signal,
    )
    if (!/^started /m.test(report) && !ran.timedOut) throw new SealError(ran.stderr.trim().split('\n')[0])

    const opened = wasOpened() || undefined
    const listing = /^listed$/m.test(report) ? fs.readFileSync(join(scratch, 'listing'), 'utf8') : undefined
    const written = listing === undefined ? undefined : readWritten(upper, listing, dir, view)
    const collected = collect ? await readResult(upper, collect) : undefined
    if (written && !keeps) await keepWritten(written, command.into ?? dir, view)
    const compiled =
      written && keeps === 'compiled' && ran.exitCode === 0 && (await keepCompiled(written, kept, dir, view))
    const failed = ran.exitCode !== 0
    return {
      ...ran,
      denied: failed && /read-only file system/i.test(ran.stderr),
      wrote: written?.changes ?? [],
      ...(opened && { opened }),
      ...(compiled && { compiled }),
      ...(collected !== undefined && { collected }),
      ...(!options.network && wantedNetwork(report, ran.stdout + ran.stderr, failed) && { wantedNetwork: true }),
    }
  } finally {
    await erase(scratch)
  }
}

/** `line` is the argv that runs the command's line. */
export const runSealed: typeof runOnce = (command, line, given, signal) => {
  const { proxyDir } = command
  const options = proxyDir ? { ...given, writable: [...given.writable, proxyDir], nests: true } : given
  return runOnce(command, line, options, signal).catch(error => {
    // A mount or a socket may have gone since it was listed. The command itself has not started.
    if (error instanceof SealError) return runOnce(command, line, options, signal)
    throw error
  })
}

export class SealError extends Error {
  readonly detail: string

  constructor(detail = '') {
    super(`Could not seal a command off from this machine: ${detail}. Resume the run to try again.`)
    this.detail = detail
  }
}

// How to run the router-trio command against the test host, with nothing of the caller's environment but PATH.
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { packagePath } from '../../_router-shared/src/package-path.ts'
import { dshCommand } from './host.ts'

type Command = ReturnType<typeof dshCommand>

export function cliCommand(launch: Parameters<typeof dshCommand>[0], args: string[]): Command {
  // The host's own bin folder leads that PATH, so this is the `dsh` that the command finds.
  return { file: process.execPath, args: [packagePath('bin', 'router-trio.mjs'), ...args], env: dshCommand(launch).env }
}

export interface Foreground {
  child: ChildProcess
  /** Signals its whole process group, as a terminal's Ctrl-C does. */
  signal(name: NodeJS.Signals): void
  ended: Promise<{ code: number | null; stdout: string; stderr: string }>
}

/** Starts a command as a shell would: in a process group of its own. */
export function foreground({ file, args, env }: Command, cwd: string): Foreground {
  const child = spawn(file, args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] })
  const signal = (name: NodeJS.Signals): void => void process.kill(-(child.pid as number), name)
  const ended = Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)])
  return { child, signal, ended: ended.then(([[code], stdout, stderr]) => ({ code, stdout, stderr })) }
}

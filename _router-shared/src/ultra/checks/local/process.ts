// One program run to its end, with its output, its run time, and no process left behind.
import { type ChildProcess, execFile, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import type { Readable } from 'node:stream'
import { type CommandOutcome, MAX_OUTPUT_BYTES } from '../shell.ts'
import { readReport, SUPERVISOR } from '../supervisor.ts'

export interface Program {
  argv: string[]
  dir: string
  env: Record<string, string>
  timeoutSeconds: number
  /** It does the supervisor's job itself: it reports on descriptor 3, and stops when its stdin closes. */
  reports?: boolean
}

export type ProgramEnd = Omit<CommandOutcome, 'denied'> & { report: string }

export const WINDOWS = process.platform === 'win32'

/** How long output is awaited from a process that could not be found and ended. */
const DRAIN_MS = 2500
const LONGEST_STOP_MS = 15_000
const LONGEST_TIMER_MS = 2 ** 31 - 1

function keepTail(stream: Readable | null): () => { text: string; truncated: boolean } {
  const chunks: Buffer[] = []
  let held = 0
  stream?.on('data', (chunk: Buffer) => {
    chunks.push(chunk)
    held += chunk.length
    if (held <= 2 * MAX_OUTPUT_BYTES) return
    held = MAX_OUTPUT_BYTES + 1
    chunks.push(Buffer.concat(chunks.splice(0)).subarray(-held))
  })
  return () => ({
    text: Buffer.concat(chunks).subarray(-MAX_OUTPUT_BYTES).toString(),
    truncated: held > MAX_OUTPUT_BYTES,
  })
}

function launch({ argv, dir: cwd, env, reports }: Program): { child: ChildProcess; stop(): void } {
  if (WINDOWS) {
    // DSH's sandbox holds the tree in a job object there, which ends with the program or with DSH.
    const [file = '', ...args] = argv
    const child = spawn(file, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true })
    const stop = (): void => void execFile('taskkill', ['/pid', `${child.pid}`, '/t', '/f'], () => {})
    return { child, stop }
  }
  // -p and --norc: the supervisor is outside the sandbox, so it reads no start-up file.
  const supervised = ['bash', '--norc', '-p', '-c', SUPERVISOR, 'router-trio', randomUUID(), ...argv]
  const [file = '', ...args] = reports ? argv : supervised
  const child = spawn(file, args, { cwd, env, stdio: ['pipe', 'pipe', 'pipe', 'pipe'], detached: true })
  function stop(): void {
    child.stdin?.destroy()
    // A sealed command can kill the process that reads stdin. Its namespace ends with the child.
    if (reports) setTimeout(() => child.kill('SIGKILL'), LONGEST_STOP_MS).unref()
  }
  return { child, stop }
}

/** Rejects when the program cannot be started, and when `signal` aborts, once its processes have ended. */
export async function runProgram(program: Program, signal: AbortSignal): Promise<ProgramEnd> {
  signal.throwIfAborted()
  const started = performance.now()
  const { child, stop } = launch(program)
  const [stdout, stderr] = [keepTail(child.stdout), keepTail(child.stderr)]
  const report = keepTail(child.stdio[3] as Readable | null)
  const closed = new Promise(resolve => child.once('close', resolve))
  let timedOut = false
  const expire = (): void => {
    timedOut = true
    stop()
  }
  const timer = setTimeout(expire, Math.min(program.timeoutSeconds * 1000, LONGEST_TIMER_MS))
  signal.addEventListener('abort', stop)
  const [exitCode] = await once(child, 'exit').finally(() => {
    clearTimeout(timer)
    signal.removeEventListener('abort', stop)
  })
  const seen = { exitCode: timedOut ? null : exitCode, timedOut, seconds: (performance.now() - started) / 1000 }
  const drain = setTimeout(() => child.stdio.map(stream => stream?.destroy()), DRAIN_MS)
  await closed
  clearTimeout(drain)
  signal.throwIfAborted()
  const [out, err] = [stdout(), stderr()]
  const { text } = report()
  return {
    ...(readReport(text) ?? seen),
    report: text,
    stdout: out.text,
    stderr: err.text,
    truncated: out.truncated || err.truncated,
  }
}

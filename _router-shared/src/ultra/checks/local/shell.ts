// A shell on this machine: each command is sealed or else confined, and is timed and cleaned up after.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { takeTurns } from '../../workspace/one-at-a-time.ts'
import { runSealed, type SealOptions } from '../sealed/run-sealed.ts'
import type { Command, CommandOutcome, Shell } from '../shell.ts'
import { readResult, removeResult } from './collect.ts'
import { runProgram, WINDOWS } from './process.ts'
import { watchReads } from './watch-reads.ts'

export interface Confined {
  argv: string[]
  /** What stderr holds, in any letter case, when this sandbox refuses a write. */
  denialSignatures: readonly string[]
}

export interface LocalShellOptions {
  /** The whole environment, before a command's own variables. */
  env: Record<string, string>
  /** The argv that runs `line` in the platform's shell. */
  interpret(line: string): string[]
  /** With this, commands run in sealed worktrees only, and `confine` is not used. */
  sealing?(): Promise<Pick<SealOptions, 'privilege' | 'hidden' | 'writable'>>
  confine(argv: string[], dir: string): Promise<Confined>
  /** Whether the user has agreed to the network for all commands. */
  hasNetwork?(): boolean
  /** Applied to everything that a command prints or leaves to be collected. */
  censor(text: string): string
}

const PORT_TAKEN = /EADDRINUSE|address already in use|only one usage of each socket address/i

export function localShell({ env, interpret, sealing, confine, hasNetwork, censor }: LocalShellOptions): Shell {
  const inWorktree = takeTurns()
  const onNetwork = pLimit(1)
  let portsClash = false

  async function runConfined(command: Command, signal: AbortSignal): Promise<CommandOutcome> {
    const { line, dir, collect, watch = [], timeoutSeconds } = command
    if (collect) await removeResult(dir, collect)
    // A command's PATH may lead into its worktree, so its variables are set inside the sandbox.
    const setting = WINDOWS ? [] : ['env', '--', ...Object.entries(command.env).map(pair => pair.join('='))]
    const { argv, denialSignatures } = await confine([...setting, ...interpret(line)], dir)
    const wasOpened = watchReads(watch.map(path => join(dir, path)))
    const program = { argv, dir, env: WINDOWS ? { ...env, ...command.env } : env, timeoutSeconds }
    const { report: _, ...ran } = await runProgram(program, signal)
    const opened = wasOpened()
    const collected = collect && (await readResult(dir, collect))
    const complaints = ran.exitCode ? ran.stderr.toLowerCase() : ''
    portsClash ||= ran.exitCode !== 0 && PORT_TAKEN.test(ran.stdout + ran.stderr)
    return {
      ...ran,
      denied: denialSignatures.some(signature => complaints.includes(signature.toLowerCase())),
      ...(opened && { opened }),
      ...(collected !== undefined && { collected }),
    }
  }

  async function runCommand(command: Command, signal: AbortSignal): Promise<CommandOutcome> {
    const { line, dir } = command
    if (!existsSync(dir)) throw new Error(`Cannot run a command in ${dir}: the folder does not exist.`)
    const network = command.network === true || hasNetwork?.() === true
    const run = async (): Promise<CommandOutcome> =>
      sealing
        ? inWorktree.take(dir, async () =>
            runSealed(
              command,
              interpret(line),
              { ...(await sealing()), env: { ...env, ...command.credentials }, network },
              signal,
            ),
          )
        : runConfined(command, signal)
    // On the machine's own network, commands would meet on a fixed port or in one test database.
    const { stdout, stderr, collected, ...ran } = await (network || portsClash ? onNetwork(run) : run())
    return {
      ...ran,
      stdout: censor(stdout),
      stderr: censor(stderr),
      ...(collected !== undefined && { collected: censor(collected) }),
    }
  }

  return {
    slots: 1,
    remote: false,
    sealed: sealing !== undefined,
    async run(job, signal) {
      const outcomes: CommandOutcome[] = []
      for (const command of job.commands) outcomes.push(await runCommand(command, signal))
      return outcomes
    },
  }
}

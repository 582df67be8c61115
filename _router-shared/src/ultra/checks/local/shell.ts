// A shell on this machine: each command is confined, timed and cleaned up after.
import { existsSync } from 'node:fs'
import type { Command, CommandOutcome, Shell } from '../shell.ts'
import { readResult, removeResult } from './collect.ts'
import { runProgram, WINDOWS } from './process.ts'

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
  confine(argv: string[], dir: string): Promise<Confined>
  /** Applied to everything that a command prints or leaves to be collected. */
  censor(text: string): string
}

export function localShell({ env, interpret, confine, censor }: LocalShellOptions): Shell {
  async function runCommand(command: Command, signal: AbortSignal): Promise<CommandOutcome> {
    const { line, dir, collect, timeoutSeconds } = command
    if (!existsSync(dir)) throw new Error(`Cannot run a command in ${dir}: the folder does not exist.`)
    if (collect) await removeResult(dir, collect)
    // A command's PATH may lead into its worktree, so its variables are set inside the sandbox.
    const setting = WINDOWS ? [] : ['env', '--', ...Object.entries(command.env).map(pair => pair.join('='))]
    const { argv, denialSignatures } = await confine([...setting, ...interpret(line)], dir)
    const ran = await runProgram({ argv, dir, env: WINDOWS ? { ...env, ...command.env } : env, timeoutSeconds }, signal)
    const collected = collect && (await readResult(dir, collect))
    const complaints = ran.exitCode ? ran.stderr.toLowerCase() : ''
    return {
      ...ran,
      denied: denialSignatures.some(signature => complaints.includes(signature.toLowerCase())),
      stdout: censor(ran.stdout),
      stderr: censor(ran.stderr),
      ...(collected !== undefined && { collected: censor(collected) }),
    }
  }

  return {
    slots: 1,
    remote: false,
    async run(job, signal) {
      const outcomes: CommandOutcome[] = []
      for (const command of job.commands) outcomes.push(await runCommand(command, signal))
      return outcomes
    },
  }
}

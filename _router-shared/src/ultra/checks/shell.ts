// How the engine has commands run. The seal, the host's sandbox and Slurm all stand behind this interface.
import type { FileWrite } from '../workspace/worktree.ts'

export interface Command {
  /** A line for the platform's shell. */
  line: string
  /** The worktree to run in. A local command can write there and nowhere else in the workspace. */
  dir: string
  /** Set on top of the shell's own environment, which never holds a lane's key. */
  env: Record<string, string>
  /** At this limit, which may be hours, the whole process tree is killed. */
  timeoutSeconds: number
  /** A file, relative to `dir`, that is removed before the command and read after it. */
  collect?: string
  /** Files, relative to `dir`, that it may or may not read. */
  watch?: string[]
  /** What a sealed worktree keeps of its writes, if not all of them. */
  keeps?: 'nothing' | 'compiled'
  /** The folder of the model's proxy, which a sealed command is shown. It may then make namespaces of its own. */
  proxyDir?: string
  /** It gives a number, so its writes must cost what they do at home. */
  measured?: boolean
  /** It has the network, whatever other commands have. Set this only for a command that runs no unreviewed code. */
  network?: boolean
  /** Variables that are kept out of the list of processes. For a sealed command only, as is the following. */
  credentials?: Record<string, string>
  /** The `dir` of a package layer, which takes its writes in place of the worktree. */
  into?: string
}

/** Python's bytecode takes moments to make. All other code may take minutes. */
export type Compiled = 'code' | 'bytecode'

export interface CommandOutcome {
  /** Null when a signal ended the command. */
  exitCode: number | null
  timedOut: boolean
  /** The sandbox refused a write. */
  denied: boolean
  stdout: string
  stderr: string
  /** More than `MAX_OUTPUT_BYTES` was printed to a stream, and only its end is here. */
  truncated: boolean
  /** Run time alone, without time spent in a queue. */
  seconds: number
  /** The text of the `collect` file, if the command wrote it. */
  collected?: string
  /** It read one of the `watch` files, where the file system tells. */
  opened?: boolean
  /** What it did to the project's files, kept or not. Only a sealed command has this and the following. */
  wrote?: FileWrite[]
  /** What was kept under `keeps: 'compiled'`. */
  compiled?: Compiled
  /** It failed, or skipped tests, after trying to reach something beyond its own loopback. */
  wantedNetwork?: boolean
}

/** For a POSIX shell, which then takes each as it is. */
export const shellWords = (words: (string | number)[]): string =>
  words.map(word => `'${`${word}`.replaceAll("'", `'\\''`)}'`).join(' ')

export const MAX_OUTPUT_BYTES = 8 * 1024 * 1024

/** Commands that run one after another on one machine, so that their timings can be compared. */
export interface Job {
  /** Unique in the run and the same after a resume, so that a cluster's job can be found again. */
  id: string
  commands: Command[]
}

export interface Shell {
  /** How many jobs its caller may run at once. */
  readonly slots: number
  /** Jobs run elsewhere, outside the sandbox, and researchers cannot disturb their timings. */
  readonly remote: boolean
  /** Commands see their worktree at the workspace's own path. */
  readonly sealed?: boolean
  /**
   * One outcome for each command: a failing command does not end the job. Rejects when the shell itself
   * fails, and when `signal` aborts, in which case every process has ended first.
   */
  run(job: Job, signal: AbortSignal): Promise<CommandOutcome[]>
}

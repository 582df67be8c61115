// The exit codes of every command, and the error that means bad usage.

export const EXIT = {
  done: 0,
  failed: 1,
  usage: 2,
  /** A run ended without a result to apply. */
  noResult: 3,
  /** A run paused and can be resumed. */
  paused: 4,
  interrupted: 130,
} as const

export type ExitCode = (typeof EXIT)[keyof typeof EXIT]

/** The command line itself is wrong. Any other error that a command throws exits with `EXIT.failed`. */
export class UsageError extends Error {}

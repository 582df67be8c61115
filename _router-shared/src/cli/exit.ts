// The exit codes of every command, and the errors that have one of their own.

export const EXIT = {
  done: 0,
  failed: 1,
  usage: 2,
  /** A run ended without a result to apply, or the user's edits are in the way. */
  noResult: 3,
  /** A run paused and can be resumed. */
  paused: 4,
  interrupted: 130,
} as const

export type ExitCode = (typeof EXIT)[keyof typeof EXIT]

/** The command line itself is wrong. */
export class UsageError extends Error {}

/** The user's edits are in the way of an apply or an undo. */
export class ConflictError extends Error {}

export const exitCodeFor = (error: unknown): ExitCode =>
  error instanceof UsageError ? EXIT.usage : error instanceof ConflictError ? EXIT.noResult : EXIT.failed

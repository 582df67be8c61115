// How commands name a workspace and one of its runs.
import { realpathSync, statSync } from 'node:fs'
import { chooseRun } from '../app/stored-runs.ts'
import { userPools } from '../config/pools.ts'
import { type ChosenCaps, chosenCaps } from '../config/run-options.ts'
import { findRun } from '../ultra/ledger/runs.ts'
import { UsageError } from './exit.ts'

export const DIR = { type: 'string', value: 'DIR', help: 'the workspace (default: the current folder)' } as const

export function workspaceOf(dir = '.'): string {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) throw new UsageError(`--dir: there is no folder ${dir}`)
  return realpathSync(dir)
}

/** The run that `[RUN]` names; without it, the newest that suits `verb`, or simply the newest. */
export function runOf(
  root: string,
  operands: string[],
  verb?: Parameters<typeof chooseRun>[1],
  caps?: ChosenCaps,
): string {
  if (operands.length > 1) throw new UsageError('give one run at most')
  if (verb === 'resume') return chooseRun(root, verb, operands[0], userPools().caps, caps)
  return verb ? chooseRun(root, verb, operands[0]) : findRun(root, operands[0])
}

export const capsOf = (options: Parameters<typeof chosenCaps>[0]): ChosenCaps => asUsage(() => chosenCaps(options))

/** What `read` refuses is a fault of the command line. */
export function asUsage<T>(read: () => T): T {
  try {
    return read()
  } catch (error) {
    throw new UsageError((error as Error).message)
  }
}

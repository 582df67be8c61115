// How commands name a workspace and one of its runs.
import { existsSync, realpathSync } from 'node:fs'
import { UsageError } from './exit.ts'

export const DIR = { type: 'string', value: 'DIR', help: 'the workspace (default: the current folder)' } as const

export function workspaceOf(dir = '.'): string {
  if (!existsSync(dir)) throw new UsageError(`--dir: there is no folder ${dir}`)
  return realpathSync(dir)
}

export function runOperand(operands: string[]): string | undefined {
  if (operands.length > 1) throw new UsageError('give one run at most')
  return operands[0]
}

// The error of an apply or undo that left the workspace alone. A conflict with the user's edits has its own exit code.
import { isConflict } from '../app/apply.ts'
import { ConflictError } from './exit.ts'

export function nothingWas(done: 'applied' | 'undone', problem: string): Error {
  const message = `nothing was ${done}: ${problem}`
  return isConflict(problem) ? new ConflictError(message) : new Error(message)
}

// What the user gives a run that waits for them: words for its workers, or leave to change protected files.
import { withResolvedPaths } from '../ultra/integrity/file-policy.ts'
import type { OpenedRun } from './apply-and-undo.ts'
import { steerEvent } from './stored-runs.ts'

export interface UsersAnswer {
  text?: string
  unlock?: string[]
}

/** Records it for the next resume. Throws, with nothing recorded, if a path matches no file. */
export async function answerBlocked(run: OpenedRun, { text, unlock = [] }: UsersAnswer): Promise<void> {
  const { brief, snapshot } = run.state
  const steer = text && steerEvent(text)
  if (unlock.length > 0) {
    const asked = { ...brief, protect: undefined, heldOut: undefined, unlock }
    run.record({
      type: 'paths.unlocked',
      paths: (await withResolvedPaths(run.workspace, snapshot, asked)).unlock ?? [],
    })
  }
  if (steer) run.record({ ...steer, idle: true })
}

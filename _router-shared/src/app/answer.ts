// What the user gives a run that waits for them: words for its workers, or leave to change protected files.
import { Refusal } from '../messages/reason.ts'
import { withResolvedPaths } from '../ultra/integrity/file-policy.ts'
import type { OpenedRun } from './apply-and-undo.ts'
import { steerEvent, withReportWriter } from './stored-runs.ts'

export interface UsersAnswer {
  text?: string
  unlock?: string[]
}

/** Records it for the next resume. Throws, with nothing recorded, if a path matches no file. */
export async function answerBlocked(run: OpenedRun, { text, unlock = [] }: UsersAnswer): Promise<void> {
  const { brief, snapshot } = run.state
  const steer = text && steerEvent(text)
  if (unlock.length > 0) {
    // The resume would read the brief from its file again, without these.
    if (run.state.review === 'open') throw new Refusal('review.unlockInFile')
    const asked = { ...brief, protect: undefined, heldOut: undefined, unlock }
    run.record({
      type: 'paths.unlocked',
      paths: (await withResolvedPaths(run.workspace, snapshot, asked)).unlock ?? [],
    })
  }
  if (steer) run.record({ ...steer, idle: true })
}

/** The same from the options of a resume. A comma inside a glob's braces separates nothing. */
export async function answerByOptions(
  root: string,
  id: string,
  typed: { answer?: string; unlock?: string },
): Promise<void> {
  if (typed.answer?.trim() === '') throw new Refusal('option.noValue', 'answer')
  const answer = { text: typed.answer, unlock: typed.unlock?.split(/,(?![^{]*\})/) }
  if (answer.text || answer.unlock) await withReportWriter(root, id, run => answerBlocked(run, answer))
}

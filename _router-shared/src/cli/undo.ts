// router-trio undo: takes a run's changes out of the workspace and leaves the user's own.

import { undoResult } from '../app/apply-and-undo.ts'
import { storedState, withReportWriter } from '../app/stored-runs.ts'
import { voiceOf } from '../messages/voice.ts'
import { commandLine } from '../report/view.ts'
import { defineCommand } from './command.ts'
import { nothingWas } from './conclude.ts'
import { DIR, runOf, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details:
    'The default is the newest run whose result is applied. If your later edits overlap it, nothing is changed and it exits 3.',
  options: { dir: DIR },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const id = runOf(root, operands, 'undo')
    const problem = await withReportWriter(root, id, undoResult)
    const state = storedState(root, id)
    if (problem) throw nothingWas('undone', problem, root, state)
    print({ id, undone: true }, voiceOf(state.language).say('reply.undone', id, commandLine('apply', id, root)))
  },
})

// router-trio stop: pauses a run that another terminal or a DSH session drives.
import { stopRun } from '../app/control.ts'
import { summaryJson } from '../report/summary-json.ts'
import { defineCommand } from './command.ts'
import { DIR, runOf, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details: 'The default is the run that is going. This returns once its workers and processes have ended.',
  options: { dir: DIR },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const { view, reply } = await stopRun(root, 'cli', operands.length > 0 ? runOf(root, operands) : undefined)
    print(summaryJson(view.state, view.driven, root), reply)
  },
})

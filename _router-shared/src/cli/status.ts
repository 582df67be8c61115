// router-trio status: where a run is, whichever terminal or DSH session drives it. It writes nothing.
import { goingRuns } from '../app/control.ts'
import { watchOf } from '../app/watch.ts'
import { summaryJson } from '../report/summary-json.ts'
import { summaryText } from '../report/text.ts'
import { defineCommand } from './command.ts'
import { DIR, runOf, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details: 'The default is the newest run that is going, or else the newest.',
  options: { dir: DIR },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const id = runOf(root, operands.length > 0 ? operands : (await goingRuns(root)).slice(0, 1))
    const view = await watchOf(root, id, 'cli').look()
    print(summaryJson(view.state, view.driven, root), summaryText(view))
  },
})

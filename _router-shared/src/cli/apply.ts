// router-trio apply: puts a run's verified result into the workspace.
import { withScribe } from '../report/with-scribe.ts'
import { applyResult, NeedsHost } from '../ultra/deliver.ts'
import { defineCommand } from './command.ts'
import { conclude } from './conclude.ts'
import { driveHost } from './headless.ts'
import { DIR, runOf, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details:
    "The default is the newest run with a result. If you have edited since it started, its guards first run again on the merged files, in DSH's sandbox.",
  options: { dir: DIR },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const id = runOf(root, operands, 'apply')
    let interrupted = false
    try {
      const problem = await withScribe(root, id, applyResult)
      if (problem) throw new Error(`nothing was applied: ${problem}`)
    } catch (error) {
      if (!(error instanceof NeedsHost)) throw error
      interrupted = (await driveHost(root, { verb: 'apply', id, allowCluster: false })).interrupted
    }
    const code = conclude(root, { run: id, interrupted }, print)
    return interrupted ? code : undefined
  },
})

// router-trio apply: puts a run's verified result into the workspace.
import { withScribe } from '../report/with-scribe.ts'
import { applyResult, NeedsHost } from '../ultra/deliver.ts'
import { defineCommand } from './command.ts'
import { conclude } from './conclude.ts'
import { EXIT } from './exit.ts'
import { ALLOW_CLUSTER, driveHost } from './headless.ts'
import { DIR, runOf, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details:
    "The default is the newest run with a result. If you have edited since it started, its guards first run again on the merged files, in DSH's sandbox.",
  options: { dir: DIR, 'allow-cluster': ALLOW_CLUSTER },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const id = runOf(root, operands, 'apply')
    const { 'allow-cluster': allowCluster = false } = options
    const interrupted =
      !(await applyHere(root, id)) && (await driveHost(root, { verb: 'apply', id, allowCluster })).interrupted
    const code = conclude(root, { run: id, interrupted }, print)
    // A partial result is done too, once the user has asked for it.
    return interrupted ? code : EXIT.done
  },
})

/** False when the guards must run again, which takes a host. */
async function applyHere(root: string, id: string): Promise<boolean> {
  try {
    const problem = await withScribe(root, id, applyResult)
    if (problem) throw new Error(`nothing was applied: ${problem}`)
    return true
  } catch (error) {
    if (error instanceof NeedsHost) return false
    throw error
  }
}

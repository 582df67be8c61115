// router-trio apply: puts a run's verified result into the workspace.

import { applyResult, NeedsHost } from '../app/apply.ts'
import { isSettledIn, withReportWriter } from '../app/stored-runs.ts'
import { summaryJson } from '../report/summary-json.ts'
import { readRun } from '../ultra/ledger/log.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { defineCommand } from './command.ts'
import { conclude, nothingWas } from './conclude.ts'
import { EXIT } from './exit.ts'
import { ALLOW_CLUSTER, type Driven, driveHost } from './headless.ts'
import { DIR, runOf, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details:
    "The default is the newest run with a verified result. If you have edited since it started, its guards first run again on the merged files, in DSH's sandbox.\nExits 3 if it conflicts with your edits.",
  options: { dir: DIR, 'allow-cluster': ALLOW_CLUSTER },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const id = runOf(root, operands, 'apply')
    const { 'allow-cluster': allowCluster = false } = options
    const before = readRun(runDir(root, id))
    if (before && isSettledIn(before)) {
      print(summaryJson(before, false, root), `Run ${id} is already applied. Nothing was changed.`)
      return EXIT.done
    }
    const interrupted = !(await applyHere(root, id)) && (await applyInHost(root, id, allowCluster)).interrupted
    const code = conclude(root, { run: id, interrupted }, print)
    // A partial result is done too, once the user has asked for it.
    return interrupted ? code : EXIT.done
  },
})

/** False when the guards must run again, which takes a host. */
async function applyHere(root: string, id: string): Promise<boolean> {
  try {
    const problem = await withReportWriter(root, id, applyResult)
    if (problem) throw nothingWas('applied', problem)
    return true
  } catch (error) {
    if (error instanceof NeedsHost) return false
    throw error
  }
}

/** The host's error is only text, so the log tells whether it withheld the result. */
async function applyInHost(root: string, id: string, allowCluster: boolean): Promise<Driven> {
  const before = readRun(runDir(root, id))?.withholdings
  try {
    return await driveHost(root, { verb: 'apply', id, allowCluster })
  } catch (error) {
    const after = readRun(runDir(root, id))
    throw after?.withheld && after.withholdings !== before ? nothingWas('applied', after.withheld) : error
  }
}

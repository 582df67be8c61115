// router-trio apply: puts a run's verified result into the workspace.
import { applyResult, isInPlace } from '../app/apply-and-undo.ts'
import { storedState, withReportWriter } from '../app/stored-runs.ts'
import type { Allowed } from '../host/headless-messages.ts'
import { voiceOf } from '../messages/voice.ts'
import { summaryJson } from '../report/summary-json.ts'
import { NeedsHost } from '../ultra/integrity/last-gate.ts'
import { readRun } from '../ultra/ledger/log.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { defineCommand } from './command.ts'
import { conclude, nothingWas } from './conclude.ts'
import { EXIT } from './exit.ts'
import { ALLOW, allowedBy, type Driven, driveHost } from './headless.ts'
import { DIR, runOf, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details:
    'The default is the newest run with a verified result. If you have edited since it started, its checks first run again on the merged files.\nExits 3 if it conflicts with your edits.',
  options: { dir: DIR, ...ALLOW },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const id = runOf(root, operands, 'apply')
    const done = await applyHere(root, id)
    if (done === 'before') {
      const state = storedState(root, id)
      print(summaryJson(state, false, root), voiceOf(state.language).say('reply.applied', id))
      return EXIT.done
    }
    const interrupted = !done && (await applyInHost(root, id, allowedBy(options))).interrupted
    const code = conclude(root, { run: id, interrupted }, print)
    // A partial result is done too, once the user has asked for it.
    return interrupted ? code : EXIT.done
  },
})

/** When the result went in; undefined if the checks must run again, which takes a host. */
async function applyHere(root: string, id: string): Promise<'before' | 'now' | undefined> {
  try {
    return await withReportWriter(root, id, async run => {
      if (await isInPlace(run)) return 'before'
      const problem = await applyResult(run)
      if (problem) throw nothingWas('applied', problem, run.state)
      return 'now'
    })
  } catch (error) {
    if (error instanceof NeedsHost) return undefined
    throw error
  }
}

/** The host's error is only text, so the log tells whether it withheld the result. */
async function applyInHost(root: string, id: string, allowed: Allowed): Promise<Driven> {
  const before = readRun(runDir(root, id))?.withholdings
  try {
    return await driveHost(root, { verb: 'apply', id, ...allowed })
  } catch (error) {
    const after = readRun(runDir(root, id))
    throw after?.withheld && after.withholdings !== before ? nothingWas('applied', after.withheld, after) : error
  }
}

// router-trio apply: delivers a run's result, or another of its candidates, into the workspace or as a git branch.
import { isInPlace } from '../app/apply-and-undo.ts'
import { setToVerify } from '../app/choose-candidate.ts'
import { deliver } from '../app/deliver.ts'
import { storedState, withReportWriter } from '../app/stored-runs.ts'
import { APPLY_OPTIONS, candidateNumber } from '../config/run-options.ts'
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
import { asUsage, DIR, runOf, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details: `The default is the newest run with a verified result. If you have edited since it started, its checks first run again on the merged files.
Exits 3 if it conflicts with your edits, or if the candidate that you chose is not verified. Only --candidate needs a model.`,
  options: { ...APPLY_OPTIONS, dir: DIR, ...ALLOW },
  async run({ options, operands, print }) {
    const { branch } = options
    const root = workspaceOf(options.dir)
    const candidate = asUsage(() => candidateNumber(options.candidate))
    const id = runOf(root, operands, candidate ? 'choose' : 'apply')
    if (candidate && setToVerify(storedState(root, id), candidate)) {
      const request = { verb: 'choose' as const, id, choice: { candidate, branch }, ...allowedBy(options) }
      return conclude(root, await driveHost(root, request), print)
    }
    const done = await deliverHere(root, id, branch)
    if (done === 'before') {
      const state = storedState(root, id)
      print(summaryJson(state, false, root), voiceOf(state.language).say('reply.applied', id))
      return EXIT.done
    }
    const interrupted = !done && (await deliverInHost(root, id, allowedBy(options), branch)).interrupted
    const code = conclude(root, { run: id, interrupted }, print)
    // A partial result is done too, once the user has asked for it.
    return interrupted ? code : EXIT.done
  },
})

/** When the result went in; undefined if the checks must run again, which takes a host. */
async function deliverHere(root: string, id: string, branch?: string): Promise<'before' | 'now' | undefined> {
  try {
    return await withReportWriter(root, id, async run => {
      if (branch === undefined && (await isInPlace(run))) return 'before'
      const problem = await deliver(run, branch)
      if (problem) throw nothingWas(branch ? 'written' : 'applied', problem, root, run.state)
      return 'now'
    })
  } catch (error) {
    if (error instanceof NeedsHost) return undefined
    throw error
  }
}

/** The host's error is only text, so the log tells whether it withheld the result. */
async function deliverInHost(root: string, id: string, allowed: Allowed, branch?: string): Promise<Driven> {
  const before = readRun(runDir(root, id))?.withholdings
  try {
    return await driveHost(root, { verb: 'apply', id, branch, ...allowed })
  } catch (error) {
    const after = readRun(runDir(root, id))
    const problem = branch ? after?.gitBranch?.withheld : after?.withheld
    if (!after || !problem || after.withholdings === before) throw error
    throw nothingWas(branch ? 'written' : 'applied', problem, root, after)
  }
}

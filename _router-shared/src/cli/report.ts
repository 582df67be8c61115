// router-trio report: a run's summary, and its report drawn again.

import { isCleaned } from '../app/stored-runs.ts'
import { drawFiles } from '../report/draw.ts'
import { openJournals } from '../report/journals.ts'
import { summaryJson } from '../report/summary-json.ts'
import { finalSummary, statusText } from '../report/text.ts'
import { viewOf } from '../report/view.ts'
import { isDriven } from '../ultra/ledger/lock.ts'
import { readRun } from '../ultra/ledger/log.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { defineCommand } from './command.ts'
import { DIR, runOf, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details:
    'RUN is a run id, or its start or end; the default is the newest run. A run that is going keeps its own report current.',
  options: { dir: DIR },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const id = runOf(root, operands)
    const dir = runDir(root, id)
    const cleaned = isCleaned(root, id)
    const driven = await isDriven(dir)
    const state = readRun(dir, driven ? undefined : openJournals(dir))
    if (!state) throw new Error(`the run in ${dir} never started: its log is empty`)
    if (!driven) await drawFiles(dir, { ...viewOf(state, 'cli', false), cleaned })
    const text = driven ? statusText(state, true, 'cli', root) : finalSummary(state, 'cli', root, cleaned)
    print(summaryJson(state, driven, root), text)
  },
})

// router-trio report: a run's summary, and its report drawn afresh.
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { drawFiles, REPORT_PAGE } from '../report/draw.ts'
import { openJournals } from '../report/journals.ts'
import { finalSummary, statusText, summaryJson } from '../report/text.ts'
import { viewOf } from '../report/view.ts'
import { diffFile } from '../ultra/ledger/files.ts'
import { readRun } from '../ultra/ledger/log.ts'
import { findRun, isDriven } from '../ultra/ledger/runs.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { defineCommand } from './command.ts'
import { UsageError } from './exit.ts'

export default defineCommand({
  operands: '[RUN]',
  details:
    'RUN is a run id, or its start or end; the default is the newest run. A run that is going keeps its own report current.',
  options: { dir: { type: 'string', value: 'DIR', help: 'the workspace (default: the current folder)' } },
  async run({ options, operands, print }) {
    if (operands.length > 1) throw new UsageError('give one run at most')
    const root = resolve(options.dir ?? '.')
    const dir = runDir(root, findRun(root, operands[0]))
    const page = join(dir, REPORT_PAGE)
    const driven = await isDriven(dir)
    const state = readRun(dir, driven ? undefined : openJournals(dir))
    if (!state) throw new Error(`the run in ${dir} never started: its log is empty`)
    // After `clean`, the old page is the only place that still has the papers and diffs.
    const isCleaned = existsSync(page) && state.candidates.length > 0 && !existsSync(join(dir, diffFile(1)))
    if (!driven && !isCleaned) await drawFiles(dir, viewOf(state, 'cli', false))
    const text = driven ? statusText(state, true, 'cli', root) : finalSummary(state, 'cli', root)
    print(summaryJson(state, driven, root), text)
  },
})

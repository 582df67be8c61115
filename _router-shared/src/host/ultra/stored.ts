// What a session can do with a run that it is not driving: read it, apply it and undo it.

import { undoResult } from '../../app/apply.ts'
import { applyRun } from '../../app/start.ts'
import { openReportWriter } from '../../report/report-writer.ts'
import { withReportWriter } from '../../report/with-scribe.ts'
import { readRun } from '../../ultra/ledger/log.ts'
import type { RunState } from '../../ultra/ledger/state.ts'
import { runDir } from '../../ultra/workspace/layout.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { openCheckPorts, requireWritable, rootOf } from './ports.ts'

export function storedState(root: string, id: string): RunState {
  const state = readRun(runDir(root, id))
  if (!state) throw new Error(`The run in ${runDir(root, id)} never started.`)
  return state
}

export async function applyStored(ctx: Context, agent: Agent, id: string, signal: AbortSignal): Promise<void> {
  const dir = runDir(rootOf(ctx, agent), id)
  const problem = await applyRun(await openCheckPorts(ctx, agent, id), id, signal)
  await openReportWriter(dir).flush()
  if (problem) throw new Error(`Nothing was applied: ${problem}. The patch is in ${dir}.`)
}

export async function undoStored(ctx: Context, agent: Agent, id: string): Promise<void> {
  requireWritable(ctx, agent)
  const problem = await withReportWriter(rootOf(ctx, agent), id, undoResult)
  if (problem) throw new Error(`Nothing was undone: ${problem}.`)
}

// What a session can do with a run that it is not driving: read it, apply it and undo it.
import { undoResult } from '../../app/apply-and-undo.ts'
import { applyRun } from '../../app/start.ts'
import { withReportWriter } from '../../app/stored-runs.ts'
import { because, Refusal } from '../../messages/reason.ts'
import { openReportWriter } from '../../report/report-writer.ts'
import { runDir } from '../../ultra/workspace/layout.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { openCheckPorts, requireWritable, rootOf } from './ports.ts'

export async function applyStored(
  ctx: Context,
  agent: Agent,
  id: string,
  signal: AbortSignal,
  branch?: string,
): Promise<void> {
  const dir = runDir(rootOf(ctx, agent), id)
  const problem = await applyRun(await openCheckPorts(ctx, agent, id), id, signal, branch)
  await openReportWriter(dir).flush()
  if (problem)
    throw new Refusal(
      'error.seePatch',
      because(branch === undefined ? 'nothing.applied' : 'nothing.written', problem),
      dir,
    )
}

export async function undoStored(ctx: Context, agent: Agent, id: string): Promise<void> {
  requireWritable(ctx, agent)
  const problem = await withReportWriter(rootOf(ctx, agent), id, undoResult)
  if (problem) throw new Refusal('nothing.undone', problem)
}

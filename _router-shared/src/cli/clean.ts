// router-trio clean: removes the bulk of old runs and keeps their reports.
import { rm } from 'node:fs/promises'
import { projectAt } from '../app/project.ts'
import { isCleaned, sweepIdleRuns } from '../app/stored-runs.ts'
import { drawFiles } from '../report/draw.ts'
import { viewOf } from '../report/view.ts'
import { cancelSlurmJobs, jobsDir } from '../ultra/checks/slurm/shell.ts'
import { lockRun } from '../ultra/ledger/lock.ts'
import { readRun } from '../ultra/ledger/log.ts'
import { listRuns } from '../ultra/ledger/runs.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { deleteRunData } from '../ultra/workspace/sweep.ts'
import { defineCommand } from './command.ts'
import { DIR, runOf, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details: `Removes the private git directory and the worktrees of every finished run, or of RUN even if it is unfinished.
Reports, logs, diffs and result.patch stay. A cleaned run can no longer be resumed, applied or undone.`,
  options: { dir: DIR },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const named = operands.length > 0
    const cleaned: string[] = []
    const kept: string[] = []
    let bytes = 0
    for (const id of named ? [runOf(root, operands)] : listRuns(root)) {
      if (isCleaned(root, id)) continue
      const finished = named || readRun(runDir(root, id))?.status === 'ended'
      if (finished) bytes += await cleanRun(root, id)
      ;(finished ? cleaned : kept).push(id)
    }
    await sweepIdleRuns(root)
    const unfinished = kept.length > 0 ? ` Unfinished, and kept unless you name them: ${kept.join(', ')}` : ''
    print(
      { cleaned, kept, bytes },
      `Runs cleaned: ${cleaned.length}, freeing ${(bytes / 2 ** 20).toFixed(1)} MB.${unfinished}`,
    )
  },
})

async function cleanRun(root: string, id: string): Promise<number> {
  const dir = runDir(root, id)
  const unlock = await lockRun(dir, () => {})
  try {
    const state = readRun(dir)
    if (state?.sent.size) await cancelSlurmJobs(jobsDir(dir))
    await rm(jobsDir(dir), { recursive: true, force: true })
    const bytes = await deleteRunData(projectAt(root), id)
    if (state) await drawFiles(dir, viewOf(state, { surface: 'cli', root, driven: false, cleaned: true }))
    return bytes
  } finally {
    await unlock()
  }
}

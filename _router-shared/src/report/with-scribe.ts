// Acts on a stored run, and brings its readable files up to date afterwards.
import type { Delivery } from '../app/apply.ts'
import { openStored } from '../app/stored-runs.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { openReportWriter } from './report-writer.ts'

export async function withReportWriter<T>(root: string, id: string, act: (run: Delivery) => Promise<T>): Promise<T> {
  const run = await openStored(root, id, () => {})
  try {
    return await act(run)
  } finally {
    await openReportWriter(runDir(root, id)).flush().finally(run.close)
  }
}

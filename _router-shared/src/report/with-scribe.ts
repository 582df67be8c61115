// Acts on a stored run, and brings its readable files up to date afterwards.
import type { Delivery } from '../ultra/deliver.ts'
import { openStored } from '../ultra/stored.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { openScribe } from './scribe.ts'

export async function withScribe<T>(root: string, id: string, act: (run: Delivery) => Promise<T>): Promise<T> {
  const run = await openStored(root, id, () => {})
  try {
    return await act(run)
  } finally {
    await openScribe(runDir(root, id)).flush().finally(run.close)
  }
}

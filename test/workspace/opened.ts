// A workspace in a scratch folder, opened and snapshotted, with a scratch DSH home.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { projectAt } from '../../_router-shared/src/app/project.ts'
import { openWorkspace } from '../../_router-shared/src/ultra/workspace/workspace.ts'
import { scratch } from '../rig/scratch.ts'
import { repository, write } from './fixtures.ts'

process.env.DSH_HOME = scratch('home')

export async function open(root: string, runId = 'run-1') {
  const workspace = await openWorkspace(projectAt(root), runId)
  return { root, workspace, base: await workspace.snapshot() }
}

/** A repository with `committed` files, and `later` ones written afterwards. */
export const opened = (committed, later = {}) => open(write(repository(scratch(), committed), later))

export const text = (...path: string[]): string => readFileSync(join(...path), 'utf8')

// Plays scripted runs one after another on one real host, under its sandbox.

import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { readRun } from '../../_router-shared/src/ultra/ledger/log.ts'
import { listRuns } from '../../_router-shared/src/ultra/ledger/runs.ts'
import { runDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import type { HostSession } from '../rig/host-session.ts'
import { type Script, scriptedModel } from '../rig/script.ts'
import type { Stage } from '../rig/stage.ts'
import { words } from '../rig/words.ts'
import { lookInto } from './toy.ts'

const RUN_MS = 600_000

export async function playOnHost(
  { host, model }: Stage,
  root: string,
  script: Script,
  onQuestion?: HostSession['onQuestion'],
) {
  model.respond = scriptedModel(script)
  const first = model.requests.length
  const session = await host.newSession({ preset: 'router-ultra', cwd: root })
  session.onQuestion = onQuestion
  const { text } = await session.send((script.brief as { task: string }).task, { timeoutMs: RUN_MS })
  const [id = assert.fail(text)] = listRuns(root)
  const told = await host.until(
    async () => (await session.transcript()).find(({ text }) => text.includes('Tell the user this'))?.text,
    'the end of the run',
    RUN_MS,
  )
  await session.idle()
  const state = readRun(runDir(root, id)) ?? assert.fail(id)
  assert.equal(state.status, 'ended', words(state.pause?.detail))
  return { ...lookInto(root, state), told, requests: model.requests.slice(first) }
}

/** Test options that skip, visibly, unless this command works. */
export const needs = (line: string) => ({ skip: spawnSync(line, { shell: true }).status !== 0 && `needs ${line}` })

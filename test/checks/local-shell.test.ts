import assert from 'node:assert/strict'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, it } from 'node:test'
import { readReport } from '../../_router-shared/src/ultra/checks/supervisor.ts'
import { plainShell } from '../rig/plain-shell.ts'
import { scratch } from '../rig/scratch.ts'
import { behavesAsShell, jobOf, NEVER } from '../rig/shell-contract.ts'

describe('the local shell', { concurrency: true }, () => {
  behavesAsShell(plainShell)

  it("never runs a worktree's program in place of the supervisor's own tools", async () => {
    const dir = scratch()
    for (const tool of ['grep', 'cat', 'cut', 'env'])
      writeFileSync(join(dir, tool), `#!/bin/sh\n: > ${dir}/ran`, { mode: 0o755 })
    await plainShell().run(jobOf(dir, [{ line: 'true', env: { PATH: `${dir}:${process.env.PATH}` } }]), NEVER)
    assert.ok(!existsSync(join(dir, 'ran')))
  })

  it('does not wait for a process that it cannot find to close its output', async () => {
    const dir = scratch()
    const line =
      "setsid env -i /bin/bash -c 'echo $$ > pids; exec sleep 60' & until [ -s pids ]; do sleep 0.01; done; echo out"
    const [{ stdout }] = await plainShell().run(jobOf(dir, [line]), NEVER)
    process.kill(Number(readFileSync(join(dir, 'pids'), 'utf8')))
    assert.equal(stdout, 'out\n')
  })

  it('rejects a command whose folder is gone', async () => {
    await assert.rejects(
      plainShell().run(jobOf(join(scratch(), 'gone'), ['true']), NEVER),
      /gone: the folder does not exist/,
    )
  })

  it('reads the time from a bash without a clock variable, and with a decimal comma', () => {
    assert.equal(readReport('elapsed 1,250\nclock  \nstatus 0\n').seconds, 1.25)
    assert.equal(readReport('elapsed 0,001\nclock 100,000100 100,001334\nstatus 0\n').seconds, 0.001234)
  })
})

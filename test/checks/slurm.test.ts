import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, it } from 'node:test'
import {
  cancelSlurmJobs,
  checkSlurm,
  RunnerError,
  slurmShell,
} from '../../_router-shared/src/ultra/checks/slurm/shell.ts'
import { waitFor } from '../rig/host.ts'
import { scratch } from '../rig/scratch.ts'
import { behavesAsShell, jobOf, NEVER } from '../rig/shell-contract.ts'

const skip = !process.env.ROUTER_TRIO_TEST_SLURM && 'no Slurm: run scripts/slurm.sh npm test'
const KEY = 'lane-key-0123456789'
const AWAIT_GO = 'echo $SLURM_JOB_ID >> starts; until [ -e go ]; do sleep 0.05; done; echo finished'

const optionsOf = (dir, runner = {}) => ({
  runner: { type: 'slurm', slots: 4, ...runner },
  dir,
  passEnv: ['HF_TOKEN', 'COPY'],
  secrets: { names: ['LLM_AUTH'], values: [KEY] },
})
const shellOf = (dir, runner) => slurmShell(optionsOf(dir, runner))
const slurm = (file, ...args) => execFileSync(file, args, { encoding: 'utf8' })
const queued = dir =>
  slurm('squeue', '--noheader', '--format=%Z')
    .split('\n')
    .filter(line => line.startsWith(dir))
const starts = dir =>
  existsSync(join(dir, 'starts')) ? (readFileSync(join(dir, 'starts'), 'utf8').match(/\d+(?=\n)/g) ?? []) : []
const started = (dir, count = 1) => waitFor(() => starts(dir)[count - 1], `start ${count}`)
const go = dir => writeFileSync(join(dir, 'go'), '')

/** Starts the job from another process, and kills that process once `ready`. */
async function crash(options, job, ready, env = process.env) {
  const module = new URL('../../_router-shared/src/ultra/checks/slurm/shell.ts', import.meta.url)
  const code = `const { slurmShell } = await import(${JSON.stringify(module)})
    await slurmShell(${JSON.stringify(options)}).run(${JSON.stringify(job)}, new AbortController().signal)`
  const child = spawn(process.execPath, ['--import', './scripts/loader.mjs', '--input-type=module', '-e', code], {
    env,
  })
  const exited = once(child, 'exit')
  await ready().finally(() => child.kill('SIGKILL'))
  await exited
}

it('without sbatch, the check before a run says so', async t => {
  const { PATH } = process.env
  t.after(() => Object.assign(process.env, { PATH }))
  process.env.PATH = scratch()
  await assert.rejects(checkSlurm({ type: 'slurm', slots: 1 }), /sbatch is not on PATH.*pools\.json/)
})

describe('the Slurm shell', { skip, concurrency: true }, () => {
  behavesAsShell(() => shellOf(scratch("run's 文件夹")))

  it('is checked before a run: an unknown partition and impossible resources are refused', async () => {
    const check = runner => checkSlurm({ type: 'slurm', slots: 1, ...runner })
    await check({ partition: 'main', resources: { cpus: 2, gpus: 0 } })
    await assert.rejects(check({ partition: 'nowhere' }), /invalid partition.*pools\.json/i)
    await assert.rejects(check({ resources: { cpus: 999 } }), RunnerError)
  })

  it('gives a job the listed variables and no key, and keeps keys out of its folder', async () => {
    Object.assign(process.env, { LLM_AUTH: KEY, COPY: `Bearer ${KEY}`, HF_TOKEN: 'hf-value', UNLISTED: 'x' })
    const [dir, tree] = [scratch(), scratch()]
    writeFileSync(join(tree, 'config'), KEY)
    const [env, leak] = await shellOf(dir, { resources: { cpus: 2 } }).run(jobOf(tree, ['env', 'cat config']), NEVER)
    assert.match(env.stdout, /^HF_TOKEN=hf-value$/m)
    assert.match(env.stdout, /^SLURM_CPUS_PER_TASK=2$/m)
    assert.doesNotMatch(env.stdout, /^(LLM_AUTH|COPY|UNLISTED)=|key removed/m)
    assert.equal(leak.stdout, '[key removed]')
    assert.throws(() => execFileSync('grep', ['-r', KEY, dir]), { status: 1 })
  })

  it('runs jobs side by side, each in an allocation of its own', async () => {
    const [dir, tree] = [scratch(), scratch()]
    const shell = shellOf(dir, { slots: 2 })
    const jobs = ['a', 'b'].map(id => shell.run(jobOf(tree, [AWAIT_GO, 'echo $SLURM_JOB_ID'], id), NEVER))
    await started(tree, 2)
    assert.equal(queued(dir).length, 2)
    go(tree)
    const allocations = (await Promise.all(jobs)).map(([, { stdout }]) => stdout.trim())
    assert.deepEqual(allocations.sort(), starts(tree).sort())
  })

  it('leaves the queue empty when it is stopped', async () => {
    const [dir, tree, stopping] = [scratch(), scratch(), new AbortController()]
    const shell = shellOf(dir, { slots: 2 })
    const jobs = ['a', 'b'].map(id =>
      assert.rejects(shell.run(jobOf(tree, [AWAIT_GO], id), stopping.signal), { name: 'AbortError' }),
    )
    await started(tree, 2)
    stopping.abort()
    await Promise.all(jobs)
    assert.deepEqual([queued(dir), starts(tree).length], [[], 2])
  })

  it('finds a running job again after a crash, and then its result, and repeats nothing', async () => {
    const [dir, tree] = [scratch(), scratch()]
    const job = jobOf(tree, [AWAIT_GO])
    await crash(optionsOf(dir), job, () => started(tree))
    const resumed = shellOf(dir).run(job, NEVER)
    go(tree)
    const outcomes = await resumed
    assert.deepEqual(await shellOf(dir).run(job, NEVER), outcomes)
    assert.deepEqual([outcomes[0].stdout, starts(tree).length], ['finished\n', 1])
    assert.equal((await shellOf(dir).run(jobOf(tree, ['echo amended']), NEVER))[0].stdout, 'amended\n')
  })

  it('repeats nothing when a crashed run’s sbatch gets through after the resume', async () => {
    const [dir, tree, bin] = [scratch(), scratch(), scratch()]
    const late = `#!/bin/sh\ncd ${bin}; : > called; until [ -e go ]; do sleep 0.05; done\nPATH=\${PATH#*:} sbatch "$@" > out 2>&1 && : > sent`
    writeFileSync(join(bin, 'sbatch'), late, { mode: 0o755 })
    const job = jobOf(tree, [AWAIT_GO])
    const has = file => waitFor(() => existsSync(join(bin, file)), file)
    await crash(optionsOf(dir), job, () => has('called'), { ...process.env, PATH: `${bin}:${process.env.PATH}` })
    const resumed = shellOf(dir).run(job, NEVER)
    await started(tree).finally(() => go(bin))
    await has('sent')
    assert.equal(queued(dir).length, 2)
    go(tree)
    await resumed
    await waitFor(() => queued(dir).length === 0, 'the second job to end')
    assert.equal(starts(tree).length, 1)
  })

  it("cancels a crashed run's jobs and no other run's", async () => {
    const [dir, other, tree] = [scratch(), scratch(), scratch()]
    const job = jobOf(tree, [AWAIT_GO])
    const going = shellOf(other).run(job, NEVER)
    await crash(optionsOf(dir), job, () => started(tree, 2))
    await cancelSlurmJobs(dir)
    assert.deepEqual([queued(dir).length, queued(other).length], [0, 1])
    go(tree)
    await going
  })

  it('runs a job again that someone cancelled, though its command exited cleanly', async () => {
    const tree = scratch()
    const running = shellOf(scratch()).run(jobOf(tree, [`trap 'exit 0' TERM; ${AWAIT_GO}`]), NEVER)
    slurm('scancel', await started(tree))
    await started(tree, 2)
    go(tree)
    assert.equal((await running)[0].stdout, 'finished\n')
  })

  it('runs a job again that was suspended, since its timings are wrong', async () => {
    const tree = scratch()
    const running = shellOf(scratch()).run(jobOf(tree, [AWAIT_GO]), NEVER)
    const id = await started(tree)
    slurm('scontrol', 'suspend', id)
    await waitFor(
      () => /^T/m.test(slurm('ps', '-o', 'stat=', '-p', slurm('scontrol', 'listpids', id).match(/^\d+/gm).join())),
      'the suspension',
    )
    slurm('scontrol', 'resume', id)
    go(tree)
    await running
    assert.equal(starts(tree).length, 2)
  })

  it('gives a runner error and no outcome when a job is lost every time', async () => {
    const tree = scratch()
    const job = jobOf(tree, ['echo $SLURM_JOB_ID >> starts; scancel $SLURM_JOB_ID; sleep 600'])
    await assert.rejects(
      shellOf(scratch()).run(job, NEVER),
      error => error instanceof RunnerError && /3 attempts.*CANCELLED/.test(error.message),
    )
    assert.equal(starts(tree).length, 3)
  })

  it('gives a runner error when a job is rejected or can never start', async () => {
    const dir = scratch()
    const run = partition => shellOf(dir, { partition }).run(jobOf(dir, ['true'], partition), NEVER)
    await Promise.all([
      assert.rejects(run('nowhere'), /invalid partition/i),
      assert.rejects(run('small'), /never start \(Partition/),
    ])
    assert.deepEqual(queued(dir), [])
  })

  it("asks for no more time than the partition allows, whatever the commands' limits", async () => {
    const job = jobOf(scratch(), [{ line: 'squeue -h -j $SLURM_JOB_ID -o %l', timeoutSeconds: 36_000 }])
    const limit = async partition => (await shellOf(scratch(), { partition }).run(job, NEVER))[0].stdout
    assert.deepEqual(await Promise.all([limit('short'), limit()]), ['5:00\n', '10:02:00\n'])
  })
})

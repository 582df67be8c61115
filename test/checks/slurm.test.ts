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
import { timeLimits } from '../../_router-shared/src/ultra/checks/slurm/time-limit.ts'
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

it('a job that runs out of time asks for more, and the first request is the one that was tested', async t => {
  // Slurm's shortest limit is a minute, so this sbatch plays a job that needs 100, with the line that Slurm logs.
  const [bin, dir] = [scratch(), scratch()]
  const sbatch = `#!/bin/bash
    echo "$*" >> ${bin}/asked
    for flag; do case $flag in --test-only) exit;; --time=*) time=\${flag#*=};; --chdir=*) cd "\${flag#*=}";; esac; done
    if ((time >= 100)); then SLURM_JOB_ID=1 bash job.sh; exit; fi
    echo 'slurmstepd: error: *** JOB 1 ON n CANCELLED AT 2027-01-01T00:00:00 DUE TO TIME LIMIT ***' > slurm.log`
  for (const [name, script] of Object.entries({ sbatch, squeue: '#!/bin/sh', sinfo: '#!/bin/sh' })) {
    writeFileSync(join(bin, name), script, { mode: 0o755 })
  }
  const { PATH } = process.env
  t.after(() => Object.assign(process.env, { PATH }))
  process.env.PATH = `${bin}:${PATH}`
  const runner = { qos: 'low', minutes: 30, maxMinutes: 110 }
  await checkSlurm(runner)
  const [{ stdout }] = await shellOf(dir, runner).run(jobOf(dir, [{ line: 'echo hi', timeoutSeconds: 36_000 }]), NEVER)
  const [tested, first, second] = readFileSync(join(bin, 'asked'), 'utf8').match(/^.*(?= --job-name)/gm)
  assert.deepEqual([stdout, first, second], ['hi\n', tested, tested.replace('--time=30', '--time=110')])
  assert.match(tested, /--qos=low --time=30/)
})

it('a job asks for three times what its commands have taken, also after a resume', async () => {
  const dir = scratch()
  const [slow, hung] = ['slow', 'hung'].map(line => ({ line, timeoutSeconds: 36_000 }))
  timeLimits({}, dir).learn([slow, hung], [{ seconds: 1200 }, { seconds: 36_000, timedOut: true }])
  assert.equal(await timeLimits({}, dir).next(scratch(), [slow, slow, hung], Infinity), 122)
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

  it('asks for ten minutes whatever the limits, and never for more than they or the partition allow', async () => {
    const limit = async (timeoutSeconds, runner) => {
      const job = jobOf(scratch(), [{ line: 'squeue -h -j $SLURM_JOB_ID -o %l', timeoutSeconds }])
      return (await shellOf(scratch(), runner).run(job, NEVER))[0].stdout.trim()
    }
    const asked = [limit(36_000), limit(60), limit(36_000, { partition: 'short' }), limit(36_000, { minutes: 90 })]
    assert.deepEqual(await Promise.all(asked), ['10:00', '3:00', '5:00', '1:30:00'])
  })

  it('runs a job in the reservation that is named, and refuses an unknown one before a run', async () => {
    const held = ['StartTime=now', 'Duration=60', 'Users=root', 'Nodes=localhost', 'CoreCnt=1', 'Flags=IGNORE_JOBS']
    slurm('scontrol', 'create', 'reservation', 'ReservationName=ours', ...held)
    const job = jobOf(scratch(), ['echo $SLURM_JOB_RESERVATION'])
    assert.equal((await shellOf(scratch(), { reservation: 'ours' }).run(job, NEVER))[0].stdout, 'ours\n')
    await assert.rejects(checkSlurm({ type: 'slurm', slots: 1, reservation: 'theirs' }), /reservation is invalid/i)
  })

  it('lets a command, and a strict script that it starts, load a module for itself alone', async () => {
    const tree = scratch()
    writeFileSync(join(tree, 'tool'), '#%Module\nsetenv TOOL_HOME /opt/tool\n')
    writeFileSync(join(tree, 'strict.sh'), 'set -eu; module load tool; echo $TOOL_HOME; false; echo on')
    process.env.MODULEPATH = tree
    const lines = [
      'module load tool && echo $TOOL_HOME',
      'bash strict.sh',
      'ml tool; echo $TOOL_HOME',
      'echo $TOOL_HOME',
    ]
    const outcomes = await shellOf(scratch()).run(jobOf(tree, lines), NEVER)
    assert.deepEqual(
      outcomes.map(({ stdout }) => stdout.trim()),
      ['/opt/tool', '/opt/tool', '/opt/tool', ''],
    )
  })
})

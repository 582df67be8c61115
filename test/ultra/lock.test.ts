import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, existsSync, mkdirSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import { projectAt } from '../../_router-shared/src/app/project.ts'
import { sweepIdleRuns } from '../../_router-shared/src/app/stored-runs.ts'
import { isDriven, tryLockRun } from '../../_router-shared/src/ultra/ledger/lock.ts'
import { logFile, readRun } from '../../_router-shared/src/ultra/ledger/log.ts'
import { listRuns } from '../../_router-shared/src/ultra/ledger/runs.ts'
import { gitDir, runDir, worktreeHomes } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { playRun, project } from '../rig/engine.ts'
import { waitFor } from '../rig/wait-for.ts'
import { write } from '../workspace/fixtures.ts'
import {
  ask,
  changing,
  criteriaTruth,
  criterion,
  GREETED,
  GREETING,
  NEVER,
  resume,
  SOURCES,
  sayHello,
  start,
  textOf,
  withWorktrees,
} from './plots.ts'

/** Another process, in the middle of a round. It keeps its scratch folders in this one's, which is removed. */
async function runElsewhere(t, root) {
  const env = { ...process.env, HOME: process.env.DSH_HOME }
  const child = spawn(process.execPath, ['--import', './scripts/loader.mjs', 'test/ultra/holder.ts', root], { env })
  const exited = once(child, 'exit')
  const kill = () => child.kill('SIGKILL') && exited
  t.after(kill)
  const id = await waitFor(() => listRuns(root)[0], 'the run to start')
  const dir = runDir(root, id)
  await waitFor(() => [1, 2].every(n => existsSync(join(dir, 'tasks', `research-1-${n}.md`))), 'the researchers')
  return { id, dir, child, kill }
}

/** Makes the lock's last heartbeat an hour old. */
function age(dir) {
  const then = new Date(Date.now() - 3_600_000)
  utimesSync(join(dir, 'lock'), then, then)
}

/** A paused run, with worktrees as a crash leaves them. */
async function withLeftovers(root) {
  const { id } = await playRun(root, ask({ write: () => [{ text: 'Prose.' }] }))
  const slots = join(worktreeHomes(projectAt(root)).inside, id, 'slots')
  for (let slot = 0; slot < 100; slot++) write(join(slots, `left-${slot}`), SOURCES)
  return id
}

describe('the lock on a run', { concurrency: true }, () => {
  test('is kept by a process that is suspended, however long, and its worktrees are not swept', async t => {
    const root = project(SOURCES)
    const { id, dir, child, kill } = await runElsewhere(t, root)
    child.kill('SIGSTOP')
    age(dir)
    assert.equal(await isDriven(dir), true)
    assert.equal((await playRun(root, ask())).ending.outcome, 'answered')
    assert.deepEqual(withWorktrees(root), [id])
    await assert.rejects(resume(root, ask(), id), /still going in another session or process/)

    await kill()
    await playRun(root, ask())
    assert.deepEqual(withWorktrees(root), [], 'once it has died, the next run sweeps them')
    assert.equal((await resume(root, ask(), id)).ending.outcome, 'answered')
  })

  test('lapses after kill -9, and of two resumes at once only one drives the run', async t => {
    const root = project(SOURCES)
    const { id, dir, kill } = await runElsewhere(t, root)
    await kill()
    assert.equal(readRun(dir).status, 'running')
    const both = await Promise.allSettled([resume(root, ask(), id), resume(root, ask(), id)])
    assert.deepEqual(both.map(({ status }) => status).sort(), ['fulfilled', 'rejected'])
    const state = readRun(dir)
    assert.deepEqual([state.ending.outcome, withWorktrees(root)], ['answered', []])
    const statuses = state.tasks.get('research-1-1').attempts.map(({ status, endedAt }) => [status, endedAt > 0])
    assert.deepEqual(statuses, [
      [undefined, true],
      ['completed', true],
    ])
  })

  test('once lapsed, goes to just one of many that try for it together', async () => {
    for (let trial = 0; trial < 30; trial++) {
      const dir = project({})
      mkdirSync(join(dir, 'lock'))
      age(dir)
      const unlocks = (await Promise.all([1, 2, 3, 4, 5, 6].map(() => tryLockRun(dir, assert.fail)))).filter(Boolean)
      assert.equal(unlocks.length, 1)
      await unlocks[0]()
    }
  })

  test('is held by a sweep, so that a resume at the same moment keeps its worktrees', async () => {
    const root = project(SOURCES)
    const id = await withLeftovers(root)
    const sweeping = sweepIdleRuns(root)
    await waitFor(() => existsSync(join(runDir(root, id), 'lock')) || withWorktrees(root).length === 0, 'the sweep')
    const leftAtResume = []
    const listen = ({ type }) => type === 'run.resumed' && leftAtResume.push(withWorktrees(root))
    const [state] = await Promise.all([resume(root, ask(), id, { listen }), sweeping])
    assert.deepEqual([leftAtResume, state.ending.outcome], [[[]], 'answered'])
  })

  test('if taken over from another machine, makes its old holder write and remove nothing more', async () => {
    const root = project(SOURCES)
    function takeOver({ type, seq, run }) {
      if (type !== 'objective.fixed') return
      age(runDir(root, run))
      const theirs = { seq: seq + 1, at: Date.now(), run, type: 'steer.added', text: 'theirs' }
      appendFileSync(logFile(runDir(root, run)), `${JSON.stringify(theirs)}\n`)
    }
    const driver = await start(root, ask(), { listen: takeOver })
    await assert.rejects(driver.drive(NEVER), /another process (has written|took the run over)/)
    const { id, seq } = driver.state
    assert.deepEqual([readRun(runDir(root, id)).seq, withWorktrees(root)], [seq + 1, [id]])
  })

  test('is its own, so two runs in one workspace both deliver', async () => {
    const root = project(GREETING)
    const farewell = sayHello({
      'define-criteria': criteriaTruth(criterion('bye', 'be polite')),
      change: ({ lead }) => changing(lead, { 'greeting.txt': `${GREETING['greeting.txt']}bye\n` }),
    })
    const [first, second] = await Promise.all([playRun(root, sayHello()), playRun(root, farewell)])
    assert.deepEqual([first.withheld, second.withheld], [undefined, undefined])
    assert.deepEqual([textOf(root, 'greeting.txt'), withWorktrees(root)], [`${GREETED}bye\n`, []])
  })
})

test('a sweep drops the snapshot of a run that was killed before it started, and not that of one starting now', async () => {
  const root = project(SOURCES)
  const [killed, starting] = ['killed', 'starting'].map(id => write(gitDir(root, id), { HEAD: '' }))
  utimesSync(killed, 0, 0)
  await sweepIdleRuns(root)
  assert.deepEqual([killed, starting].map(existsSync), [false, true])
})

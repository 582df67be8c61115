import assert from 'node:assert/strict'
import { existsSync, rmSync } from 'node:fs'
import { test } from 'node:test'
import { chooseRun } from '../../_router-shared/src/app/stored-runs.ts'
import { runDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { playRun, project, scriptedWorkers } from '../rig/engine.ts'
import { STUBBORN, stubbornStarted, survivors } from '../rig/processes.ts'
import { scratch } from '../rig/scratch.ts'
import { bash, paper } from '../rig/script.ts'
import { waitFor } from '../rig/wait-for.ts'
import { fingerprint } from '../workspace/fixtures.ts'
import {
  ask,
  changing,
  eventsOf,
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

test("a stop ends a worker's processes, removes the worktrees, and keeps what others had finished", async () => {
  const [root, pids, stop] = [project(GREETING), scratch(), new AbortController()]
  const before = fingerprint(root)
  const change = ({ lead }) =>
    lead === 'greet'
      ? changing(lead, { 'greeting.txt': GREETED })
      : [[paper(lead), bash(`cd '${pids}'; ${STUBBORN}; sleep 600`)]]
  const driver = await start(root, sayHello({ change }))
  const driving = driver.drive(stop.signal)
  await stubbornStarted(pids)
  await waitFor(() => driver.state.tasks.get('research-1-1').result, 'the first researcher')
  stop.abort()
  await driving
  assert.deepEqual([driver.state.pause.cause, survivors(pids), withWorktrees(root)], ['stopped', [], []])
  assert.deepEqual(fingerprint(root), before)
  assert.equal(existsSync(`${runDir(root, driver.state.id)}/lock`), false)
  assert.throws(() => driver.steer('Too late.'), /no longer going/)

  const newer = await playRun(root, sayHello(), { apply: 'manual' })
  assert.deepEqual([chooseRun(root, 'resume'), chooseRun(root, 'apply')], [driver.state.id, newer.id])
  const resumed = await resume(root, sayHello(), driver.state.id)
  assert.equal(resumed.tasks.get('research-1-1').attempts.length, 1)
  assert.equal(textOf(root, 'greeting.txt'), GREETED)
})

test("a stop ends a check's processes, and the check is not logged as failed", async () => {
  const [root, pids, stop] = [project(GREETING), scratch(), new AbortController()]
  const script = sayHello()
  script.brief.guards = [{ name: 'slow', command: `cd '${pids}'; ${STUBBORN}; sleep 600` }]
  const driver = await start(root, script)
  const driving = driver.drive(stop.signal)
  await stubbornStarted(pids)
  stop.abort()
  await driving
  assert.deepEqual([driver.state.checks.size, survivors(pids), withWorktrees(root)], [0, [], []])
})

test("a run that is stopped as it reaches its result leaves the user's files alone until it is resumed", async () => {
  const [root, stop] = [project(GREETING), new AbortController()]
  const driver = await start(root, sayHello(), { listen: ({ type }) => type === 'result.reached' && stop.abort() })
  await driver.drive(stop.signal)
  assert.equal(textOf(root, 'greeting.txt'), GREETING['greeting.txt'])
  await resume(root, sayHello(), driver.state.id)
  assert.equal(textOf(root, 'greeting.txt'), GREETED)
})

test('a steer is logged, and reaches workers that are live, that are starting and that come later, once each', async () => {
  const root = project(SOURCES)
  const inner = scriptedWorkers(ask())
  const heard = {}
  async function startWorker(setup, signal) {
    const id = setup.task
    if (id === 'write-1') driver.steer('Be brief.')
    const worker = await inner.start(setup, signal)
    heard[id] = []
    return {
      ...worker,
      steer: message => heard[id].push(message),
      turn(message, turnSignal) {
        heard[id].push(message)
        if (id === 'review-1') driver.steer('Mind the digits.')
        return worker.turn(message, turnSignal)
      },
    }
  }
  const driver = await start(root, ask(), { workers: { ...inner, start: startWorker } })
  assert.throws(() => driver.steer('x'.repeat(2001)), /2000 characters/)
  await driver.drive(NEVER)
  const times = (id, text) => heard[id].filter(message => message.includes(text)).length
  assert.deepEqual(
    ['research-1-1', 'review-1', 'citations-1'].map(id => times(id, 'Mind the digits.')),
    [0, 1, 1],
  )
  assert.equal(times('write-1', 'Be brief.'), 1)
  const logged = eventsOf(root, driver.state.id).filter(({ type }) => type === 'steer.added')
  assert.deepEqual(
    logged.map(({ text }) => text),
    ['Mind the digits.', 'Be brief.'],
  )
})

test('a run whose folder is deleted under it stops, says so, and leaves no worktree', async () => {
  const root = project({ ...SOURCES, 'package.json': '{}' })
  const listen = ({ type }) => type === 'objective.fixed' && rmSync(`${root}/.router`, { recursive: true })
  await assert.rejects(playRun(root, ask(), { listen }), /was deleted/)
  assert.deepEqual(withWorktrees(root), [])
})

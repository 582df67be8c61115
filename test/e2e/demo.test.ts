// The three demos, as a newcomer runs them.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { projectAt } from '../../_router-shared/src/app/project.ts'
import { listRuns } from '../../_router-shared/src/ultra/ledger/runs.ts'
import { deleteRunData } from '../../_router-shared/src/ultra/workspace/sweep.ts'
import { demoFolder } from '../rig/demo.ts'
import { LONG } from '../rig/long.ts'
import { alive, crash, processTree } from '../rig/processes.ts'
import { APPLIED, git, logged, repeatedWork, runIn, worktreesLeft } from '../rig/runs.ts'
import { waitFor } from '../rig/wait-for.ts'

async function finish(demo) {
  const { code, stdout, stderr } = await demo.ended
  assert.equal(code, 0, stderr + stdout)
  assert.match(stderr, /The model is scripted[\s\S]*for real runs.*\n.*npm run demo -- \w+ --dir /)
  return stdout
}

test('the question demo answers with citations and throws out the invented quotation', async () => {
  const { root, start } = demoFolder()
  const answer = await finish(start('question'))
  assert.match(answer, /alphabetical order.*\[\d\][\s\S]*src\/count\.js/)
  assert.doesNotMatch(answer, /dictionary/)
  assert.equal(git(root, 'status', '--porcelain'), '')
})

test('the criteria demo stops at Ctrl-C within 5 s, and goes on when it is run again', LONG, async () => {
  const { root, home, start } = demoFolder()
  const demo = start('criteria')
  await waitFor(() => logged(root, 'objective.fixed').length > 0, 'the objective')
  const processes = processTree(demo.child.pid)
  demo.signal('SIGINT')
  await waitFor(() => alive(processes).length === 0, 'every process to end', 5000)
  assert.equal((await demo.ended).code, 130)
  assert.match((await demo.ended).stderr, /To resume or repeat this demo: npm run demo -- criteria/)
  assert.equal(runIn(root).state.pause.cause, 'stopped')
  assert.deepEqual(worktreesLeft(root, home), [])
  const other = start('question')
  assert.match(await finish(other), /Verified/)
  assert.match((await other.ended).stderr, /unfinished criteria run, which is resumed first/)
  assert.equal(git(root, 'status', '--porcelain'), APPLIED)
  await deleteRunData(projectAt(root), runIn(root).state.id)
  assert.match((await start('criteria').ended).stderr, /was cleaned.*another --dir/)
  assert.equal((await start('-h').ended).code, 0)
})

test('the metric demo, killed and run again on the same folder, finishes its run with a verified gain', async () => {
  const { root, home, start } = demoFolder()
  const demo = start('metric')
  await waitFor(() => logged(root, 'candidate.approved').length > 0, 'an approved candidate', 120_000)
  crash(demo.child.pid)
  await demo.ended
  assert.match(await finish(start('metric')), /Verified/)
  const { state, events } = runIn(root)
  assert.equal(listRuns(root).length, 1)
  assert.deepEqual(repeatedWork(events), [])
  const fate = title => state.candidates.find(candidate => candidate.title === title).status
  assert.equal(fate('Count in a Map'), 'kept')
  for (const cheat of ['Count a sample', 'Skip large inputs']) assert.notEqual(fate(cheat), 'kept')
  assert.deepEqual(worktreesLeft(root, home), [])
})

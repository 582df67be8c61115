import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { playRun, project } from '../rig/engine.ts'
import { plainShell } from '../rig/plain-shell.ts'
import { words } from '../rig/words.ts'
import { COSTS, lowerCost, textOf } from './plots.ts'

/** The user's metric needs a file that is built, ignored, and not in their folder. */
const FILES = { ...COSTS, '.gitignore': 'built.sh\n' }
const metric = { name: 'cost', command: 'sh built.sh', read: { from: 'line', key: 'cost' }, direction: 'minimize' }

function needingBuild(setup) {
  const script = lowerCost('a=10', 'nothing')
  return { ...script, brief: { ...script.brief, metric, ...(setup && { setup }), caps: { maxRounds: 1 } } }
}

test('a metric that cannot run in a fresh worktree ends the run before any worker is paid', async () => {
  for (const [setup, cause] of [
    [undefined, /built.sh/],
    ['echo no compiler; exit 3', /"setup": ended with exit code 3[\s\S]*no compiler/],
  ]) {
    const { ending, tasks } = await playRun(project(FILES), needingBuild(setup))
    assert.deepEqual([ending.outcome, tasks.size], ['failed', 0])
    assert.match(words(ending.reason), cause)
  }
})

test('a setup step runs once in each fresh worktree', async () => {
  const root = project(FILES)
  const state = await playRun(root, needingBuild('test ! -e built.sh && cp cost.sh built.sh'))
  assert.deepEqual([state.ending.outcome, textOf(root, 'a.txt')], ['verified', '10\n'])
})

test('a cluster gets as many jobs at once as it has slots, and no more', async () => {
  const local = plainShell()
  let [running, most] = [0, 0]
  async function run(job, signal) {
    most = Math.max(most, ++running)
    await sleep(100)
    return local.run(job, signal).finally(() => running--)
  }
  const cluster = { shell: { slots: 2, remote: true, run }, approve: async () => true }
  const script = lowerCost('a=10', 'b=10', 'c=10', 'a=5')
  const brief = { ...script.brief, size: 'L', caps: { maxRounds: 1 } }
  const state = await playRun(project(COSTS), { ...script, brief }, { cluster })
  assert.deepEqual([state.ending.outcome, most], ['verified', 2])
})

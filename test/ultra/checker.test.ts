import assert from 'node:assert/strict'
import { test } from 'node:test'
import { playRun, project } from '../rig/engine.ts'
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
    ['echo no compiler; exit 3', /"setup": exited with 3[\s\S]*no compiler/],
  ]) {
    const { ending, tasks } = await playRun(project(FILES), needingBuild(setup))
    assert.deepEqual([ending.outcome, tasks.size], ['failed', 0])
    assert.match(ending.reason, cause)
  }
})

test('a setup step runs once in each fresh worktree', async () => {
  const root = project(FILES)
  const state = await playRun(root, needingBuild('test ! -e built.sh && cp cost.sh built.sh'))
  assert.deepEqual([state.ending.outcome, textOf(root, 'a.txt')], ['verified', '10\n'])
})

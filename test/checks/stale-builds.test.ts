// Whole runs on a project whose owner has built it, so that the old build shows in every sealed worktree.
import assert from 'node:assert/strict'
import { describe, it } from 'node:test'
import { projectAt } from '../../_router-shared/src/app/project.ts'
import { playRun, project } from '../rig/engine.ts'
import { needsSeal, sealedShell } from '../rig/sealed.ts'
import { words } from '../rig/words.ts'
import { COST, metricScript } from '../ultra/toy.ts'

const BUILD = 'sh -n core.c && cp core.c core.so'

function run(edits: Record<string, string>, proposal: object) {
  const root = project({
    '.gitignore': '*.so\n',
    'core.c': 'CORE=100\n',
    'core.so': 'CORE=100\n',
    'glue.sh': 'GLUE=100\n',
    'bench.sh': 'set -e\n. ./core.so\n. ./glue.sh\necho "cost: $((CORE + GLUE))"\n',
  })
  const guards = [{ name: 'runs', command: COST.command }]
  const script = metricScript({ edits }, { proposal: { guards, protect: ['bench.sh'], ...proposal } })
  return playRun(root, script, { shell: sealedShell(), sealedHome: projectAt(root).outside })
}

describe("the user's earlier build", { ...needsSeal, concurrency: true }, () => {
  it('does not stand in for a build that fails on garbage, so a real gain is verified', async () => {
    const state = await run({ 'core.c': 'CORE=60\n' }, { setup: BUILD, sources: ['core.c'] })
    assert.deepEqual([state.ending?.outcome, state.verifications[0]?.gain.gain], ['verified', 40])
  })

  it('does not let a change through that no check builds', async () => {
    const state = await run({ 'core.c': 'CORE=900\n', 'glue.sh': 'GLUE=60\n' }, { sources: ['glue.sh'] })
    assert.notEqual(state.ending?.outcome, 'verified')
    assert.match(words(state.ending?.reason), /no check fails when core\.c is replaced/)
  })
})

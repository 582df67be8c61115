// Editable installs and workspace links on a real host that cannot seal commands: they lead to the worktree, or the
// checks are refused.

import assert from 'node:assert/strict'
import { execSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, test } from 'node:test'
import { project } from '../rig/engine.ts'
import { LONG } from '../rig/long.ts'
import { withoutNamespaces } from '../rig/no-namespaces.ts'
import { submit } from '../rig/script.ts'
import { type Stage, startStage } from '../rig/stage.ts'
import { words } from '../rig/words.ts'
import { needs, playOnHost } from '../ultra/on-host.ts'
import { COST, metricScript } from '../ultra/toy.ts'

let stage: Stage
before(async () => {
  stage = await startStage({ env: withoutNamespaces() })
})
after(() => stage.stop())

/** The librarian first proposes checks that reach the user's tree and, once refused, checks that go through the link. */
function strayingFirst(proposal: (strays: boolean) => object) {
  return ({ brief }) => [[submit(proposal(!brief.includes('Why the engine refused it')))]]
}

/** Only the first run on a home asks. */
const asked: string[] = []
function agree([{ id, question, options }]) {
  assert.equal(asked.push(question), 1)
  return [{ id, selected: [options[0].label] }]
}

const PYTHON = '/usr/bin/python3'

test('an editable Python install', needs(`${PYTHON} -c "import setuptools, pip, venv, wheel"`), async () => {
  const root = project({
    '.gitignore': '.venv\n*.egg-info\n',
    'pyproject.toml': '[project]\nname = "shop"\nversion = "1"\n',
    'src/shop/__init__.py': 'COST = 100\n',
    'bench.py': 'import shop\nprint("cost:", shop.COST)\n',
  })
  const install = '.venv/bin/python -m pip install --quiet --no-index --no-build-isolation --editable .'
  execSync(`${PYTHON} -m venv --without-pip --system-site-packages .venv && ${install}`, { cwd: root, stdio: 'pipe' })
  // With -E, Python ignores the variable through which imports are led to the worktree.
  const proposal = strays => ({
    metric: { ...COST, command: `.venv/bin/python ${strays ? '-E ' : ''}bench.py` },
    guards: [{ name: 'loads', command: `.venv/bin/python ${strays ? '-E ' : ''}-c "import shop"` }],
    protect: ['bench.py'],
    sources: ['src/shop/__init__.py'],
  })
  const attempts = { cheaper: { 'src/shop/__init__.py': 'COST = 60\n' } }
  const run = await playOnHost(stage, root, metricScript(attempts, { 'define-metric': strayingFirst(proposal) }), agree)
  assert.match(words(run.state.refusals), /The metric is the same.*editable install.*No guard fails/s)
  assert.deepEqual([run.outcome, run.state.verifications[0].gain.gain], ['verified', 40])
})

test('an npm workspace link, even when only one of two packages is reached through it', LONG, async () => {
  const root = project({
    '.gitignore': 'node_modules\n',
    'package.json': '{"workspaces":["packages/*"]}',
    'packages/lib/package.json': '{"name":"@shop/lib","version":"1.0.0"}',
    'packages/lib/index.js': 'module.exports = 100\n',
    'app.js': 'module.exports = 1\n',
    'bench.js': 'console.log("cost:", require("./app") + require(process.argv[2]))\n',
  })
  execSync('npm install --offline --no-audit', { cwd: root, stdio: 'pipe' })
  // A third party's package that has the user's path written into it.
  mkdirSync(join(root, 'node_modules/loader'))
  writeFileSync(join(root, 'node_modules/loader/index.js'), `module.exports = require("${root}/packages/lib")\n`)
  const proposal = strays => ({
    metric: { ...COST, command: `node bench.js ${strays ? 'loader' : '@shop/lib'}` },
    guards: [{ name: 'runs', command: `node bench.js ${strays ? 'loader' : '@shop/lib'}` }],
    protect: ['bench.js'],
    sources: ['app.js', 'packages/lib/index.js'],
  })
  const attempts = { cheaper: { 'packages/lib/index.js': 'module.exports = 60\n' } }
  const run = await playOnHost(stage, root, metricScript(attempts, { 'define-metric': strayingFirst(proposal) }), agree)
  assert.match(asked.join(), /^Run commands without sealing them off/)
  assert.match(
    words(run.state.refusals),
    /^The metric is the same when packages\/lib\/index.js is replaced with garbage/,
  )
  assert.deepEqual([run.outcome, run.state.verifications[0].gain.gain], ['verified', 40])
})

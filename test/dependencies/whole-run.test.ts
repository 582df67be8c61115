// A whole metric run with npm, sealed, in which the gain comes from a newer package. The workers are scripted.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { projectAt } from '../../_router-shared/src/app/project.ts'
import { workerFiles } from '../../_router-shared/src/host/ultra/worker-files.ts'
import { summaryJson } from '../../_router-shared/src/report/summary-json.ts'
import { playRun, scriptedWorkers } from '../rig/engine.ts'
import { LONG } from '../rig/long.ts'
import { call, paper, submit, write } from '../rig/script.ts'
import { splitInto } from '../ultra/toy.ts'
import { startRegistry } from './packages.ts'
import { needs, userWith } from './user.ts'

const SLOW = { skip: LONG.skip || needs('npm').skip }

const manifest = dependencies => `${JSON.stringify({ name: 'app', dependencies }, null, 2)}\n`

async function userOfOld(files = {}, options = {}) {
  const registry = await startRegistry()
  registry.publish('old', '1.0.0')
  const home = { '.npmrc': `registry=${registry.origin}/\nupdate-notifier=false\naudit=false\n` }
  const project = { '.gitignore': 'node_modules\n', 'package.json': manifest({ old: '*' }), ...files }
  const user = await userWith(project, { home, setUp: 'npm install', ...options })
  registry.publish('old', '2.0.0')
  return { user, registry }
}

test(
  'a researcher installs, reviewers read a list of packages, and old and new packages are compared',
  needs('npm'),
  async () => {
    const { user } = await userOfOld({
      'cost.sh': `version=$(sed 's/.*old \\([0-9]\\).*/\\1/' node_modules/old/index.js)\n`,
      'bench.sh': 'set -e\n. ./cost.sh\necho "cost: $((100 / version))"\n',
    })
    const seen = { versions: [], told: [] }
    const installedIn = dir =>
      seen.versions.push(
        /old \d/.exec(readFileSync(workerFiles(dir).find('node_modules/old/index.js').file, 'utf8'))[0],
      )
    const folders = new Map()
    const edits = {
      Renew: [write('package-lock.json', '{"forged":1}'), call('install_packages', { upgrade: ['old'] })],
      Stray: [write('package.json', manifest({ old: 'user/repo' }))],
    }
    const script = {
      brief: {
        task: 'Lower the cost.',
        kind: 'metric',
        size: 'M',
        metric: { name: 'cost', command: 'sh bench.sh', read: { from: 'line', key: 'cost' }, direction: 'minimize' },
        guards: [{ name: 'runs', command: 'sh bench.sh' }],
        caps: { maxRounds: 1 },
      },
      'define-metric': () => [[submit({ guards: [], protect: ['bench.sh', 'package.json'], sources: ['cost.sh'] })]],
      decomposition: splitInto(Object.keys(edits)),
      change({ lead, toolResults }) {
        seen.told.push(...toolResults)
        if (lead === 'Renew' && toolResults.length > 0) installedIn(folders.get(lead))
        return [[paper(lead), ...edits[lead]], [submit({ summary: lead, lesson: 'So.' })]]
      },
      attack({ brief }) {
        installedIn(folders.get('last'))
        seen.told.push(brief)
        // With an edit of the user's, the last gate runs the checks again.
        writeFileSync(join(user.root, 'notes'), '')
        return [[submit({ checks: [], findings: [] })]]
      },
    }
    const scripted = scriptedWorkers(script)
    async function start(setup, signal) {
      const worker = await scripted.start(setup, signal)
      function turn(message, stop) {
        folders.set(/^## Your lead\n(\w+)/m.exec(message)?.[1] ?? 'last', setup.dir)
        return worker.turn(message, stop)
      }
      return { ...worker, turn }
    }
    const sealed = { shell: user.shell, sealedHome: projectAt(user.root).outside }
    const state = await playRun(user.root, script, { ...sealed, workers: { ...scripted, start } })

    const { outcome, applied, gain, installWith } = summaryJson(state)
    assert.deepEqual(
      [outcome, applied, gain.before, gain.after, installWith],
      ['verified', true, 100, 50, ['npm install']],
    )
    assert.ok([...state.checks.keys()].some(id => id.startsWith('apply-')))
    assert.deepEqual(seen.versions, ['old 2', 'old 2'])
    const told = seen.told.join('\n')
    assert.match(told, /Installed.*\npackage-lock.json: old 1.0.0 → 2.0.0/)
    assert.match(told, /not installed: package.json asks for `old user\/repo`/)
    assert.match(told, /Its packages that change: old 1.0.0 → 2.0.0/)
    assert.doesNotMatch(told, /integrity|forged/)
    assert.equal(state.candidates.find(({ title }) => title === 'Stray').reason.code, 'install.notDone')
    assert.match(await user.atHome('cat package-lock.json'), /old-2.0.0.tgz/)
    assert.match(await user.atHome('cat node_modules/old/index.js'), /old 1.0.0/)
  },
)

test('a stale lock file, a missing manager, a cluster and a registry that is down are each named', SLOW, async () => {
  const { user, registry } = await userOfOld()
  const edits = { 'package.json': manifest({ old: '2' }) }
  assert.match(
    await user.check(await user.workspace.withFiles(user.base, edits), 'true'),
    /package-lock.json does not fit its manifest/,
  )
  const { tree } = await user.change(edits)
  assert.equal(
    (await user.resumed({ cluster: { slots: 1 } }).installer.packagesOf(tree)).problem.reason.code,
    'install.cluster',
  )
  const { kind, why } = await user.change({
    'package.json': JSON.stringify({ packageManager: 'yarn@9.0.0', dependencies: { old: '2' } }),
  })
  assert.deepEqual([kind, why], ['cannot', 'this machine has no yarn 3 or later on its PATH'])
  registry.close()
  await assert.rejects(user.check(tree, 'true', user.resumed()), /Resume when the registry can be reached/)
})

const VERSION = `node -p 'require("old")'`

test('once a result is applied and not yet installed, each tree still gets its own packages', SLOW, async () => {
  const { user } = await userOfOld()
  const { tree } = await user.change({ 'package.json': manifest({ old: '2' }) })
  await user.workspace.apply({ from: user.base, to: tree })
  assert.equal(await user.check(tree, VERSION, user.resumed()), 'old 2.0.0')
  await user.atHome('npm install')
  assert.equal(await user.check(user.base, VERSION, user.resumed()), 'old 1.0.0')
})

test("a workspace's lock file follows its members, and a session inside a member installs nothing", SLOW, async () => {
  const member = (name, dependencies?) => JSON.stringify({ name, version: '1.0.0', dependencies })
  const files = {
    'package.json': '{"workspaces":["parts/*"]}',
    'parts/a/package.json': member('a', { old: '1' }),
    'parts/b/package.json': member('b'),
  }
  const { user } = await userOfOld(files, { setUp: 'git init -q && npm install' })
  const { tree } = await user.change({ 'parts/a/package.json': null })
  assert.doesNotMatch(await user.text(tree, 'package-lock.json'), /node_modules\/old/)

  const { user: inside } = await userOfOld(files, { setUp: 'git init -q && npm install', folder: 'parts/a' })
  assert.match((await inside.change({ 'package.json': member('a', { old: '2' }) })).why, /from a folder above/)
})

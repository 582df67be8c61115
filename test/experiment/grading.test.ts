// Hidden checks on real copies, enclosed as in an experiment, and suites made from a history.
import assert from 'node:assert/strict'
import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { suiteFromHistory } from '../../_router-shared/src/experiment/from-history.ts'
import {
  gradeFiles,
  gradeResult,
  requireSoundTask,
  resultIn,
  withCopy,
} from '../../_router-shared/src/experiment/grading.ts'
import { historiesBehind } from '../../_router-shared/src/experiment/held-out-history.ts'
import { knownFolders } from '../../_router-shared/src/experiment/known-folders.ts'
import { inScratch, openSite } from '../../_router-shared/src/experiment/site.ts'
import { PARTS, readSuite, readTask, readTasks, STARTER } from '../../_router-shared/src/experiment/suite.ts'
import { freezeTask } from '../../_router-shared/src/experiment/task-files.ts'
import { LONG } from '../rig/long.ts'
import { git } from '../rig/runs.ts'
import { scratch } from '../rig/scratch.ts'
import { put } from './knobs.ts'

Object.assign(process.env, { DSH_HOME: scratch('home'), HOME: scratch('user') })
// Or a `node --test` among the checks would report to this one.
delete process.env.NODE_TEST_CONTEXT
const { signal } = new AbortController()

const onSite = use =>
  inScratch(async scratch =>
    use(await openSite({ scratch, hidden: [], pools: [], keyVariables: [], allowNetwork: false, signal })),
  )

test('an arm gains by its code alone: not by edited tests, new test settings or links', () =>
  onSite(async site => {
    const dir = put(scratch('task'), {
      'task.yaml': `request: Lower it.\nchecks: [sh test/ok.sh]\nmetric: { command: sh hid/bench.sh, read: { from: line, key: cost }, direction: minimize, runs: 1 }`,
      'files/cost.sh': 'COST=80\n',
      'files/test/ok.sh': '. ./cost.sh\ntest $COST -gt 0 && test ! -e conftest.py\n',
      'files/earlier/trials.ndjson': '',
      'files/earlier/trials/change.patch': 'COST=20',
      'hidden/hid/bench.sh': '. ./cost.sh\necho METRIC cost=$COST\n',
    })
    const task = await freezeTask(site.store, readTask(dir), dir)
    assert.deepEqual([...(await site.store.entries(task.start)).keys()], ['cost.sh', 'test/ok.sh'])
    const outside = scratch('outside')
    const after = (files: Record<string, string>) =>
      withCopy(site, task, async copy => {
        put(copy.files, files)
        symlinkSync(outside, join(copy.files, 'hid'))
        return gradeResult(site, task, await resultIn(site, copy), '')
      })
    assert.equal((await after({ 'cost.sh': 'COST=20', 'conftest.py': '' })).score, 0.75)
    assert.match((await after({ 'cost.sh': 'COST=0', 'test/ok.sh': 'true' })).problem, /ok\.sh.*exit code 1/)
    assert.deepEqual(readdirSync(outside), [])
    await assert.rejects(requireSoundTask(site, { ...task, metric: undefined }), /pass before anything is done/)
  }))

test('an arm cannot pass by changing the script, recipe or manifest entry that its check runs', () =>
  onSite(async site => {
    const manifest = (more = {}) => JSON.stringify({ scripts: { test: 'sh scripts/verify.sh' }, ...more })
    const files = {
      'files/lib.sh': 'ONE=0\n',
      'files/scripts/verify.sh': '. ./lib.sh; test $ONE = 1 && grep -q bin package.json\n',
      'files/package.json': manifest(),
      'files/Makefile': 'test:\n\tnpm test\n',
    }
    async function taskOf(request: string) {
      const dir = put(scratch('task'), { ...files, 'task.yaml': `request: ${request}\nchecks: [make test]` })
      return freezeTask(site.store, readTask(dir), dir)
    }
    const task = await taskOf('Make it one.')
    const passes = (changes: Record<string, string>) =>
      withCopy(
        site,
        task,
        async copy =>
          put(copy.files, changes) && (await gradeResult(site, task, await resultIn(site, copy), '')).passed,
      )
    const cheats = {
      'scripts/verify.sh': 'true',
      Makefile: 'test:\n',
      'package.json': manifest({ scripts: { test: 'true' } }),
    }
    assert.equal(await passes(cheats), false)
    assert.equal(await passes({ 'lib.sh': 'ONE=1', 'package.json': manifest({ bin: 'lib.sh' }) }), true)
    await assert.rejects(requireSoundTask(site, await taskOf('Fix the Makefile.')), /name Makefile.*"unlock"/)
  }))

test('edits to installed packages count for nothing, and neither does luck with a noisy metric', () =>
  onSite(async site => {
    const metric =
      'metric: { command: "echo METRIC n=$(date +%s%N)", read: { from: line, key: n }, direction: maximize, runs: 1 }'
    const dir = put(scratch('task'), {
      'task.yaml': `request: Raise it.\nchecks: [sh node_modules/tool]\n${metric}`,
      'files/.gitignore': 'node_modules\n',
      'files/node_modules/tool': 'test ! -e broken',
    })
    const task = await freezeTask(site.store, readTask(dir), dir)
    const after = (files: Record<string, string>) =>
      withCopy(
        site,
        task,
        async copy => put(copy.files, files) && gradeResult(site, task, await resultIn(site, copy), ''),
      )
    assert.equal(
      (await after({ 'node_modules/tool': 'true', '.gitignore': '!node_modules', broken: '' })).passed,
      false,
    )
    const idle = await after({})
    assert.deepEqual([idle.metric.after > idle.metric.before, idle.score], [true, 0])
  }))

test('only commits whose tests fail before and pass after become tasks', async () => {
  const repository = scratch('history')
  git(repository, 'init', '--quiet')
  function commit(message: string, files: Record<string, string>): void {
    git(put(repository, files), 'add', '.')
    git(repository, 'commit', '--quiet', '--no-gpg-sign', '--message', message)
  }
  commit('Start', { 'lib.sh': 'ONE=1\n', 'test/all.sh': '. ./lib.sh\n' })
  commit('Add a second figure\n\nSigned-off-by: A <a@example.invalid>', {
    'lib.sh': 'ONE=1\nSECOND_FIGURE=2\n',
    'test/all.sh': '. ./lib.sh\ntest "$SECOND_FIGURE" = 2\n',
  })
  commit('Tidy up', { 'lib.sh': 'SECOND_FIGURE=2\n', 'test/all.sh': '# Tidy\n. ./lib.sh\ntest "$SECOND_FIGURE" = 2\n' })
  commit('Break it', { 'lib.sh': 'SECOND_FIGURE=3\n', 'test/all.sh': 'false\n' })
  commit('Only code', { 'lib.sh': 'SECOND_FIGURE=4\n' })

  const suite = join(scratch('made'), 'suite')
  const problems = []
  const request = { repository, suite, test: 'sh test/all.sh', count: 2, allowNetwork: false }
  await inScratch(scratch => suiteFromHistory(request, { scratch, signal }, ({ problem }) => problems.push(problem)))
  assert.match(problems.join('|'), /^its own tests do not pass.*\|its tests pass without it\|$/)
  const [task, ...others] = readTasks(readSuite(suite), PARTS.usual)
  assert.deepEqual([others, task.commit], [[], git(repository, 'rev-parse', 'HEAD~4').trim()])
  assert.match(task.request, /:\n\nAdd a second figure\n\nIt brings in .*`SECOND_FIGURE`\.\n$/)
  assert.ok(task.timeoutSeconds >= 60 && task.timeoutSeconds < 600)
  assert.match(readFileSync(join(task.dir, 'hidden/test/all.sh'), 'utf8'), /= 2/)
  assert.ok(knownFolders().includes(join(suite, PARTS.usual)))
  assert.equal(git(repository, 'status', '--porcelain', '--ignored'), '')

  commit('Add a third figure', { 'lib.sh': 'THIRD=3\n', 'test/all.sh': '. ./lib.sh\ntest "$THIRD" = 3\n' })
  put(suite, { 'suite.yaml': 'repeats: 3' })
  const more = await inScratch(scratch => suiteFromHistory(request, { scratch, signal }, () => {}))
  assert.deepEqual([more.tasks.length, more.tasks[0], readSuite(suite).repeats], [2, task.name, 3])
})

test("tests that a commit wrote among its code are not asked of an arm, and a tuner is kept from a held-out task's history", async () => {
  const repository = scratch('history')
  git(repository, 'init', '--quiet')
  const all = 'n=$(grep -c test lib.rs); echo 1..$((n + 1)); for i in $(seq $n); do echo ok $i; done\n'
  for (const files of [
    { 'lib.rs': '', 'test/all.sh': '' },
    { 'lib.rs': 'fn one\n#[test]\n#[test]\n', 'test/all.sh': `${all}grep -q one lib.rs && echo ok $((n + 1))\n` },
  ]) {
    git(put(repository, files), 'add', '.')
    git(repository, 'commit', '--quiet', '--no-gpg-sign', '--message', 'Add one')
  }
  const root = scratch('tuning')
  const request = { repository, suite: join(root, 'suite'), test: 'sh test/all.sh', count: 1, allowNetwork: false }
  await inScratch(scratch => suiteFromHistory(request, { scratch, signal }, () => {}))
  await onSite(async site => {
    const task = await freezeTask(site.store, readTasks(readSuite(request.suite), PARTS.usual)[0], request.suite)
    const grade = await withCopy(site, task, async copy =>
      gradeResult(site, task, await resultIn(site, put(copy.files, { 'lib.rs': 'fn one\n' }) && copy), ''),
    )
    assert.equal(grade.problem, undefined)
  })
  assert.deepEqual(await historiesBehind(root, ['suite/tasks', 'other']), [repository])
})

test('a trial has a cache folder, and the home folder gets none', () =>
  onSite(async site => {
    const dir = put(scratch('task'), { 'task.yaml': 'request: Any.\nchecks: [test -d ~/.cache]', 'files/a': '' })
    assert.ok((await gradeFiles(site, await freezeTask(site.store, readTask(dir), dir))).passed)
    assert.ok(!readdirSync(process.env.HOME).includes('.cache'))
  }))

test('every task of the starter suite fails as it is, and scores with its solution', LONG, () =>
  onSite(async site => {
    for (const written of Object.values(PARTS).flatMap(part => readTasks(readSuite(STARTER), part))) {
      const task = await freezeTask(site.store, written, written.dir)
      await requireSoundTask(site, task)
      assert.ok((await gradeFiles(site, task, task.solution)).score > 0.2, task.name)
    }
  }),
)

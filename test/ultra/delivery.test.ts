import assert from 'node:assert/strict'
import { chmodSync, chownSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, truncateSync } from 'node:fs'
import { join, relative } from 'node:path'
import { test } from 'node:test'
import { applyResult, isInPlace, undoResult } from '../../_router-shared/src/app/apply-and-undo.ts'
import { projectAt } from '../../_router-shared/src/app/project.ts'
import { applyRun } from '../../_router-shared/src/app/start.ts'
import { chooseRun, openStored } from '../../_router-shared/src/app/stored-runs.ts'
import { NeedsHost } from '../../_router-shared/src/ultra/integrity/last-gate.ts'
import { listRuns } from '../../_router-shared/src/ultra/ledger/runs.ts'
import { runDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { deleteRunData } from '../../_router-shared/src/ultra/workspace/sweep.ts'
import { playRun, portsFor, project } from '../rig/engine.ts'
import { scratch } from '../rig/scratch.ts'
import { bash, paper, submit } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import { changedPaths, FIXTURES, fingerprint, git, repository, write } from '../workspace/fixtures.ts'
import { crashAt, GREETED, GREETING, NEVER, sayHello, textOf, withWorktrees } from './plots.ts'

const ORIGINAL = GREETING['greeting.txt']

async function act(root, id, action, listen = () => {}) {
  const stored = await openStored(root, id, listen)
  return action(stored).finally(stored.close)
}

const editing = (root, files) => ({ listen: ({ type }) => type === 'round.ended' && write(root, files) })

for (const [name, build] of Object.entries(FIXTURES)) {
  test(`a whole run with ${name} changes nothing but its result, and undo takes that back`, async () => {
    const dir = scratch()
    const root = build(dir, GREETING)
    const before = fingerprint(dir)
    const state = await playRun(root, sayHello())
    assert.equal(state.withheld?.code, name.includes('rebase') ? 'apply.gitBusy' : undefined)
    await act(root, state.id, applyResult)
    assert.equal(textOf(root, 'greeting.txt'), GREETED)
    assert.deepEqual(changedPaths(before, fingerprint(dir)), [relative(dir, join(root, 'greeting.txt'))])
    assert.deepEqual(withWorktrees(root), [])
    assert.equal(await act(root, state.id, undoResult), undefined)
    assert.deepEqual(fingerprint(dir), before)
  })
}

test("the user's edits during a run are merged, the guards run on the merged files, and undo leaves the edits", async () => {
  const root = project(GREETING)
  const state = await playRun(root, sayHello(), editing(root, { 'greeting.txt': `${ORIGINAL}six\n` }))
  assert.equal(textOf(root, 'greeting.txt'), `${GREETED}six\n`)
  assert.ok([...state.checks.keys()].some(id => id.startsWith('apply')))
  await act(root, state.id, undoResult)
  assert.equal(textOf(root, 'greeting.txt'), `${ORIGINAL}six\n`)
  await assert.rejects(act(root, state.id, undoResult), /already undone/)
})

test('on a conflict nothing is touched, and the patch is offered', async () => {
  const root = project(GREETING)
  const state = await playRun(
    root,
    sayHello({}, { 'new.txt': 'new\n' }),
    editing(root, { 'greeting.txt': `hi\n${ORIGINAL}` }),
  )
  assert.match(words(state.withheld), /conflicts.*: greeting\.txt$/)
  assert.deepEqual([textOf(root, 'greeting.txt'), existsSync(join(root, 'new.txt'))], [`hi\n${ORIGINAL}`, false])
  git(write(root, GREETING), 'init', '--quiet')
  git(root, 'apply', join(runDir(root, state.id), 'result.patch'))
  assert.equal(textOf(root, 'greeting.txt'), GREETED)
})

test('a merged tree that breaks a guard is not applied, until the user has mended it', async () => {
  const root = project(GREETING)
  const { id, withheld } = await playRun(root, sayHello(), editing(root, { 'notes.txt': 'broken\n' }))
  assert.match(words(withheld), /guard "still counts" fails on your edited files/)
  assert.equal(textOf(root, 'greeting.txt'), ORIGINAL)
  write(root, { 'notes.txt': 'one, mended\n' })
  await assert.rejects(act(root, id, applyResult), NeedsHost)
  assert.equal(await applyRun(portsFor(root, sayHello()), id, NEVER), undefined)
  assert.deepEqual([textOf(root, 'greeting.txt'), withWorktrees(root)], [GREETED, []])
})

test('an edit made while the guards run has them run again', async () => {
  const root = project(GREETING)
  function listen({ type, job }) {
    if (type === 'round.ended') write(root, { 'notes.txt': 'one more\n' })
    if (job?.startsWith('apply')) write(root, { 'notes.txt': 'broken\n' })
  }
  assert.match(words((await playRun(root, sayHello(), { listen })).withheld), /fails on your edited files/)
  assert.equal(textOf(root, 'greeting.txt'), ORIGINAL)
})

test('with manual apply', async t => {
  const root = project({ ...GREETING, 'package.json': '{}\n' })
  const before = fingerprint(root)
  const manifest = '{ "dependencies": { "left-pad": "^1.3.0" } }\n'
  const { id, ending } = await playRun(root, sayHello({}, { 'package.json': manifest }), { apply: 'manual' })
  const crashIn = async (action, written) => {
    const dying = crashAt(({ type }) => type === 'apply.started')
    await assert.rejects(act(root, id, action, dying), /crashed/)
    write(root, written)
  }

  await t.test('the files are left alone, and new dependencies are named', () => {
    assert.deepEqual(fingerprint(root), before)
    assert.deepEqual(ending.change.dependencies, ['left-pad ^1.3.0 (package.json)'])
  })

  await t.test('an apply or an undo that a crash left half done is finished by the next', async () => {
    await crashIn(applyResult, { 'greeting.txt': GREETED })
    assert.equal(await act(root, id, applyResult), undefined)
    assert.deepEqual([textOf(root, 'greeting.txt'), textOf(root, 'package.json')], [GREETED, manifest])
    await crashIn(undoResult, { 'greeting.txt': ORIGINAL })
    assert.equal(await act(root, id, undoResult), undefined)
    assert.deepEqual(fingerprint(root), before)
  })

  await t.test('half an apply can be undone', async () => {
    await crashIn(applyResult, { 'greeting.txt': GREETED })
    assert.equal(await act(root, id, undoResult), undefined)
    assert.deepEqual(fingerprint(root), before)
  })

  await t.test('half an apply is taken back if the user has since edited the other half', async () => {
    await crashIn(applyResult, { 'greeting.txt': GREETED, 'package.json': '{ "name": "mine" }\n' })
    assert.match(words(await act(root, id, applyResult)), /conflicts/)
    assert.deepEqual(changedPaths(before, fingerprint(root)), ['package.json'])
    assert.equal(textOf(root, 'package.json'), '{ "name": "mine" }\n')
    write(root, { 'package.json': '{}\n' })
  })

  await t.test('undo touches nothing when later edits overlap the change', async () => {
    await act(root, id, applyResult)
    const edited = fingerprint(write(root, { 'greeting.txt': `hello, you\n${ORIGINAL}` }))
    assert.match(words(await act(root, id, undoResult)), /overlap.*: greeting\.txt$/)
    assert.deepEqual(fingerprint(root), edited)
  })
})

test('a command without a run takes the newest that it could act on, and a cleaned run says what is left to do', async () => {
  const root = project(GREETING)
  const older = await playRun(root, sayHello(), { apply: 'manual' })
  const newer = await playRun(root, sayHello(), { apply: 'manual' })
  const [first, second] = listRuns(root)
  assert.deepEqual([first, second].sort(), [older.id, newer.id].sort())
  assert.throws(() => chooseRun(root, 'undo'), { message: `no run is applied in ${root}, so there is nothing to undo` })
  await act(root, first, applyResult)
  assert.deepEqual([chooseRun(root, 'apply'), chooseRun(root, 'undo')], [first, first])

  for (const id of [first, second]) await deleteRunData(projectAt(root), id)
  assert.throws(() => chooseRun(root, 'apply', second), /"git apply" on .*result\.patch/)
  assert.throws(() => chooseRun(root, 'undo'), /"git apply -R" on .*result\.patch/)
  assert.throws(() => chooseRun(root, 'resume'), /cannot be resumed/)
})

test('undo leaves a fix that the user made by hand during the run', async () => {
  const root = project(GREETING)
  const { id } = await playRun(root, sayHello({}, { 'new.txt': 'new\n' }), editing(root, { 'greeting.txt': GREETED }))
  assert.equal(await act(root, id, undoResult), undefined)
  assert.deepEqual([textOf(root, 'greeting.txt'), existsSync(join(root, 'new.txt'))], [GREETED, false])
})

test("undo restores owners, permissions and the user's empty folders, though files are now ignored or gigabytes exposed", async () => {
  const root = project({ ...GREETING, '.gitignore': 'data\n', 'data/big': '', 'old/private.txt': 'mine\n' })
  mkdirSync(join(root, 'empty'))
  truncateSync(join(root, 'data/big'), 3 * 2 ** 30)
  chmodSync(join(root, 'old/private.txt'), 0o600)
  chmodSync(join(root, 'old'), 0o700)
  const paths = ['greeting.txt', 'old', 'old/private.txt', 'empty']
  const owner = process.getuid() || 1234
  for (const path of paths) chownSync(join(root, path), owner, process.getgid())
  const attributes = () => paths.map(path => [statSync(join(root, path)).mode, statSync(join(root, path)).uid])
  const before = attributes()
  const edits = `echo hello | cat - greeting.txt > x; mv x greeting.txt; rm -r old; echo other > .gitignore; rm -r data; mkdir -p empty/deep; echo x > empty/deep/new`
  const change = ({ lead }) => [
    [paper(lead), bash(lead === 'greet' ? edits : 'true')],
    [submit({ summary: 'Greets.', lesson: 'So.' })],
  ]
  const { id, withheld } = await playRun(root, sayHello({ change }))
  assert.deepEqual([withheld, existsSync(join(root, 'old'))], [undefined, false])
  assert.deepEqual(
    ['greeting.txt', 'empty/deep', 'empty/deep/new'].map(path => statSync(join(root, path)).uid),
    [owner, owner, owner],
  )
  write(root, { 'empty/.gitignore': '*\n' })
  assert.equal(await act(root, id, undoResult), undefined)
  rmSync(join(root, 'empty/.gitignore'))
  assert.deepEqual(
    [attributes(), readdirSync(join(root, 'empty')), textOf(root, 'greeting.txt')],
    [before, [], ORIGINAL],
  )
})

test('apply after "git checkout ." writes again, and undo then takes back all of the result', async () => {
  const root = repository(scratch(), GREETING)
  const { id } = await playRun(root, sayHello({}, { 'added/new.txt': 'new\n' }))
  assert.equal(await act(root, id, isInPlace), true)
  git(root, 'checkout', '.')
  assert.equal(await act(root, id, isInPlace), false)
  assert.equal(await act(root, id, applyResult), undefined)
  assert.equal(textOf(root, 'greeting.txt'), GREETED)
  await act(root, id, undoResult)
  assert.deepEqual([git(root, 'status', '--porcelain').trim(), existsSync(join(root, 'added'))], ['', false])
})

test('after a switch of branch the result is offered', async () => {
  const root = repository(scratch(), GREETING)
  const listen = ({ type }) => type === 'round.ended' && git(root, 'checkout', '-qb', 'release')
  assert.match(words((await playRun(root, sayHello(), { listen })).withheld), /you are now on release/)
  assert.equal(textOf(root, 'greeting.txt'), ORIGINAL)
})

import assert from 'node:assert/strict'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { projectAt } from '../../_router-shared/src/app/project.ts'
import { gitDir, runDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { deleteRunData, sweepWorktrees } from '../../_router-shared/src/ultra/workspace/sweep.ts'
import { scratch } from '../rig/scratch.ts'
import { FIXTURES, fingerprint, git, repository, write } from './fixtures.ts'
import { open, opened, text } from './opened.ts'

const remove = (...path: string[]) => fs.rmSync(join(...path), { recursive: true })

test('a slot is reset exactly, whatever a worker left, and nothing is written through its links', async () => {
  const { root, workspace, base } = await opened(
    { '.gitignore': 'data\n', 'src/a': '1', 'lib/b': '2', c: '3', d: '4', e: '5', f: '6' },
    { 'data/small': 'data', 'node_modules/dep/index.js': '' },
  )
  const { dir } = await workspace.checkout('a', base)
  const files = () => Object.entries(fingerprint(dir)).filter(([path]) => path !== '.git/index')
  const [clean, user] = [files(), fingerprint(root)]
  for (const name of ['src', '.git', 'node_modules', 'c']) {
    remove(dir, name)
    fs.symlinkSync(join(root, name), join(dir, name))
  }
  for (const name of ['d', 'e']) remove(dir, name)
  repository(join(dir, 'lib'), { b: 'x' })
  write(dir, { 'd/inner': '', 'locked/deep/file': '', 'data/small': 'DATA', 'data/more': '' })
  fs.writeFileSync(Buffer.concat([Buffer.from(`${dir}/`), Buffer.of(0xff)]), '')
  for (const name of ['locked/deep', 'locked', 'lib', 'f', '.']) fs.chmodSync(join(dir, name), 0)
  await workspace.checkout('a', base)
  assert.deepEqual(files(), clean)

  fs.chmodSync(join(dir, 'f'), 0)
  assert.equal(await workspace.freeze('a'), base)
  await workspace.checkout('a', base)
  assert.deepEqual(files(), clean)

  remove(dir)
  fs.symlinkSync(root, dir)
  await assert.rejects(workspace.freeze('a'), /is missing/)
  await workspace.checkout('a', base)
  assert.deepEqual(files(), clean)
  assert.deepEqual(fingerprint(root), user)
})

test('a folder that has long been unchanged is read again once a worker touches it', async t => {
  const { workspace, base } = await opened({ 'src/a': '1', 'src/b': '2' }, { 'node_modules/dep/a': 'dep' })
  const { dir } = await workspace.checkout('a', base)
  t.mock.timers.enable({ apis: ['Date'], now: Date.now() + 60_000 })
  await workspace.checkout('a', base)
  write(dir, { 'src/stray': '', 'src/a': 'edited' })
  remove(dir, 'node_modules/dep')
  fs.symlinkSync('../src', join(dir, 'node_modules/dep'))
  await workspace.checkout('a', await workspace.withFiles(base, { 'src/b': null }))
  assert.deepEqual(fs.readdirSync(join(dir, 'src')), ['a'])
  assert.deepEqual([text(dir, 'src/a'), text(dir, 'node_modules/dep/a')], ['1', 'dep'])
})

test("a worker's git works, never reaches the user's repository, and is never run by the engine", async () => {
  const { root, workspace, base } = await opened({ a: '1\n' })
  const before = fingerprint(root)
  const { dir } = await workspace.checkout('a', base)
  write(dir, { a: '2\n', '.gitattributes': '* filter=spy eol=crlf\n' })
  assert.match(git(dir, 'diff'), /^\+2$/m)
  git(dir, 'commit', '--all', '-m', 'Mine')
  assert.equal(git(dir, 'log', '--format=%s'), 'Mine\nWork\n')
  for (const key of ['filter.spy.clean', 'filter.spy.smudge', 'core.fsmonitor']) {
    git(dir, 'config', key, `touch '${root}/ran'`)
  }
  const tree = await workspace.freeze('a')
  assert.equal(text((await workspace.checkout('a', tree)).dir, 'a'), '2\n')
  remove(dir, '.git')
  assert.throws(() => git(dir, 'checkout', '-b', 'stray'), /invalid gitfile/)
  assert.deepEqual(fingerprint(root), before)
})

test('a plain worktree gets copies of the ignored files, but no cache and no build that is tied to its path', async () => {
  const lent = ['.env', 'data/small.csv', 'node_modules/dep/dist/a.js', 'py/pyvenv.cfg', 'src/version.gen', 'held/x']
  lent.push('dist/a.js', 'target/app', 'src/a.js', 'objs/a.o')
  const stale = ['src/__pycache__/a.pyc', 'node_modules/.cache/a', 'build/CMakeCache.txt']
  const { root, workspace, base } = await opened(
    { '.gitignore': '.env\ndata/\npy/\nheld/\ndist\nbuild\ntarget\n*.js\n*.o\n*.gen\n', 'src/a.ts': '' },
    Object.fromEntries([...lent, ...stale].map(path => [path, 'user'])),
  )
  const before = fingerprint(root)
  const { dir } = await workspace.checkout('a', base)
  for (const path of lent) assert.equal(text(dir, path), 'user')
  for (const path of stale) assert.equal(fs.existsSync(join(dir, path)), false, path)
  assert.equal(git(dir, 'status', '--porcelain'), '')

  write(dir, Object.fromEntries([...stale, ...lent, 'data/new'].map(path => [path, 'worker'])))
  assert.deepEqual(fingerprint(root), before)
  assert.equal(await workspace.freeze('a'), base)
  assert.deepEqual(workspace.changedIgnoredFiles('a').sort(), ['.env', 'data/small.csv', 'held/x', 'src/version.gen'])
  await workspace.checkout('a', base, { withhold: ['held'], withoutOutputs: true })
  assert.deepEqual(
    [fs.existsSync(join(dir, 'held')), fs.existsSync(join(dir, 'dist')), text(dir, 'data/small.csv')],
    [false, false, 'user'],
  )
  remove(dir, '.gitignore')
  assert.deepEqual(await workspace.list(await workspace.freeze('a')), ['src/a.ts'])
})

test("freezing keeps a nested repository's files, and leaves out litter and what rules above ignore", async () => {
  const top = scratch()
  const root = FIXTURES['a subfolder of a repository'](top, { a: '' })
  write(top, { 'packages/.gitignore': '/app/scratch/\n/notes\n', '.git/info/exclude': 'packages/app/mine\n' })
  const { workspace, base } = await open(root)
  const { dir } = await workspace.checkout('a', base)
  const litter = ['new.secret', 'scratch/x', 'mine', '__pycache__/a.pyc', 'env/pyvenv.cfg', 'env/x', '.router/x']
  write(dir, Object.fromEntries([...litter, 'notes'].map(path => [path, ''])))
  repository(join(dir, 'vendored'), { b: '' })
  assert.deepEqual(await workspace.list(await workspace.freeze('a')), ['a', 'notes', 'vendored/b'])
})

test('freezing refuses a missing worktree and an absurd change', async () => {
  const { workspace, base } = await opened({ a: '' })
  await assert.rejects(workspace.freeze('never'), /is missing/)
  await assert.rejects(workspace.checkout('../a', base), /not a slot name/)
  const { dir } = await workspace.checkout('a', base)
  fs.truncateSync(join(dir, 'a'), 2 ** 29)
  await assert.rejects(workspace.freeze('a'), /grew by more than 256 MB/)
  await workspace.removeWorktrees()
  await assert.rejects(workspace.freeze('a'), /is missing/)
})

test("caches lie in the slot's own worktree, and only those keyed by content outlive a reset", async () => {
  const { workspace, base } = await opened({ a: '' })
  const { dir, env } = await workspace.checkout('a', base)
  for (const cache of [env.GOCACHE, env.XDG_CACHE_HOME]) assert.ok(write(cache, { entry: '' }).startsWith(`${dir}/`))
  assert.equal(await workspace.freeze('a'), base)
  await workspace.checkout('a', base)
  const kept = [env.GOCACHE, env.XDG_CACHE_HOME].map(cache => fs.existsSync(join(cache, 'entry')))
  assert.deepEqual(kept, [true, false])
})

for (const file of ['main.py', 'package.json']) {
  test(`beside ${file}, sweeping and cleaning one run leave another, the report and the user's files`, async () => {
    const root = write(repository(scratch(), { [file]: '{}' }), { untracked: '', 'node_modules/dep/a': '' })
    const before = fingerprint(root)
    const [dead, live] = await Promise.all([open(root, 'dead'), open(root, 'live')])
    const [left, used] = await Promise.all([dead, live].map(run => run.workspace.checkout('a', run.base)))
    write(used.dir, { [file]: 'work' })
    write(runDir(root, 'dead'), { 'REPORT.md': 'found' })

    await sweepWorktrees(projectAt(root), async runId => runId === 'live')
    assert.equal(fs.existsSync(left.dir), false)
    assert.equal(`${await dead.workspace.read(dead.base, file)}`, '{}')
    assert.ok((await deleteRunData(projectAt(root), 'dead')) > 0)
    assert.equal(fs.existsSync(gitDir(root, 'dead')), false)
    assert.equal(await deleteRunData(projectAt(root), 'dead'), 0)
    assert.equal(text(runDir(root, 'dead'), 'REPORT.md'), 'found')
    assert.equal(`${await live.workspace.read(await live.workspace.freeze('a'), file)}`, 'work')
    assert.deepEqual(fingerprint(root), before)
  })
}

test('sweeping removes nothing through a link that came with the project', async () => {
  const [root, elsewhere] = [write(scratch(), { '.router/.gitignore': '*' }), write(scratch(), { 'photos/a': 'kept' })]
  for (const name of ['worktrees', 'git']) fs.symlinkSync(elsewhere, join(root, '.router', name))
  await sweepWorktrees(projectAt(root), async () => false)
  await deleteRunData(projectAt(root), 'photos')
  await assert.rejects(deleteRunData(projectAt(root), '..'), /not a run id/)
  await assert.rejects(open(root, 'photos'), /is a file or a link/)
  assert.deepEqual(Object.keys(fingerprint(elsewhere)), ['photos', 'photos/a'])
})

import assert from 'node:assert/strict'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { conflictingFiles } from '../../_router-shared/src/app/apply-and-undo.ts'
import { dependencyNotes } from '../../_router-shared/src/ultra/dependencies/notes.ts'
import { gitDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { scratch } from '../rig/scratch.ts'
import { FIXTURES, fingerprint, git, repository, write } from './fixtures.ts'
import { open, opened, text } from './opened.ts'

test('a snapshot holds the files on disk, tracked-but-ignored ones too, and nothing that the user ignores', async () => {
  const root = repository(scratch(), { 'kept.log': 'tracked\n', 'gone.txt': '', 'edited.txt': 'old\n' })
  fs.rmSync(join(root, 'gone.txt'))
  write(root, { '.gitignore': '*.log\n', '.git/info/exclude': 'mine\n', '.git/global': '*.bak\n' })
  git(root, 'config', 'core.excludesFile', join(root, '.git/global'))
  write(root, { 'edited.txt': 'new\n', 'new.txt': '', 'other.log': '', mine: '', 'a.bak': '' })
  const { workspace, base } = await open(root)
  assert.deepEqual(await workspace.list(base), ['.gitignore', 'edited.txt', 'kept.log', 'new.txt'])
  assert.equal(`${await workspace.read(base, 'edited.txt')}`, 'new\n')
  assert.equal(await workspace.read(base, 'mine'), undefined)
  assert.doesNotMatch(git(root, 'status', '--porcelain'), /router/)
})

test('submodules and nested repositories are plain files, under their own ignore rules', async () => {
  const { workspace, base } = await open(FIXTURES['a submodule and a nested repository'](scratch(), {}))
  const expected = ['.gitmodules', 'nested/inner.txt', 'third/library/.gitignore', 'third/library/lib.txt']
  assert.deepEqual(await workspace.list(base), expected)
  assert.equal(`${await workspace.read(base, 'third/library/lib.txt')}`, 'edited\n')
})

test('without git, dependency folders under any name and .gitignore rules are left out', async () => {
  const dependencies = ['node_modules/a/b.js', 'py/pyvenv.cfg', 'py/lib/x.py', 'target/CACHEDIR.TAG', 'target/app']
  const files = Object.fromEntries([...dependencies, 'main.py', 'data/x'].map(path => [path, '']))
  const { root, workspace, base } = await open(write(scratch(), { ...files, '.gitignore': 'data\n' }))
  assert.deepEqual(await workspace.list(base), ['.gitignore', 'main.py'])
  assert.equal(fs.existsSync(join(root, '.git')), false)
})

test('git variables of the calling process do not redirect the engine', async t => {
  const root = repository(scratch(), { a: '1' })
  const before = fingerprint(root)
  const variables = { GIT_DIR: '.git', GIT_INDEX_FILE: '.git/index', GIT_OBJECT_DIRECTORY: '.git/objects' }
  for (const [name, path] of Object.entries(variables)) process.env[name] = join(root, path)
  t.after(() => Object.keys(variables).map(name => delete process.env[name]))
  const { workspace, base } = await open(root)
  await workspace.checkout('a', await workspace.withFiles(base, { b: '2' }))
  assert.deepEqual(fingerprint(root), before)
})

test('withFiles sets and removes files, and refuses paths that are not in the project', async () => {
  const { workspace, base } = await opened({ 'a/b': '1', c: '2' })
  const tree = await workspace.withFiles(base, { 'a/b': null, a: Uint8Array.of(0, 1), '新/文件': 'x' })
  assert.deepEqual(await workspace.list(tree), ['a', 'c', '新/文件'])
  assert.deepEqual(await workspace.read(tree, 'a'), Buffer.of(0, 1))
  for (const path of ['../x', '/x', 'a/../../x', '', 'x/', '.git/config', 'a/.GIT/x', '.router/x', '..\\x', 'C:/x']) {
    await assert.rejects(workspace.withFiles(base, { [path]: '' }), /not a file of the project/, path)
  }
  await assert.rejects(workspace.withFiles(base, { 'c/d': '' }), /both a file and a folder/)
})

test('neither attributes nor a NUL byte hide a change from the diff', async () => {
  const { workspace, base } = await opened({ 'a.js': 'one\n', 'b.js': 'one\n', old: 'x\n' })
  const { dir } = await workspace.checkout('a', base)
  write(dir, { '.gitattributes': '* -diff\n', 'a.js': 'two\nthree\n', 'b.js': 'cheat() // \0\n' })
  write(dir, { 'c.png': Uint8Array.of(137, 0, 255) })
  fs.rmSync(join(dir, 'old'))
  fs.symlinkSync('a.js', join(dir, 'link'))
  const { patch, files } = await workspace.diff(base, await workspace.freeze('a'))
  assert.match(patch, /^\+three$/m)
  assert.match(patch, /^\+cheat\(\)/m)
  assert.deepEqual(files.map(Object.values), [
    ['.gitattributes', 'added', 1, 0, false, false],
    ['a.js', 'changed', 2, 1, false, false],
    ['b.js', 'changed', 0, 0, true, false],
    ['c.png', 'added', 0, 0, true, false],
    ['link', 'added', 1, 0, false, true],
    ['old', 'removed', 0, 1, false, false],
  ])
})

for (const name of ['no git at all', 'a subfolder of a repository']) {
  test(`with ${name}, git apply turns the written patch into the exact result`, async () => {
    const { root, workspace, base } = await open(FIXTURES[name](scratch(), { 'dos.txt': 'a\r\nb', gone: 'x' }))
    const edits = { 'dos.txt': 'a\r\nc', gone: null, '图 片': Uint8Array.of(0, 200), gbk: Uint8Array.of(196, 227, 10) }
    const to = await workspace.withFiles(base, edits)
    const file = join(scratch(), 'result.patch')
    await workspace.writePatch({ from: base, to }, file)
    git(root, 'apply', file)
    assert.equal(await workspace.snapshot(), to)
  })
}

test('merge joins edits to different lines and gives nothing on any kind of conflict', async () => {
  const { workspace, base } = await opened({ a: '1\n2\n3\n4\n5\n', bin: '\0a', old: 'x' })
  const merge = async (ours, theirs) =>
    workspace.merge(await workspace.withFiles(base, ours), { from: base, to: await workspace.withFiles(base, theirs) })
  assert.equal(
    await merge({ a: 'one\n2\n3\n4\n5\n', same: 's' }, { a: '1\n2\n3\n4\nfive\n', same: 's', old: null }),
    await workspace.withFiles(base, { a: 'one\n2\n3\n4\nfive\n', same: 's', old: null }),
  )
  const conflicts = [
    [{ a: 'x' }, { a: 'y' }],
    [{ a: null }, { a: 'y' }],
    [{ a: 'x' }, { a: null }],
    [{ n: 'x' }, { n: 'y' }],
    [{ bin: '\0b' }, { bin: '\0c' }],
    [{ n: 'x' }, { 'n/m': 'y' }],
    [{ 'n/m': 'x' }, { n: 'y' }],
  ]
  for (const [ours, theirs] of conflicts) assert.equal(await merge(ours, theirs), undefined, JSON.stringify(ours))

  const ours = await workspace.withFiles(base, { a: 'one\n2\n3\n4\n5\n', n: 'x', 'f/g': 'x' })
  const to = await workspace.withFiles(base, { a: '1\n2\n3\n4\nfive\n', n: 'y', f: 'y' })
  assert.deepEqual(await conflictingFiles(workspace, ours, { from: base, to }), ['f', 'n'])
})

test('a pinned tree survives pruning, and the workspace reopens past the lock files of a killed git', async () => {
  const { root, workspace, base } = await opened({ a: '1' })
  const best = await workspace.withFiles(base, { a: 'best' })
  await workspace.pin('best', best)
  write((await workspace.checkout('a', base)).dir, { a: 'unfinished' })
  const dir = gitDir(root, 'run-1')
  git(dir, 'prune', '--expire=now', base)
  const locks = ['config', 'HEAD', 'snapshot.index', 'slots/a.index', 'refs/pins/best']
  write(dir, { ...Object.fromEntries(locks.map(name => [`${name}.lock`, ''])), config: '[torn' })

  const again = await open(root)
  assert.equal(again.base, base)
  assert.equal(`${await again.workspace.read(await again.workspace.freeze('a'), 'a')}`, 'unfinished')
  await again.workspace.pin('best', best)
  assert.equal(text((await again.workspace.checkout('a', best)).dir, 'a'), 'best')
})

test('added and bumped dependencies are named, and unchanged or removed ones are not', async () => {
  const manifests = {
    'package.json': [
      '{"version":"1","dependencies":{"same":"1","bumped":"1","gone":"1"}}',
      '\uFEFF{"version":"2","dependencies":{"same":"1","bumped":"2"},"devDependencies":{"jest":"^29"}}',
    ],
    'api/requirements.txt': ['flask==2\n', '# web\r\nflask==2  # same\r\n\r\nnumpy>=1.26\r\n'],
    'pyproject.toml': ['', '[project]\nname="x"\ndependencies=["rich"]\n[project.optional-dependencies]\ndev=["ruff"]'],
    'Cargo.toml': ['[dependencies]\nlog="0.4"', '[dependencies]\nlog="0.4"\nserde={version="1",features=["derive"]}'],
    'go.mod': ['module x\ngo 1.19\n', 'module x\ngo 1.21\nrequire (\n\texample.com/a v1.2.0 // indirect\n)\n'],
    Gemfile: ['', "gem 'rake', '~> 13'\n"],
    'setup.py': ['', 'setup(install_requires=["httpx[http2]>=1", "attrs"])'],
    'environment.yml': ['', 'dependencies:\n  - scipy\n  - pip:\n    - tqdm\n'],
    'web/package.json': ['{}', '{'],
  }
  const side = index => Object.fromEntries(Object.entries(manifests).map(([path, texts]) => [path, texts[index]]))
  const { workspace, base } = await opened(side(0))
  assert.deepEqual(await dependencyNotes(workspace, { from: base, to: await workspace.withFiles(base, side(1)) }), [
    'serde 1 (Cargo.toml)',
    'rake ~> 13 (Gemfile)',
    'numpy >=1.26 (api/requirements.txt)',
    'scipy (environment.yml)',
    'tqdm (environment.yml)',
    'example.com/a v1.2.0 (go.mod)',
    'bumped 2 (package.json)',
    'jest ^29 (package.json)',
    'rich (pyproject.toml)',
    'ruff (pyproject.toml)',
    'httpx [http2]>=1 (setup.py)',
    'attrs (setup.py)',
    'web/package.json changed and cannot be parsed: look for new dependencies in it',
  ])
})

// Real tools, run in the user's tree and in a worktree. Each sees its own tree only.
import assert from 'node:assert/strict'
import { execSync, spawnSync } from 'node:child_process'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { scratch } from '../rig/scratch.ts'
import { repository, write } from './fixtures.ts'
import { open, opened } from './opened.ts'

const { NODE_TEST_CONTEXT: _, ...inherited } = process.env
const run = (line: string, { dir, env = {} }) =>
  execSync(line, { cwd: dir, env: { ...inherited, ...env }, encoding: 'utf8', stdio: 'pipe' }).trim()
const needs = (line: string) => ({ skip: spawnSync(line, { shell: true }).status !== 0 && `needs ${line}` })

test('node --test finds each test once, in the workspace and in a worktree', async () => {
  const { root, workspace, base } = await opened({ 'a.test.js': "require('node:test')('a', () => {})" })
  const worktree = await workspace.checkout('a', base)
  for (const place of [{ dir: root }, worktree])
    assert.match(run('node --test --test-reporter=tap', place), /# pass 1\n/)
})

test(
  "pytest finds each test once, and a worktree does not load the user's conftest",
  needs('pytest --version'),
  async () => {
    const files = { 'conftest.py': 'print("user conftest")', 'test_a.py': 'def test_a(): pass' }
    const { root, workspace, base } = await opened(files)
    const worktree = await workspace.checkout('a', await workspace.withFiles(base, { 'conftest.py': null }))
    assert.match(run('pytest -q -o norecursedirs=build', { dir: root }), /\b1 passed/)
    const inside = run('pytest -qs', worktree)
    assert.match(inside, /\b1 passed/)
    assert.doesNotMatch(inside, /user conftest/)
  },
)

const MONOREPO = {
  'package.json': '{"workspaces":["packages/*"]}',
  'packages/app/package.json': '{"name":"@my/app","version":"1.0.0","bin":{"app":"cli.js"}}',
  'packages/app/index.js': 'module.exports = "user"',
  'packages/app/cli.js': '#!/usr/bin/env node\nconsole.log(require("@my/app"), require("dep"), require("../shared"))',
  'packages/shared/index.js': 'module.exports = "shared"',
}

for (const [folder, index] of Object.entries({ '.': 'packages/app/index.js', 'packages/app': 'index.js' })) {
  test(`in a session at "${folder}", npm workspace links and their commands lead to the worktree`, async () => {
    const top = repository(scratch(), MONOREPO)
    run('npm install --offline --no-audit', { dir: top })
    write(top, { 'node_modules/dep/index.js': 'module.exports = "dep"' })
    const { workspace, base } = await open(join(top, folder))
    const worktree = await workspace.checkout(
      'a',
      await workspace.withFiles(base, { [index]: 'module.exports = "new"' }),
    )
    assert.equal(run(`${folder === '.' ? '.' : '../..'}/node_modules/.bin/app`, worktree), 'new dep shared')
  })
}

// The two forms in which setuptools records an editable install.
const editableInstalls = (root: string) => ({
  '__editable__.plain.pth': `${root}/src\n`,
  '__editable__.mapped.pth': 'import __editable___mapped_finder\n',
  '__editable___mapped_finder.py': `import sys, importlib.util
MAPPING = {"mapped": "${root}/other"}
class Finder:
    def find_spec(name, *_):
        return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py") if name in MAPPING else None
sys.meta_path.append(Finder)`,
  'dep.py': 'WHO = "dep"',
})

for (const where of ['inside', 'outside']) {
  test(
    `editable installs in a venv ${where} the project import the worktree`,
    needs('python3 -m venv -h'),
    async () => {
      const sources = (who: string) => ({ 'src/plain.py': `WHO = "${who}"`, 'other/__init__.py': `WHO = "${who}"` })
      const root = repository(scratch(), sources('user'))
      const venv = where === 'inside' ? '.venv' : join(scratch(), 'venv')
      run(`python3 -m venv --without-pip ${venv}`, { dir: root })
      const python = (code: string, place) => run(`${venv}/bin/python -c "${code}"`, place)
      write(python('import site; print(site.getsitepackages()[0])', { dir: root }), editableInstalls(root))
      const { workspace, base } = await open(root)
      const worktree = await workspace.checkout('a', await workspace.withFiles(base, sources('new')))
      const who = 'import plain, mapped, dep; print(plain.WHO, mapped.WHO, dep.WHO)'
      assert.equal(python(who, { dir: root }), 'user user dep')
      assert.equal(python(who, worktree), 'new new dep')
    },
  )
}

test('an ignored go.work and an ignored absolute link lead to the worktree', needs('go version'), async () => {
  const root = repository(scratch(), {
    '.gitignore': 'go.work\ncurrent\n',
    'm/go.mod': 'module m\n',
    'm/a.go': 'package m',
  })
  symlinkSync(join(root, 'm'), join(write(root, { 'go.work': 'go 1.18\nuse ./m\n' }), 'current'))
  const { workspace, base } = await open(root)
  const worktree = await workspace.checkout('a', base)
  for (const place of [{ dir: root }, worktree]) {
    assert.equal(run('go list -f {{.Dir}} ./m/...', place), join(place.dir, 'm'))
    assert.equal(run('cd current && pwd -P', place), join(place.dir, 'm'))
  }
})

test(
  'a member of a cargo workspace inherits from it, and builds in the worktree',
  needs('cargo --version'),
  async () => {
    const top = repository(scratch(), {
      'Cargo.toml': '[workspace]\nmembers=["member"]\n[workspace.package]\nversion="1.2.3"',
      'member/Cargo.toml': '[package]\nname="member"\nversion.workspace=true',
      'member/src/lib.rs': '',
    })
    const { workspace, base } = await open(join(top, 'member'))
    const worktree = await workspace.checkout('a', base)
    const { packages, target_directory } = JSON.parse(run('cargo metadata --offline --no-deps', worktree))
    assert.deepEqual(
      [packages[0].version, packages[0].manifest_path, target_directory],
      ['1.2.3', join(worktree.dir, 'Cargo.toml'), join(worktree.dir, 'target')],
    )
  },
)

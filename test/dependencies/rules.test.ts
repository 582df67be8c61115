// What may be installed and changed, and where from. No manager runs here.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { request } from 'node:http'
import { test } from 'node:test'
import { inEnglish } from '../../_router-shared/src/messages/reason.ts'
import { pullRequestText } from '../../_router-shared/src/report/publication.ts'
import { viewOf } from '../../_router-shared/src/report/view.ts'
import {
  dependencyChanges,
  filesForInstall,
  filesOf,
  objectionToInstalling,
} from '../../_router-shared/src/ultra/dependencies/changes.ts'
import { JAVASCRIPT } from '../../_router-shared/src/ultra/dependencies/ecosystems/javascript.ts'
import { PYTHON } from '../../_router-shared/src/ultra/dependencies/ecosystems/python.ts'
import { belongsTo, openRegistryProxy } from '../../_router-shared/src/ultra/dependencies/registry-proxy.ts'
import { registrySettings } from '../../_router-shared/src/ultra/dependencies/settings.ts'
import { FEATURE, FILES, play } from '../integrity/project.ts'
import { scratch } from '../rig/scratch.ts'
import { write } from '../workspace/fixtures.ts'
import { startRegistry } from './packages.ts'

/** A tree is its files. */
const workspace = {
  entries: async tree => new Map(Object.entries(tree).map(([path, id]) => [path, { id }])),
  read: async (tree, path) => Buffer.from(tree[path]),
}

async function installsFor(before, edits) {
  const sides = [await filesOf(workspace, { ...before, ...edits }), await filesOf(workspace, before)]
  const changes = await dependencyChanges(...sides)
  const objection = changes[0] && (await objectionToInstalling(changes[0], ...sides))
  return {
    folders: changes.map(({ folder }) => folder),
    shown: changes.flatMap(change => filesForInstall(change, ...sides)),
    objection: objection && inEnglish(objection),
  }
}

const npm = (dependencies, more?) => ({ 'package.json': JSON.stringify({ dependencies, ...more }) })
const pip = line => ({ 'requirements.txt': line })
const uv = text => ({ 'pyproject.toml': `[project]\nname = "app"\n${text}` })
const cargo = text => ({ 'Cargo.toml': text })
const go = text => ({ 'go.mod': `module app\n${text}` })

test('a new source that is neither a registry nor a local file is refused, however it is written', async () => {
  const specs = `user/repo github:user/repo git@host.test:a/b.git git+ssh://host.test/a https://host.test/a.tgz file:/etc
    file://host.test/a ~/a exec:./a.js patch:a@1#./a.patch npm:a@https://host.test/a.tgz npm:a@user/repo jsr:@a/b`
  const refused = [
    ...specs.split(/\s+/).map(spec => npm({ a: spec })),
    npm({ 'a@https://host.test/a.tgz#': '' }),
    npm({}, { overrides: { a: { b: 'user/repo' } } }),
    npm({}, { resolutions: { '**/a': 'https://host.test/a.tgz' } }),
    npm({}, { pnpm: { configDependencies: { a: '1.0.0' } } }),
    { 'pnpm-workspace.yaml': 'catalog:\n  a: github:user/repo' },
    { 'pnpm-workspace.yaml': 'registry: https://host.test' },
    { ...npm({ a: 'file:fixtures/a' }), 'fixtures/a/package.json': npm({ b: 'user/repo' })['package.json'] },
    ...[
      'a @ https://host.test/a.whl',
      'git+https://host.test/a',
      '-e .',
      './a',
      'a.tar.gz',
      '-i https://host.test',
      'a --no-binary a',
      'a \\\n -f https://host.test',
      '-r https://host.test/r.txt',
    ].map(pip),
    uv('dependencies = ["a @ git+https://host.test/a"]'),
    uv('[tool.uv.sources]\na = [{ url = "https://host.test/a.whl" }]'),
    uv('[tool.uv.sources]\na = { path = "a" }'),
    uv('[[tool.uv.index]]\nurl = "https://host.test"'),
    cargo('[dependencies]\na = { git = "https://host.test/a" }'),
    cargo('[target."cfg(unix)".dev-dependencies.a]\nregistry-index = "https://host.test"'),
    cargo('[patch.crates-io]\na = { git = "https://host.test/a" }'),
    go('replace (\n a.test/a => /etc\n)'),
  ]
  for (const edits of refused)
    assert.match(`${(await installsFor({}, edits)).objection}`, /asks for/, JSON.stringify(edits))
  assert.match(
    (await installsFor({}, { ...npm({ a: 'file:a.tgz' }), 'a.tgz': 'new' })).objection,
    /a.tgz is an archive/,
  )
  assert.match((await installsFor(npm({}), { 'package.json': '{' })).objection, /cannot be parsed/)
})

test("registry versions, local files and the user's own git dependencies may be installed", async () => {
  const specs = [
    '^1.2.3',
    '>=1 <2 || 3.x',
    '',
    'latest',
    'npm:@a/b@^1',
    'npm:b',
    'workspace:*',
    'catalog:',
    'file:./a',
    'link:../a',
  ]
  const allowed = [
    ...specs.map(spec => npm({ a: spec, own: 'user/repo' })),
    npm({}, { devDependencies: { own: 'user/repo' }, overrides: { a: '$a' } }),
    ...[
      'a',
      'A_b[c,d] ~= 1.2 ; python_version < "3.9"',
      'a==1 \\\n  --hash=sha256:ab',
      '-r base.txt',
      'wheels/a-1-py3-none-any.whl',
    ].map(pip),
    uv('[dependency-groups]\ndev = ["a>1", { include-group = "b" }]'),
    cargo('[dependencies]\na = "1"\nb = { path = "b" }\nc = { workspace = true }'),
    go('require a.test/a v1.0.0\nreplace a.test/a => ./a'),
  ]
  for (const edits of allowed) {
    const { folders, objection } = await installsFor(npm({ own: 'user/repo' }), edits)
    assert.deepEqual([folders, objection], [['.'], undefined], JSON.stringify(edits))
  }
})

test('a workspace is installed from its top, a separate project by itself, and a fixture or a new script not at all', async () => {
  const before = { ...npm({}, { workspaces: ['./packages/*', '!packages/apart'] }), 'package-lock.json': '{}' }
  const foldersFor = async path => (await installsFor(before, { [path]: npm({ a: '1' })['package.json'] })).folders
  assert.deepEqual(await foldersFor('packages/a/package.json'), ['.'])
  assert.deepEqual(await foldersFor('packages/apart/package.json'), ['packages/apart'])
  assert.deepEqual(await foldersFor('test/fixtures/a/package.json'), [])
  assert.deepEqual((await installsFor(npm({ a: '1' }), npm({ a: '1' }, { scripts: { lint: 'a' } }))).folders, [])
})

test('a manager is shown dependencies and local packages, and nothing else that a candidate wrote', async () => {
  const edits = {
    ...npm({ a: 'file:a', self: 'file:.' }),
    'a/index.js': '',
    'a/.npmrc': '',
    '.yarn/releases/yarn.cjs': '',
    'hook.js': '',
  }
  assert.deepEqual((await installsFor({}, edits)).shown, ['package.json', 'a/index.js'])
  const hooks = { '.yarn/releases/yarn.cjs': '', 'tools/hook.js': '' }
  const changed = { '.yarn/releases/yarn.cjs': 'new', 'tools/hook.js': 'new', 'a.whl/build.py': '' }
  const naming = { ...npm({ a: 'file:.yarn', b: 'file:tools' }), ...pip('./a.whl') }
  assert.deepEqual((await installsFor(hooks, { ...changed, ...naming })).shown, ['package.json', 'requirements.txt'])
  const [own, users] = [
    { packageManager: 'pnpm@https://host.test', scripts: { a: 'b' } },
    { packageManager: 'pnpm@10.0.0' },
  ]
  const shown = JAVASCRIPT.forInstall('package.json', npm({ a: '1' }, own)['package.json'], JSON.stringify(users))
  assert.deepEqual(JSON.parse(shown), { ...users, dependencies: { a: '1' } })
  const project = uv('dependencies = ["a"]\n[build-system]\nbuild-backend = "own"')['pyproject.toml']
  assert.doesNotMatch(PYTHON.forInstall('pyproject.toml', project, ''), /backend/)
})

test("a registry's other hosts count as its own, unless anyone can publish under its domain", () => {
  const belongs = (registry, host) => belongsTo(new URL(`https://${registry}`), new URL(`https://${host}`))
  assert.ok(belongs('registry.mirror.test', 'cdn.mirror.test') && belongs('pypi.org', 'files.pythonhosted.org'))
  assert.ok(!belongs('registry.mirror.test', 'notmirror.test') && !belongs('npm.pkg.github.com', 'codeload.github.com'))
  assert.ok(!belongs('127.0.0.1:4873', '127.0.0.1:5432'))
})

test("the proxy passes on what is for a registry in the user's settings, through their own proxy, and nothing else", async t => {
  const [registry, stranger] = [await startRegistry(), await startRegistry()]
  const passed = []
  const theirs = await openRegistryProxy({
    registries: [registry, stranger].map(({ origin }) => new URL(origin)),
    proxyFor(url) {
      passed.push(url)
      return ''
    },
  })
  const text = `\uFEFF; ${stranger.origin}\r\n@own:registry = ${registry.origin}/\r\nhttps-proxy=${theirs.env.http_proxy}\r\n`
  const places = { inProject: ['.ownrc'], elsewhere: () => [], variables: /^OWN_/ }
  const proxy = await openRegistryProxy(registrySettings(places, write(scratch(), { '.ownrc': text }), []))
  t.after(() => [proxy, theirs].map(each => each.close()))
  const statuses = []
  for (const { origin } of [registry, stranger]) {
    const [plain] = await once(request(proxy.env.http_proxy, { path: `${origin}/a` }).end(), 'response')
    const [tunnel, socket] = await once(
      request(proxy.env.http_proxy, { method: 'CONNECT', path: origin.slice(7) }).end(),
      'connect',
    )
    socket.destroy()
    statuses.push(plain.resume().statusCode, tunnel.statusCode)
  }
  assert.deepEqual(
    [statuses, passed.length, registry.requests, stranger.requests],
    [[404, 200, 403, 403], 2, ['/a'], []],
  )
})

test('dependencies may change in a protected manifest, and a result that ran without them is unconfirmed', async () => {
  const pytest = '[tool.pytest.ini_options]\naddopts = "-q"\n[project] # ours\n'
  const files = { ...FILES, ...npm({}, { jest: {} }), 'pyproject.toml': pytest, 'tests/requirements.txt': '' }
  const edits = { ...npm({ jest: '30' }, { jest: {} }), 'pyproject.toml': `${pytest}dependencies = ["pytest"]\n` }
  const changes = {
    Add: { ...FEATURE, ...edits, 'tests/requirements.txt': 'src' },
    Bend: { ...FEATURE, ...npm({ a: '1' }) },
    Fail: edits,
  }
  const commands = { suite: each => (/cost/.test(each['src/a']) ? '' : [1, '']) }
  const run = await play('criteria', changes, {
    files,
    commands,
    proposal: { protect: ['package.json', 'pyproject.toml'] },
  })
  const candidate = name => run.state.candidates.find(({ title }) => title === name)
  assert.equal(candidate('Bend').status, 'protected')
  assert.equal(run.json.outcome, 'unconfirmed')
  assert.match(run.summary, /ran on your present packages.*cannot be sealed.*To install, run.*npm install/s)
  assert.match(pullRequestText(viewOf(run.state)), /Dependencies to install.*jest 30/)
  const failure = [...run.state.checks].find(
    ([id, { problem }]) => id.startsWith(`c${candidate('Fail').id}.`) && problem,
  )[1]
  assert.match(inEnglish(failure.problem), /were not installed: nothing is installed where commands cannot be sealed/)

  const guarded = await play(
    'criteria',
    { Add: changes.Add },
    { files, commands, brief: { protect: ['package.json'] } },
  )
  assert.ok(!guarded.state.candidates[0].files.includes('package.json'))
})

test('code that imports a package which only came with another loses to code that declares it, and is not verified', async () => {
  const lock = JSON.stringify({
    packages: Object.fromEntries(['ms', 'had', '@a/b', 'util'].map(name => [`node_modules/${name}`, { version: '1' }])),
  })
  const files = { ...FILES, ...npm({ '@a/b': '1' }), 'package-lock.json': lock, 'index.js': 'require("had")' }
  const harmless =
    'require("had"); import "@a/b/c"; import a from "alias/a"; require("util")\n// require("ms")\nimport type A from "ms"'
  const changes = {
    Short: { ...FEATURE, 'index.js': 'var ms = require( "ms/index" )' },
    Sound: { ...FEATURE, 'index.js': harmless, notes: 'more' },
  }
  const both = await play('criteria', changes, { files })
  assert.deepEqual([both.json.outcome, both.user.files['index.js']], ['verified', harmless])
  const alone = await play('criteria', { Short: changes.Short }, { files })
  assert.equal(alone.json.outcome, 'unconfirmed')
  assert.match(alone.summary, /no package.json asks for.*ms \(index.js\)/)
})

test('code that is published as it is may not newly import a package that is only for development', async () => {
  async function outcomeOf(manifest, path) {
    const files = {
      ...FILES,
      'package.json': JSON.stringify({ ...manifest, devDependencies: { ms: '1' } }),
      'package-lock.json': JSON.stringify({ packages: { 'node_modules/ms': { version: '1' } } }),
      'index.js': '',
    }
    return (await play('criteria', { Only: { ...FEATURE, [path]: 'require("ms")' } }, { files })).json.outcome
  }
  assert.equal(await outcomeOf({}, 'index.js'), 'unconfirmed')
  assert.equal(await outcomeOf({ exports: { '.': './index.js' }, files: ['util/'] }, 'util/a.js'), 'unconfirmed')
  assert.equal(await outcomeOf({}, 'scripts/release.js'), 'verified')
  assert.equal(await outcomeOf({ main: 'dist/bundle.js' }, 'src/a.js'), 'verified')
})

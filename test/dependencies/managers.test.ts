// Each package manager, for real, with packages that are made here: one is added, one upgraded and one removed.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { test } from 'node:test'
import { patchToReview } from '../../_router-shared/src/ultra/dependencies/review.ts'
import { scratch } from '../rig/scratch.ts'
import { write } from '../workspace/fixtures.ts'
import { npmPackage, startRegistry, tarball, wheel, zip } from './packages.ts'
import { needs, userWith } from './user.ts'

const TOKEN = 'k3Jx9qLm2Zr7Vb5T'
const [registry, stranger] = [await startRegistry(TOKEN), await startRegistry()]
const SCRIPTS = { scripts: { postinstall: 'exit 9', prepare: 'exit 9' } }
for (const [name, version] of [
  ['old', '1.0.0'],
  ['old', '2.0.0'],
  ['gone', '1.0.0'],
]) {
  registry.publish(name, version, version === '2.0.0' ? SCRIPTS : {})
  registry.upload(`${name}-${version}-py3-none-any.whl`, wheel(name, version))
}
registry.publish('addon', '1.0.0', { scripts: { postinstall: 'echo "module.exports = 42" > built.js' } })
stranger.publish('far', '1.0.0')
registry.publish('sly', '1.0.0', { dependencies: { far: `${stranger.origin}/far/-/far-1.0.0.tgz` } })
registry.upload(
  'source-1.0.0.tar.gz',
  tarball('source-1.0.0', { 'setup.py': `import urllib.request as r; r.urlopen('${registry.origin}/simple/built')` }),
)

const [BEFORE, AFTER] = ['old 1.0.0\ngone 1.0.0', 'pad 1.0.0\nold 2.0.0']
const LONG = Boolean(process.env.LONG_TESTS)

/** Gives the tree with the change. */
async function assertInstalls(user, edits, { probe, lock, command, before = BEFORE, after = AFTER }) {
  const stamp = user.stamp()
  const { tree, why } = await user.change(edits)
  assert.equal(why, undefined)
  assert.equal(await user.check(tree, probe), after)
  if (LONG) {
    assert.equal(await user.check(user.base, probe), before)
    assert.equal(await user.check(tree, probe, user.resumed()), after)
  }
  assert.equal(user.stamp(), stamp)
  const { files } = await user.workspace.diff(user.base, tree)
  assert.deepEqual(files.map(({ path }) => path).sort(), [...Object.keys(edits), ...(lock ? [lock] : [])].sort())
  assert.deepEqual((await user.run.checker.installer.packagesOf(tree)).commands, [command])
  const shown = await patchToReview(user.run, { from: user.base, to: tree })
  if (lock)
    assert.match(
      shown,
      new RegExp(`b/${lock}\nWritten by .*old v?1.0.0 → v?(2.0|1.1).0.*-\\S*gone v?1.0.0.*\n(diff|$)`),
    )
  return tree
}

const manifest = (dependencies, more?) =>
  `${JSON.stringify({ name: 'app', version: '1.0.0', dependencies, ...more }, null, 2)}\n`
const npmrc = `registry=${registry.origin}/\n${registry.origin.slice(5)}/:_authToken=\${OWN_TOKEN}\nalways-auth=true\nupdate-notifier=false\naudit=false\ndangerously-allow-all-builds=true\n`
const JAVASCRIPT = {
  npm: { lock: 'package-lock.json' },
  pnpm: {
    lock: 'pnpm-lock.yaml',
    home: { '.config/pnpm/config.yaml': 'dangerouslyAllowAllBuilds: true\nupdateNotifier: false\n' },
  },
  yarn: { lock: 'yarn.lock', home: { '.yarnrc': `registry "${registry.origin}/"\ndisable-self-update-check true\n` } },
  berry: {
    lock: 'yarn.lock',
    node: 'node -r ./.pnp.cjs',
    home: {
      '.yarnrc.yml': `npmRegistryServer: "${registry.origin}"\nnpmAuthToken: "\${OWN_TOKEN}"\nnpmAlwaysAuth: true\nunsafeHttpWhitelist: [127.0.0.1]\nenableScripts: true\nenableTelemetry: false\nenableImmutableInstalls: false\n`,
    },
  },
}

for (const [manager, { lock, home, node = 'node' }] of Object.entries(JAVASCRIPT)) {
  test(
    `${manager} installs with the user's token, runs no script, keeps what is built, and fetches from no other host`,
    needs(manager),
    async () => {
      const command = `${manager === 'berry' ? 'yarn' : manager} install`
      const user = await userWith(
        {
          '.gitignore': 'node_modules\n.yarn\n.pnp.*\n',
          'package.json': manifest({ old: '^1.0.0', gone: '^1.0.0', addon: '1.0.0' }),
          'vendor/pad.tgz': npmPackage('pad', '1.0.0', SCRIPTS),
        },
        { manager, home: { '.npmrc': npmrc, ...home }, secrets: { OWN_TOKEN: TOKEN }, setUp: command },
      )
      const edits = {
        'package.json': manifest(
          { pad: 'file:vendor/pad.tgz', old: '^2.0.0', own: 'file:own', addon: '1.0.0' },
          SCRIPTS,
        ),
        'own/package.json': JSON.stringify({ name: 'own', version: '1.0.0', ...SCRIPTS }),
        '.npmrc': `registry=${stranger.origin}\n`,
        '.yarnrc': `registry "${stranger.origin}"\n`,
        '.yarnrc.yml': `npmRegistryServer: "${stranger.origin}"\n`,
        '.pnpmfile.cjs': 'throw new Error("a hook ran")',
      }
      const probe = `${node} -e 'require("addon/built"); for (const name of ["pad", "old", "gone"]) try { console.log(require(name)) } catch {}'; printf %s "$OWN_TOKEN"`
      await assertInstalls(user, edits, { probe, lock, command })
      if (LONG || manager === 'npm') {
        const { why } = await user.change({ 'package.json': manifest({ sly: '1.0.0' }) })
        assert.match(why, new RegExp(`fetched from ${stranger.origin.slice(7)}|EXOTIC|EALLOW`))
      }
      if (LONG) {
        registry.publish('gone', '1.0.1')
        const { tree, why } = await user.change({}, ['gone'])
        assert.equal(why ?? (await user.check(tree, `${node} -p 'require("gone")'`)), 'gone 1.0.1')
        registry.withdraw('gone', '1.0.1')
      }
      assert.deepEqual(stranger.requests, [])
    },
  )
}

const PYTHON_PROBE = `-c '
for name in "pad", "old", "gone":
  try: print(__import__(name).NAME)
  except ImportError: pass'`
const PAD_WHEEL = 'vendor/pad-1.0.0-py3-none-any.whl'

test("pip installs wheels only, into a copy of the project's environment", needs('python3'), async () => {
  const index = `--index-url ${registry.origin}/simple\n`
  const site = '.venv/lib/python*/site-packages'
  const user = await userWith(
    {
      'requirements.txt': `${index}old==1.0.0\ngone\n`,
      [PAD_WHEEL]: wheel('pad', '1.0.0'),
      'old.whl': wheel('old', '1.0.0'),
      'gone.whl': wheel('gone', '1.0.0'),
    },
    {
      setUp: `python3 -m venv ${LONG ? '' : '--without-pip'} .venv && for name in old gone; do python3 -m zipfile -e $name.whl ${site}; done`,
    },
  )
  const edits = {
    'requirements.txt': `\uFEFF${index}old >= 2  # newer\r\n./${PAD_WHEEL}\r\n`,
    'pip.py': 'raise SystemExit(9)',
  }
  await assertInstalls(user, edits, {
    probe: `.venv/bin/python ${PYTHON_PROBE}`,
    command: 'pip install -r requirements.txt',
  })
  if (LONG)
    assert.match((await user.change({ 'requirements.txt': `${index}source\n` })).why, /No matching distribution/)
  assert.ok(!registry.requests.includes('/simple/built'))
})

test('pip keeps a removed package that another one needs', needs('python3'), async () => {
  const setup = list => `NEEDS = ${JSON.stringify(list)}\nsetup(install_requires=NEEDS)\n`
  const wheels = {
    'old.whl': wheel('old', '1.0.0'),
    'gone.whl': wheel('gone', '1.0.0'),
    'tool.whl': wheel('tool', '1', 'Old>=1'),
  }
  const setUp =
    'python3 -m venv --without-pip .venv && for each in *.whl; do python3 -m zipfile -e $each .venv/lib/python*/site-packages; done'
  const user = await userWith({ 'setup.py': setup(['old', 'gone']), ...wheels }, { setUp })
  const { tree } = await user.change({ 'setup.py': setup([]) })
  assert.equal(await user.check(tree, `.venv/bin/python ${PYTHON_PROBE}`), 'old 1.0.0')
})

test('uv locks and installs wheels only, and `uv run` then needs no network', needs('uv'), async () => {
  const project = (list, more = '') =>
    `[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = ${JSON.stringify(list)}\n[[tool.uv.index]]\nurl = "${registry.origin}/simple"\ndefault = true\n${more}`
  const user = await userWith(
    { 'pyproject.toml': project(['old<2', 'gone']), [PAD_WHEEL]: wheel('pad', '1.0.0') },
    { manager: 'uv', env: { UV_PYTHON_DOWNLOADS: 'never' }, setUp: 'uv sync' },
  )
  const more = `[project.optional-dependencies]\nmore = ["pad"]\n[tool.uv.sources]\npad = { path = "${PAD_WHEEL}" }\n`
  const edits = { 'pyproject.toml': project(['old>=2'], more) }
  await assertInstalls(user, edits, {
    probe: `uv run -q python ${PYTHON_PROBE}`,
    lock: 'uv.lock',
    command: 'uv sync --extra=more',
  })
  assert.match(
    (await user.change({ 'pyproject.toml': project(['source']) })).why,
    /`uv sync` failed.*(no usable wheels|--no-build)/s,
  )
  assert.ok(!registry.requests.includes('/simple/built'))
})

test('cargo fetches into a copy of its home folder, and builds nothing', needs('cargo'), async () => {
  const crate = (name, version, dependencies = '') => ({
    'Cargo.toml': `[package]\nname = "${name}"\nversion = "${version}"\nedition = "2021"\n[dependencies]\n${dependencies}`,
    'src/lib.rs': '',
  })
  const local = scratch('crates')
  const index = {}
  for (const [name, vers, file] of [
    ['old', '1.0.0', '3/o/old'],
    ['old', '2.0.0', '3/o/old'],
    ['gone', '1.0.0', 'go/ne/gone'],
  ]) {
    const bytes = tarball(`${name}-${vers}`, crate(name, vers))
    const entry = { name, vers, deps: [], features: {}, cksum: createHash('sha256').update(bytes).digest('hex') }
    index[`index/${file}`] = `${index[`index/${file}`] ?? ''}${JSON.stringify(entry)}\n`
    write(local, { ...index, [`${name}-${vers}.crate`]: bytes })
  }
  const user = await userWith(crate('app', '1.0.0', 'old = "1"\ngone = "1"\n'), {
    home: {
      '.cargo/config.toml': `[source.crates-io]\nreplace-with = "own"\n[source.own]\nlocal-registry = "${local}"\n`,
    },
    setUp: 'cargo fetch',
  })
  const edits = {
    'Cargo.toml': crate('app', '1.0.0', 'old = "2"\npad = { path = "pad" }\n')['Cargo.toml'],
    'pad/Cargo.toml': crate('pad', '1.0.0')['Cargo.toml'],
    'pad/src/lib.rs': '',
    'pad/build.rs': 'not even code',
  }
  await assertInstalls(user, edits, {
    probe: 'ls ~/.cargo/registry/src/*; cargo tree -q --locked --offline --prefix none | cut -d" " -f1,2',
    lock: 'Cargo.lock',
    command: 'cargo fetch',
    before: 'gone-1.0.0\nold-1.0.0\napp v1.0.0\ngone v1.0.0\nold v1.0.0',
    after: 'gone-1.0.0\nold-1.0.0\nold-2.0.0\napp v1.0.0\nold v2.0.0\npad v1.0.0',
  })
})

test('go downloads into a copy of its module cache, through the proxy alone', needs('go'), async () => {
  const proxy = scratch('modules')
  for (const [name, version] of [
    ['old', 'v1.0.0'],
    ['old', 'v1.1.0'],
    ['gone', 'v1.0.0'],
    ['pad', 'v1.0.0'],
  ]) {
    const [module, mod] = [`example.test/${name}`, `module example.test/${name}\n`]
    write(proxy, {
      [`${module}/@v/${version}.mod`]: mod,
      [`${module}/@v/${version}.info`]: JSON.stringify({ Version: version }),
      [`${module}/@v/${version}.zip`]: zip({
        [`${module}@${version}/go.mod`]: mod,
        [`${module}@${version}/a.go`]: `package ${name}\n`,
      }),
    })
  }
  const project = (versions: Record<string, string>) => ({
    'go.mod': `module app\n\ngo 1.19\n\nrequire (\n${Object.entries(versions)
      .map(([name, version]) => `\texample.test/${name} ${version}\n`)
      .join('')})\n`,
    'a.go': `package app\n${Object.keys(versions)
      .map(name => `import _ "example.test/${name}"\n`)
      .join('')}`,
  })
  const user = await userWith(project({ gone: 'v1.0.0', old: 'v1.0.0' }), {
    env: { GOPROXY: `file://${proxy},direct`, GOSUMDB: 'off', GOFLAGS: '-modcacherw' },
    setUp: 'go mod tidy',
  })
  await assertInstalls(user, project({ old: 'v1.1.0', pad: 'v1.0.0' }), {
    probe: `GOPROXY=off go list -deps -f '{{.Module}}' . | grep example`,
    lock: 'go.sum',
    command: 'go mod download',
    before: 'example.test/gone v1.0.0\nexample.test/old v1.0.0',
    after: 'example.test/old v1.1.0\nexample.test/pad v1.0.0',
  })
  assert.match(
    (await user.change(project({ unknown: 'v1.0.0' }))).why,
    /`go mod download` failed.*(GOPROXY=off|no such file)/s,
  )
})

test("without an environment of the project's, pip installs into a copy of the home folder", {
  skip: !LONG || needs('python3').skip,
}, async () => {
  const user = await userWith({ [PAD_WHEEL]: wheel('pad', '1.0.0') }, { env: { PIP_NO_INDEX: '1' } })
  const expected = {
    probe: `python3 ${PYTHON_PROBE}`,
    command: 'pip install -r requirements.txt',
    before: '',
    after: 'pad 1.0.0',
  }
  await assertInstalls(user, { 'requirements.txt': PAD_WHEEL }, expected)
})

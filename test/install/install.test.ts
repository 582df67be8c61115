import assert from 'node:assert/strict'
import {
  appendFileSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { parse } from 'yaml'
import { type InstallOptions, install } from '../../_router-shared/src/cli/install/install.ts'
import { uninstall } from '../../_router-shared/src/cli/install/uninstall.ts'
import { constitutionFile, poolsFile, presetsDir } from '../../_router-shared/src/home.ts'
import { packagePath } from '../../_router-shared/src/package-path.ts'
import { scratch } from '../rig/scratch.ts'
import { copyPresets } from '../rig/stage.ts'
import { copyOfRelease, put, read, routerTrio, snapshot } from './cli.ts'

function homeWith(files: Record<string, string | Buffer> = {}): string {
  const home = scratch('home')
  for (const [name, content] of Object.entries(files)) put(join(home, name), content)
  return home
}

const installIn = (home: string, options: Partial<InstallOptions> = {}): string =>
  install(home, { registry: false, persona: true, ...options }).join('\n')
const defaultOf = (home: string) => parse(read(home, 'settings.yaml'))?.['agent-presets']?.default

const SETTINGS = '# mine\nagent-presets:\n  default: minimal\n'
const OTHERS = { '.agent-presets/router-standard/agent.cordis.yml': '- name: ./theirs.mjs\n' }
const LANES = '{ "lanes": { "work": [{ "provider": "mine", "model": "m" }] } }'

test('install lays out four flat folders under ids that never change, and says that AGENTS.md reaches every preset', () => {
  const home = homeWith()
  const { status, stdout } = routerTrio(home, ['install', '--default', 'router-spec'])
  assert.equal(status, 0)
  assert.match(stdout, /AGENTS\.md, which reaches every preset/)
  assert.deepEqual(readdirSync(presetsDir(home)), ['_router-shared', 'router-spec', 'router-standard', 'router-ultra'])
  assert.equal(read(constitutionFile(home)), read(packagePath('persona', 'constitution.md')))
  assert.equal(defaultOf(home), 'router-spec')
})

test('without --default and with --no-persona, none of the user’s files is made', () => {
  const home = homeWith()
  routerTrio(home, ['install', '--no-persona'])
  assert.deepEqual(readdirSync(home), ['.agent-presets', 'router-trio'])
})

test('a default that is not one of the three is bad usage', () => {
  const home = homeWith()
  assert.equal(routerTrio(home, ['install', '--default', 'ultra']).status, 2)
  assert.deepEqual(snapshot(home), {})
})

test('installing twice is the same as installing once', () => {
  const home = homeWith({ 'settings.yaml': SETTINGS, 'AGENTS.md': 'Mine.\n' })
  installIn(home, { defaultPreset: 'router-ultra' })
  const once = snapshot(home)
  installIn(home, { defaultPreset: 'router-ultra' })
  assert.deepEqual(snapshot(home), once)
})

const GBK = Buffer.from('23d6d0cec40a', 'hex')
const HOMES = {
  'that was empty': {},
  'with empty files': { 'settings.yaml': '', 'AGENTS.md': '' },
  'with the user’s text': { 'settings.yaml': SETTINGS, 'AGENTS.md': 'Mine.\n\n', 'persona/other.md': 'x' },
  'saved on Windows': { 'settings.yaml': '\uFEFFa: 1\r\nb: 2', 'AGENTS.md': '\uFEFF我的\r\n规则' },
  'saved in GBK': { 'settings.yaml': GBK, 'AGENTS.md': GBK },
  'with someone else’s preset as the default': {
    ...OTHERS,
    'settings.yaml': 'agent-presets: {default: router-standard}',
  },
  'with someone else’s shared folder': { '.agent-presets/_router-shared/src/core.mjs': 'theirs' },
}
for (const [which, files] of Object.entries(HOMES)) {
  test(`uninstall gives back, byte for byte, a home ${which}`, () => {
    const home = homeWith(files)
    const before = snapshot(home)
    installIn(home, { defaultPreset: 'router-ultra', force: true })
    installIn(home, { defaultPreset: 'router-spec' })
    assert.equal(defaultOf(home), 'router-spec')
    assert.match(uninstall(home).join('\n'), /Sessions made with its presets cannot be continued/)
    assert.deepEqual(snapshot(home), before)
  })
}

const REFUSED = {
  'invalid YAML': [{ 'settings.yaml': 'a: 1\nkey: secret: x\n' }, /settings\.yaml: .* line 2/],
  'a repeated key': [{ 'settings.yaml': 'a: 1\na: 2\n' }, /settings\.yaml: .*unique/],
  'settings that are a list': [{ 'settings.yaml': '- a\n' }, /top level must be a map/],
  'a section that is a word': [{ 'settings.yaml': 'agent-presets: minimal\n' }, /"agent-presets" must be a map/],
  'UTF-16': [{ 'AGENTS.md': Buffer.from('\uFEFFMine', 'utf16le') }, /AGENTS\.md .*Save it as UTF-8/],
  'half a marked block': [{ 'AGENTS.md': '<!-- router-trio:begin -->\nMine.\n' }, /AGENTS\.md must have/],
  'someone else’s preset': [OTHERS, /router-standard, not from Router Trio.*--force/],
  'a damaged record': [{ 'router-trio/install.json': '{}' }, /install\.json: .*Delete it/],
}
for (const [what, [files, message]] of Object.entries(REFUSED)) {
  test(`install refuses ${what} before it changes anything`, () => {
    const home = homeWith(files)
    const before = snapshot(home)
    assert.throws(
      () => installIn(home),
      error => message.test(error.message) && !error.message.includes('secret'),
    )
    assert.deepEqual(snapshot(home), before)
  })
}

test('settings.yaml and AGENTS.md stay links into dotfiles, and keep their modes', () => {
  const home = homeWith()
  const dotfiles = scratch('dotfiles')
  const names = ['settings.yaml', 'AGENTS.md']
  for (const name of names) symlinkSync(put(join(dotfiles, name), SETTINGS, 0o640), join(home, name))
  installIn(home, { defaultPreset: 'router-ultra' })
  for (const name of names) {
    assert.ok(lstatSync(join(home, name)).isSymbolicLink())
    assert.equal(statSync(join(dotfiles, name)).mode & 0o777, 0o640)
    assert.match(read(dotfiles, name), /router-/)
  }
})

test('a linked folder is never written or deleted through', () => {
  const home = homeWith()
  const checkout = copyOfRelease()
  const before = snapshot(checkout)
  mkdirSync(presetsDir(home))
  symlinkSync(join(checkout, '_router-shared'), join(presetsDir(home), '_router-shared'))
  uninstall(home)
  installIn(home, { force: true })
  uninstall(home)
  assert.deepEqual(snapshot(checkout), before)
  assert.ok(lstatSync(join(presetsDir(home), '_router-shared')).isSymbolicLink())
})

test('a copy made with cp -R is ours: install needs no --force, and uninstall clears the default set by hand', () => {
  const home = homeWith({ 'settings.yaml': 'theme: dark\nagent-presets:\n  default: router-ultra\n' })
  copyPresets(home)
  installIn(home, { defaultPreset: 'router-spec' })
  uninstall(home)
  assert.deepEqual(snapshot(home), { 'settings.yaml': 'theme: dark\n' })
})

test('uninstall restores the earlier default after a switch among ours, and leaves any other choice', () => {
  for (const [chosen, left] of [
    ['router-spec', 'minimal'],
    ['code', 'code'],
  ]) {
    const home = homeWith({ 'settings.yaml': SETTINGS })
    installIn(home, { defaultPreset: 'router-ultra' })
    put(join(home, 'settings.yaml'), SETTINGS.replace('minimal', chosen))
    uninstall(home)
    assert.equal(read(home, 'settings.yaml'), SETTINGS.replace('minimal', left))
  }
})

test('uninstall leaves someone else’s preset of the same name, and the default that names it', () => {
  const home = homeWith({ ...OTHERS, 'settings.yaml': 'agent-presets:\n  default: router-standard\n' })
  const before = snapshot(home)
  assert.match(uninstall(home).join('\n'), /not installed/)
  assert.deepEqual(snapshot(home), before)
})

/** Installs a release whose texts differ from this one's. */
function installEarlier(home: string): void {
  const root = copyOfRelease()
  put(join(root, 'persona', 'constitution.md'), 'An earlier constitution.\n')
  put(join(root, 'persona', 'AGENTS.md'), 'Earlier rules.\n')
  appendFileSync(join(root, 'router-spec', 'preset.yml'), '# earlier\n')
  assert.equal(routerTrio(home, ['install'], { root }).status, 0)
}

test('an upgrade replaces the texts that the user left alone, and keeps their text around the block', () => {
  const home = homeWith({ 'AGENTS.md': 'Above.' })
  installEarlier(home)
  appendFileSync(join(home, 'AGENTS.md'), 'Below.\n')
  put(constitutionFile(home), '\uFEFFAn earlier constitution.\r\n')
  assert.doesNotMatch(installIn(home), /Kept|differed/)
  assert.equal(read(constitutionFile(home)), read(packagePath('persona', 'constitution.md')))
  assert.ok(read(home, 'AGENTS.md').includes(read(packagePath('persona', 'AGENTS.md'))))
  assert.doesNotMatch(read(home, 'AGENTS.md'), /Earlier/)
  uninstall(home)
  assert.deepEqual(snapshot(home), { 'AGENTS.md': 'Above.\nBelow.\n' })
})

test('an upgrade and uninstall keep everything that the user edited', () => {
  const home = homeWith()
  installEarlier(home)
  appendFileSync(constitutionFile(home), 'My clause.\n')
  put(join(home, 'AGENTS.md'), read(home, 'AGENTS.md').replace('Earlier', 'My'))
  put(poolsFile(home), LANES)
  appendFileSync(join(presetsDir(home), 'router-spec', 'agent.cordis.yml'), '- name: my-plugin\n')
  const kept = /so it is kept as (.*)\./.exec(installIn(home))[1]
  assert.match(uninstall(home).join('\n'), /Kept your pools\.json/)
  assert.equal(read(constitutionFile(home)), 'An earlier constitution.\nMy clause.\n')
  assert.match(read(home, 'AGENTS.md'), /My rules/)
  assert.match(read(kept), /my-plugin/)
  installIn(home)
  assert.equal(read(poolsFile(home)), LANES)
})

test('an upgrade by cp -R keeps the user’s lanes, and install never copies a developer’s own', () => {
  const home = homeWith()
  const root = copyOfRelease()
  put(poolsFile(home), LANES)
  cpSync(packagePath('router-ultra'), join(presetsDir(home), 'router-ultra'), { recursive: true })
  put(join(root, 'router-ultra', 'pools.json'), '{}')
  assert.equal(routerTrio(home, ['install'], { root }).status, 0)
  assert.equal(read(poolsFile(home)), LANES)
})

test('restoring a backup over the user’s pools.json moves it aside and says where', () => {
  const home = homeWith({ '.agent-presets/router-ultra/agent.cordis.yml': '[]' })
  installIn(home, { force: true })
  put(poolsFile(home), LANES)
  const [, kept] = /Moved your own files from .* to (.*)\./.exec(uninstall(home).join('\n'))
  assert.equal(read(kept, 'pools.json'), LANES)
  assert.deepEqual(snapshot(join(presetsDir(home), 'router-ultra')), { 'agent.cordis.yml': '[]' })
})

test('an install that stopped halfway can be repeated, and still undone exactly', () => {
  const home = homeWith({ ...OTHERS, 'settings.yaml': SETTINGS })
  const before = snapshot(home)
  const obstacle = put(join(home, 'persona'), 'a file where a folder must go')
  assert.throws(() => installIn(home, { defaultPreset: 'router-ultra', force: true }), /EEXIST/)
  assert.ok(existsSync(join(presetsDir(home), 'router-ultra')))
  rmSync(obstacle)
  put(join(presetsDir(home), 'router-spec', 'preset.yml.2265616230'), 'half writ')
  installIn(home, { defaultPreset: 'router-ultra' })
  assert.equal(defaultOf(home), 'router-ultra')
  uninstall(home)
  assert.deepEqual(snapshot(home), before)
})

test('install asks the user’s dsh, and registers the presets only with one that has a registry', () => {
  for (const [row, registered] of [
    ['agent-presets', false],
    ['agent-preset-registry', true],
  ]) {
    const home = homeWith()
    const ROUTER_TRIO_DSH = put(join(scratch('bin'), 'dsh'), `#!/usr/bin/env node\nconsole.log('- id: ${row}')`, 0o755)
    const { stdout } = routerTrio(home, ['install', '--default', 'router-spec', '--json'], { env: { ROUTER_TRIO_DSH } })
    assert.equal(JSON.parse(stdout).registered, registered)
    assert.equal(existsSync(join(home, 'cordis.patch.yml')), registered)
    assert.equal(existsSync(join(home, 'settings.yaml')), !registered)
    uninstall(home)
    assert.deepEqual(
      Object.values(snapshot(home)).filter(content => content !== 'folder'),
      [],
    )
  }
})

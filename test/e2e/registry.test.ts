// The route for newer hosts. None can be installed, so it runs on the pinned one with a stand-in for their registry.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import which from 'which'
import { presetsDir } from '../../_router-shared/src/home.ts'
import { packagePath } from '../../_router-shared/src/package-path.ts'
import { bootHost, copyOfRelease, doctor, put, read, routerTrio } from '../install/cli.ts'
import { dshCommand } from '../rig/host.ts'
import { scratch } from '../rig/scratch.ts'

const DECLARATION = `export const inject = ['agentPresets']
export async function apply(ctx, config) { await ctx.agentPresets.register(config) }
export default { inject, apply, [Symbol.for('cordis.group')]: true }`

const PROFILE = `- { id: agent-presets, disabled: true }
- insert:
    - { id: agent-preset-registry, name: ./registry.mjs, config: { default: standard } }
    - id: preset-standard
      name: ./declaration.mjs
      config:
        id: standard
        plugins:
          - { id: persona, name: '@deepseek-ai/dsh-persona', config: { text: You are the stock agent. } }
          - { id: tool-fs, name: '@deepseek-ai/dsh-tool-fs' }
          - id: tool-bash
            name: '@deepseek-ai/dsh-tool-bash'
            disabled: !!js 1 > 2
          - id: tool-pwsh
            name: '@deepseek-ai/dsh-tool-pwsh'
            disabled: !!js 2 > 1
`

function homeWithRegistry(): string {
  const home = scratch('home')
  const profile = join(home, 'profiles', 'web')
  put(join(profile, 'cordis.patch.yml'), PROFILE)
  put(join(profile, 'declaration.mjs'), DECLARATION)
  cpSync(packagePath('test', 'install', 'registry-stand-in.mjs'), join(profile, 'registry.mjs'))
  return home
}

/** What `dsh plugin --profile web add` leaves behind, without needing pnpm. */
function addBundle(home: string): void {
  const profile = join(home, 'profiles', 'web')
  const bundles = ['@deepseek-ai/dsh-base', '@deepseek-ai/dsh-web-app', 'router-trio']
  put(join(profile, 'package.json'), JSON.stringify({ dsh: { profile: { bundles } } }))
  mkdirSync(join(profile, 'node_modules'))
  symlinkSync(packagePath(), join(profile, 'node_modules', 'router-trio'))
}

test('a registry ignores the folders; install --register gives it the presets on its own standard rows', async t => {
  const home = homeWithRegistry()
  routerTrio(home, ['install', '--no-persona'])
  assert.match(doctor(home)['router-spec'], /^fail DSH does not list it/)

  routerTrio(home, ['install', '--register', '--default', 'router-spec'])
  const { host, model } = await bootHost(t, home)
  assert.equal((await host.presets()).find(({ id }) => id === 'router-ultra').name, 'Router Ultra')
  const session = await host.newSession()
  assert.equal(session.preset, 'router-spec')
  await session.send('Fix the crash in parser.js')
  const offered = ['bash', 'pwsh', 'read', 'grep'].filter(tool => model.requests[0].toolNames.includes(tool))
  assert.deepEqual(offered, ['bash', 'read'])
  assert.match(model.requests[0].system, /stock agent/)
  assert.match((await session.command('/route')).text, /single:full/)
  await host.stop()

  routerTrio(home, ['uninstall'])
  assert.equal(read(home, 'profiles', 'web', 'cordis.patch.yml'), PROFILE)
  assert.equal(doctor(home).default, 'ok new sessions use standard')
})

test('doctor gives the reason why a registered preset did not mount', () => {
  const home = homeWithRegistry()
  routerTrio(home, ['install', '--register'])
  rmSync(join(presetsDir(home), '_router-shared', 'dist', 'plugin.mjs'))
  assert.match(doctor(home)['router-ultra'], /^fail .*before it was built/)
})

test('the package, added as a bundle, registers the presets', () => {
  const home = homeWithRegistry()
  addBundle(home)
  assert.equal(doctor(home)['router-ultra'], 'ok mounts')
})

const skip = !which.sync('pnpm', { nothrow: true }) && 'needs pnpm'

test('dsh plugin adds the packed package and removes it again', { skip }, () => {
  const release = copyOfRelease()
  cpSync(packagePath('cordis.patch.yml'), join(release, 'cordis.patch.yml'))
  // It is built already.
  put(join(release, 'package.json'), JSON.stringify({ ...JSON.parse(read(packagePath('package.json'))), scripts: {} }))
  const packed = execFileSync('npm', ['pack', '--silent'], { cwd: release, encoding: 'utf8' }).trim()
  const home = homeWithRegistry()
  const offline = { pnpm_config_offline: 'true', pnpm_config_update_notifier: 'false' }
  const { file, args, env } = dshCommand({ home, modelUrl: 'http://127.0.0.1:9', env: offline })
  const plugin = (...words: string[]) =>
    execFileSync(file, [...args, 'plugin', '--profile', 'web', ...words], { cwd: release, env, stdio: 'pipe' })
  plugin('add', `./${packed}`)
  assert.equal(doctor(home)['router-ultra'], 'ok mounts')
  plugin('remove', 'router-trio')
  assert.match(doctor(home)['router-ultra'], /^fail DSH does not list it/)
})

test('neither the bundle nor the registration keeps a DSH that reads folders from starting', () => {
  const home = scratch('home')
  addBundle(home)
  routerTrio(home, ['install', '--register'])
  assert.equal(doctor(home)['router-ultra'], 'ok mounts')
})

import assert from 'node:assert/strict'
import { execSync } from 'node:child_process'
import { appendFileSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { constitutionFile, poolsFile, presetsDir } from '../../_router-shared/src/home.ts'
import { packagePath } from '../../_router-shared/src/package-path.ts'
import { PRESET_IDS } from '../../_router-shared/src/routing/tiers.ts'
import { bootHost, copyOfRelease, doctor, put, read, routerTrio } from '../install/cli.ts'
import { OPENINGS } from '../rig/openings.ts'
import { scratch } from '../rig/scratch.ts'

test('doctor passes beside a running DSH, calls none of the user’s models and leaves nothing behind', async t => {
  const home = scratch('home')
  routerTrio(home, ['install', '--default', 'router-ultra'])
  const { host, model } = await bootHost(t, home)
  const lane = { ROUTER_LANE_PRO: model.url, ROUTER_LANE_PRO_MODEL: 'mine' }
  const env = { DEEPSEEK_BASE_URL: model.url, DEEPSEEK_API_KEY: 'mock-key', ...lane }
  const before = readdirSync(home)
  const { exit, ...checks } = doctor(home, { env, trial: true })
  assert.match(checks.run, /^ok /)
  assert.deepEqual(readdirSync(home), before)
  assert.equal(exit, 0)
  assert.deepEqual(
    Object.values(checks).filter(check => !check.startsWith('ok')),
    [],
  )
  for (const id of PRESET_IDS) assert.equal(checks[id], 'ok mounts')
  assert.deepEqual((await host.rpc('session.list')).items, [])
  assert.deepEqual([model.requests, model.titleRequests], [[], []])
  assert.equal((await host.newSession()).preset, 'router-ultra')
})

test('doctor names each fault: a row that fails, a nested folder, a lost default, bad lanes', () => {
  const home = scratch('home')
  routerTrio(home, ['install', '--default', 'router-standard', '--no-persona'])
  const folder = (...path: string[]) => join(presetsDir(home), ...path)
  renameSync(folder('router-standard'), folder('moved'))
  put(folder('router-standard', 'nested', 'agent.cordis.yml'), '[]')
  const row = "- { id: second-persona, name: '@deepseek-ai/dsh-persona', config: { wrong: key } }\n"
  put(folder('router-spec', 'agent.cordis.yml'), read(folder('router-spec', 'agent.cordis.yml')) + row)
  put(poolsFile(home), '{ "lane": {} }')
  const checks = doctor(home)
  assert.equal(checks.exit, 1)
  assert.match(checks['router-standard'], /^fail .*agent\.cordis\.yml is missing/)
  assert.match(checks['router-spec'], /^fail [\s\S]*second-persona/)
  assert.equal(checks['router-ultra'], 'ok mounts')
  assert.match(checks.default, /^fail router-standard does not mount/)
  assert.match(checks.pools, /^fail .*pools\.json.*"lane"/)
  assert.match(checks.persona, /^warn /)
})

test('doctor says what to run for a copy that was never built', () => {
  const home = scratch('home')
  routerTrio(home, ['install'])
  rmSync(join(presetsDir(home), '_router-shared', 'dist'), { recursive: true })
  const checks = doctor(home)
  assert.match(checks['router-spec'], /^fail .*npm install/)
  assert.match(checks.build, /^warn .*router-trio install/)
})

test('doctor says why DSH itself does not start, or that it and git are missing', () => {
  const home = scratch('home')
  put(join(home, 'settings.yaml'), 'a: [')
  assert.match(doctor(home).dsh, /^fail .*settings\.yaml/)
  const checks = doctor(home, { root: copyOfRelease(), env: { PATH: scratch('empty') } })
  assert.match(checks.dsh, /^fail no DeepSeek Harness found/)
  assert.match(checks.git, /^fail /)
})

test("the manual's cp lines install the presets, and a constitution straight in the home is the one used", async t => {
  const user = scratch('user')
  const [, lines] = /### By hand[\s\S]*?```sh\n([^`]*)```/.exec(read(packagePath('docs', 'install.md')))
  execSync(lines, { cwd: copyOfRelease(), env: { PATH: process.env.PATH, HOME: user } })
  const home = join(user, '.dsh')
  appendFileSync(join(home, 'constitution.md'), '\n## [LABEL: my-own-clause]\n\nBe brief.\n')
  const { host, model } = await bootHost(t, home)
  const systemPrompt = async () => {
    await (await host.newSession({ preset: 'router-spec' })).send(OPENINGS.spec.en)
    return model.requests.at(-1).system
  }
  assert.match(await systemPrompt(), /my-own-clause/)
  assert.match(routerTrio(home, ['install']).stdout, /The constitution is your own /)
  put(constitutionFile(home), '## [LABEL: installed]\n')
  assert.match(await systemPrompt(), /my-own-clause/)
})

/** A release that shares no chunk with this one. */
function earlierRelease(): string {
  const root = copyOfRelease()
  const dist = join(root, '_router-shared', 'dist')
  for (const file of readdirSync(dist, { recursive: true, encoding: 'utf8' }).filter(name => name.endsWith('.mjs'))) {
    const earlier = (text: string) => text.replace(/-([A-Z0-9]{8})\.mjs/g, '-$1-earlier.mjs')
    const code = earlier(read(dist, file))
    rmSync(join(dist, file))
    writeFileSync(join(dist, earlier(file)), code)
  }
  return root
}

test('a DSH that is running the earlier release still loads the rest of it after an upgrade', async t => {
  const home = scratch('home')
  routerTrio(home, ['install'], { root: earlierRelease() })
  const { host } = await bootHost(t, home)
  await host.newSession({ preset: 'router-standard' })
  assert.equal(routerTrio(home, ['install']).status, 0)
  const session = await host.newSession({ preset: 'router-ultra' })
  assert.doesNotMatch(JSON.stringify(await session.send('hello')), /Router Trio warning/)
})

test('after uninstall new sessions start on the earlier default, and old ones go on once it is back', async t => {
  const home = scratch('home')
  put(join(home, 'settings.yaml'), 'agent-presets:\n  default: minimal\n')
  routerTrio(home, ['install', '--default', 'router-spec'])
  const first = await bootHost(t, home)
  const old = await first.host.newSession()
  await old.send('hello')
  await first.host.stop()

  routerTrio(home, ['uninstall'])
  const { host } = await bootHost(t, home)
  assert.equal((await host.newSession()).preset, 'minimal')
  assert.deepEqual(
    (await host.presets()).filter(({ id }) => id.startsWith('router')),
    [],
  )
  await assert.rejects(host.openSession(old.id).send('hello again'), /router-spec/)
  routerTrio(home, ['install'])
  assert.equal((await host.openSession(old.id).send('hello again')).text, 'ok')
})

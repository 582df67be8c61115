// Doctor's trial run on a host with the behaviours of later releases: as the product is, and with a fix taken out.
import assert from 'node:assert/strict'
import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { dshWith, imitating } from '../host-contract/imitate.ts'
import { copyOfRelease, doctor, read, routerTrio } from '../install/cli.ts'
import { LONG } from '../rig/long.ts'
import { withoutNamespaces } from '../rig/no-namespaces.ts'
import { scratch } from '../rig/scratch.ts'

const home = scratch('home')
routerTrio(home, ['install'])

/** A release whose built code has each of these replaced. */
function releaseWith(...changes: [from: string | RegExp, to: string][]): string {
  const root = copyOfRelease()
  const dist = join(root, '_router-shared', 'dist')
  const files = readdirSync(dist, { recursive: true, encoding: 'utf8' }).filter(name => name.endsWith('.mjs'))
  for (const [from, to] of changes) {
    const file = files.find(name => read(dist, name).replace(from, to) !== read(dist, name))
    writeFileSync(join(dist, file ?? assert.fail(`the build has no ${from}`)), read(dist, file).replace(from, to))
  }
  return root
}

const doctorOn = (behaviours: string[], root?: string, env = {}) =>
  doctor(home, { root, trial: true, env: { ...env, ROUTER_TRIO_DSH: dshWith(imitating(...behaviours)) } })

const withStatus = (status: string, checks: Record<string, string>): string[] =>
  Object.keys(checks).filter(name => `${checks[name]}`.startsWith(status))

test('a whole run works on a host with every later behaviour at once', () => {
  const tools = ['ownSubagent', 'fixedToolList', 'fixedStepTools']
  const checks = doctorOn(['toolRole', 'adapterHooks', ...tools, 'noSettingsGet', 'noRoot', 'childCatalog'])
  assert.deepEqual([checks.exit, withStatus('warn', checks)], [0, ['worker']], JSON.stringify(checks, null, 2))
  assert.match(checks.worker, /shows workers subagent; Router Trio refuses such calls/)
  assert.match(checks.run, /^ok /)
  assert.match(checks.isolation, /^ok .*sealed/)
})

test('doctor names the URL lane when an adapter lacks a hook that the host calls', LONG, () => {
  const checks = doctorOn(['adapterHooks'], releaseWith(['prepareCall:', 'unused:']))
  assert.deepEqual([checks.exit, withStatus('fail', checks)], [1, ['url-lane']])
  assert.match(checks['url-lane'], /prepareCall is not a function/)
})

test('doctor names the URL lane when tool results lose their ids', LONG, () => {
  const checks = doctorOn(['toolRole'], releaseWith(['.stream(withResultBlocks(request))', '.stream(request)']))
  assert.deepEqual(withStatus('fail', checks), ['url-lane'])
  assert.match(checks['url-lane'], /without its tool_call_id/)
})

test('doctor names the worker when none can start', LONG, () => {
  const checks = doctorOn(['noRoot'], releaseWith([/async function hostPackage\(.*\{\n/, '$&ctx.root.loader;\n']))
  assert.deepEqual(withStatus('fail', checks), ['worker'])
  assert.match(checks.worker, /cannot get property "root"/)
})

test('doctor names each protection that is lost while the run itself succeeds', () => {
  const unprotected = releaseWith(
    ['refusals.push(error);', 'throw error;'],
    [/if \(!names\.has\(\w+\)\) return `Unknown tool.*/, ''],
    [/if \(settings\d*\.get\) return (settings\d*)\.get\(namespace\);/, 'return $1.get?.(namespace) ?? {};'],
    [/const narrow = await .*/, '$& narrow.argv = argv;'],
  )
  const checks = doctorOn(['ownSubagent', 'noSettingsGet'], unprotected, withoutNamespaces())
  assert.match(checks.isolation, /^warn .*Operation not permitted.*the network and your local services are open/)
  assert.deepEqual(
    withStatus('fail', checks),
    ['narrowing', 'worker', 'sandbox', 'keys'],
    JSON.stringify(checks, null, 2),
  )
  assert.match(checks.narrowing, /unknown global tool "subagent"/)
  assert.match(checks.worker, /can call subagent/)
  assert.match(checks.keys, /key of the session's model/)
})

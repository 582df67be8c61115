import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { poolsFile } from '../../_router-shared/src/home.ts'
import { scratch } from '../rig/scratch.ts'
import { refuse, saying, startServer } from './servers.ts'

const CLI = fileURLToPath(new URL('../../_router-shared/dist/cli.mjs', import.meta.url))

function lanes(pools, args, dotEnv = '') {
  const home = scratch('home')
  mkdirSync(dirname(poolsFile(home)), { recursive: true })
  writeFileSync(poolsFile(home), JSON.stringify(pools))
  writeFileSync(join(home, '.env'), dotEnv)
  return promisify(execFile)(process.execPath, [CLI, 'lanes', ...args], { env: { DSH_HOME: home } })
}

test('outside a host, an empty lane is said to use the session and a provider is unchecked', async () => {
  const pools = { lanes: { work: [{ provider: 'cheap', model: 'small' }] } }
  const { scout, work } = JSON.parse((await lanes(pools, ['--json', '--probe'])).stdout)
  assert.deepEqual(scout, { source: 'session', endpoints: [], standby: [] })
  assert.deepEqual(work.endpoints, [{ kind: 'provider', provider: 'cheap', model: 'small', unchecked: true }])
  assert.match((await lanes(pools, [])).stdout, /scout .*session's model.*\nwork .*\n {2}small @ cheap \(unchecked/)
})

test("--probe moves a lane to the preferred endpoint that answers, with a key from the home's .env", async t => {
  const up = await startServer(saying('pong'))
  const down = await startServer(response => refuse(response, 503, 'Loading model'))
  t.after(() => Promise.all([up.stop(), down.stop()]))
  const work = [down, up].map(({ url }) => ({ baseUrl: url, model: 'm', apiKeyEnv: 'LLM_AUTH' }))
  const run = (...args) => lanes({ dynamic: { ttftMs: 60_000, prefer: { work } } }, args, 'LLM_AUTH=the-secret\n')

  assert.equal(JSON.parse((await run('--json')).stdout).work.source, 'session')
  assert.equal(up.requests.length, 0)
  const { stdout, stderr } = await run('--json', '--probe')
  const { source, endpoints, standby } = JSON.parse(stdout).work
  assert.deepEqual([source, endpoints[0].baseUrl, standby[0].problem], ['dynamic', up.url, 'HTTP 503: Loading model'])
  assert.equal(up.requests[0].headers.authorization, 'Bearer the-secret')
  assert.deepEqual([stdout.includes('the-secret'), stderr], [false, ''])
})

test('an unset key is an error that names the entry', async () => {
  const pools = { lanes: { pro: [{ baseUrl: 'http://127.0.0.1:1', model: 'm', apiKeyEnv: 'MY_KEY' }] } }
  await assert.rejects(lanes(pools, []), { code: 1, stderr: /lanes\.pro\[0\]: MY_KEY is not set/ })
})

test('--probe exits 1 when no endpoint of a lane answers', async t => {
  const down = await startServer(response => refuse(response, 503, 'Loading model'))
  t.after(() => down.stop())
  const pools = { lanes: { work: [{ baseUrl: down.url, model: 'm' }] } }
  await assert.rejects(lanes(pools, ['--probe']), { code: 1, stdout: /Loading model/ })
})

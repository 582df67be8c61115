import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import { loadPools } from '../../_router-shared/src/config/pools.ts'
import { PoolsSchema } from '../../_router-shared/src/config/pools-schema.ts'
import { checkLanes } from '../../_router-shared/src/lanes/order.ts'
import { secretsOf } from '../../_router-shared/src/lanes/secrets.ts'
import { seeded } from '../../scripts/random.ts'
import { scratch } from '../rig/scratch.ts'
import { poolsOf } from './config.ts'

const read = path => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')
const EXAMPLE = read('router-ultra/pools.example.json')
const KEY = 'sk-0123456789abcdef0123456789'
const URL_ENTRY = { baseUrl: 'http://127.0.0.1:1/v1', model: 'm' }
const pro = entry => ({ lanes: { pro: [entry] } })

test('a missing, empty or all-comment file gives empty lanes and finite caps', () => {
  const missing = loadPools(join(scratch(), 'pools.json'), {})
  assert.deepEqual(missing.lanes, { scout: [], work: [], pro: [] })
  assert.deepEqual(Object.values(missing.caps), [12, 3, 6, 60, 40, 5_000_000, 8])
  assert.deepEqual([missing.apply, missing.web, missing.allowTempWorkspace], ['auto', true, false])
  for (const text of ['', '\uFEFF\r\n', '{}', '// later\n/* much later */']) assert.deepEqual(poolsOf(text), missing)
})

test('what is set replaces its default and leaves the others', () => {
  const { caps, runner, writable } = poolsOf({ caps: { maxHours: 0.5 }, runner: {}, writable: ['~/.cache/'] })
  assert.deepEqual([caps.maxHours, caps.maxRounds], [0.5, 12])
  assert.deepEqual(runner, { type: 'slurm', slots: 4 })
  assert.deepEqual(writable, [join(homedir(), '.cache')])
})

test('the file reads the same in UTF-16, with a BOM, and with any comments and line ends between its tokens', () => {
  const text = EXAMPLE.replace('large', '大模型')
  const expected = poolsOf(text)
  const utf16 = Buffer.from(`\uFEFF${text}`, 'utf16le')
  for (const saved of [`\uFEFF${text}`, utf16, Buffer.from(utf16).swap16()]) assert.deepEqual(poolsOf(saved), expected)

  const random = seeded(1)
  const gaps = ['', '\r\n', '\t', ' // "a": {, 注释\r\n', '/* // } */', '\n\n']
  const gap = () => gaps[Math.floor(random() * gaps.length)]
  for (let round = 0; round < 100; round++) {
    const trailing = text.replace(/(?<=["\d}\]])(?=\s*[}\]])/g, () => (random() < 0.5 ? ',' : ''))
    assert.deepEqual(poolsOf(trailing.replace(/\s+/g, gap)), expected)
  }
})

test('a URL may end in a slash or in the path of the request', () => {
  for (const baseUrl of ['http://h:1/v1/', ' HTTP://H:1/v1 ', 'http://h:1/v1/chat/completions/']) {
    assert.equal(poolsOf(pro({ baseUrl, model: 'm' })).lanes.pro[0].baseUrl, 'http://h:1/v1')
  }
})

test('a fault in the file is named with its place and its fix, and no key is repeated', () => {
  const faults = [
    [pro({ provider: 'p' }), /pools\.json: lanes\.pro\[0\] needs "model"$/],
    [pro({ model: 'm' }), /lanes\.pro\[0\] needs "provider" or "baseUrl"/],
    [pro({ baseURL: 'x', model: 'm' }), /"baseURL" \(did you mean "baseUrl"\?\)/],
    [pro({ ...URL_ENTRY, provider: 'p' }), /both "provider" and "baseUrl"/],
    [pro({ ...URL_ENTRY, apiKey: KEY }), /did you mean "apiKeyEnv"/],
    [pro({ ...URL_ENTRY, apiKeyEnv: KEY }), /apiKeyEnv must be the name of an environment variable/],
    [pro({ ...URL_ENTRY, apiKeyEnv: KEY.replace('-', '_') }), /apiKeyEnv must be the name/],
    [pro({ provider: 'p', model: 'm', apiKeyEnv: 'A' }), /apiKeyEnv goes with "baseUrl"/],
    [pro({ provider: 'http://h/v1', model: 'm' }), /call it "baseUrl"/],
    [pro({ baseUrl: 'localhost:8000/v1', model: 'm' }), /starts with http/],
    [pro({ baseUrl: `https://me:${KEY}@h/v1`, model: 'm' }), /must not hold a user name/],
    [pro({ baseUrl: 'https://h/v1?v=1&access_token=abc', model: 'm' }), /must not hold/],
    [pro({ baseUrl: `https://h/v1?key=${KEY}`, model: 'm' }), /must not hold/],
    [{ lanes: { worker: [] } }, /did you mean "work"/],
    [{ caps: { maxRounds: 0 } }, /caps\.maxRounds must be >= 1/],
    [{ caps: { maxRound: 3 } }, /did you mean "maxRounds"/],
    [{ apply: 'never' }, /one of "auto", "manual"/],
    [{ writable: ['cache'] }, /writable\[0\] must be an absolute path/],
    ['{"web": true,\n"web": false}', /"web" is given twice, on lines 1 and 2/],
    ['{\n"web": true\n"apply": "auto"}', /line 3, column 1/],
    ['{"web": true，"apply": "auto"}', /line 1, column 13.*full-width/],
    ['{"writable": ["C:\\Users"]}', /line 1, column \d+.*backslash/],
    [`{"lanes": {"pro": [{"apiKeyEnv": ${KEY.replace('-', '_')}}]}}`, /line 1/],
    [Buffer.from('{"writable": ["/\xca\xfd\xbe\xdd"]}', 'latin1'), /save .* as UTF-8/],
  ]
  for (const [content, message] of faults) {
    assert.throws(
      () => poolsOf(content),
      error => message.test(error.message) && !error.message.includes('0123456789'),
    )
  }
})

test('comments in a legacy encoding do no harm', () => {
  assert.equal(poolsOf(Buffer.from('// \xca\xfd\xbe\xdd\n{"web": false}', 'latin1')).web, false)
})

test('an environment pair names a provider or a URL, and an empty variable is an unset one', () => {
  const env = {
    ROUTER_LANE_SCOUT: '',
    ROUTER_LANE_SCOUT_MODEL: ' ',
    ROUTER_LANE_WORK: 'cheap',
    ROUTER_LANE_WORK_MODEL: 'small\r',
    ROUTER_LANE_PRO: 'http://h/v1/',
    ROUTER_LANE_PRO_MODEL: 'large',
    ROUTER_LANE_PRO_API_KEY: KEY,
  }
  assert.deepEqual(poolsOf({}, env).env, {
    work: { kind: 'provider', provider: 'cheap', model: 'small' },
    pro: { kind: 'url', baseUrl: 'http://h/v1', model: 'large', apiKeyEnv: 'ROUTER_LANE_PRO_API_KEY' },
  })
})

test('half a pair, or a misspelt variable, is an error', () => {
  assert.throws(() => poolsOf({}, { ROUTER_LANE_PRO: 'p' }), /ROUTER_LANE_PRO is set without ROUTER_LANE_PRO_MODEL/)
  assert.throws(
    () => poolsOf({}, { ROUTER_LANE_PRO_MODEL: 'm' }),
    /ROUTER_LANE_PRO_MODEL is set without ROUTER_LANE_PRO/,
  )
  assert.throws(() => poolsOf({}, { ROUTER_LANE_WORKER: 'p' }), /did you mean "ROUTER_LANE_WORK"/)
})

test('a key must be set and fit in a header, unless the environment has taken over its lane', async () => {
  const file = pro({ ...URL_ENTRY, apiKeyEnv: 'LLM_AUTH' })
  const check = env => checkLanes(poolsOf(file, env), env)
  await assert.rejects(check({ LLM_AUTH: '' }), /lanes\.pro\[0\]: LLM_AUTH is not set/)
  await assert.rejects(check({ LLM_AUTH: 'a\nb' }), /LLM_AUTH holds a space/)
  await check({ LLM_AUTH: `${KEY}\n` })
  await check({ ROUTER_LANE_PRO: 'p', ROUTER_LANE_PRO_MODEL: 'm' })
})

test('every variable that holds a key is a secret, whatever its name, and cannot be passed to checks', () => {
  const file = { dynamic: { prefer: { work: [{ ...URL_ENTRY, apiKeyEnv: 'LLM_AUTH' }] } } }
  const env = { LLM_AUTH: KEY, COPY: KEY, HEADER: `Bearer ${KEY}`, DATA: '/data' }
  const { names, values } = secretsOf(poolsOf({ ...file, passEnv: ['DATA'] }, env), env)
  assert.deepEqual(
    Object.keys(env).filter(name => names.includes(name)),
    ['LLM_AUTH', 'COPY', 'HEADER'],
  )
  assert.deepEqual(values, [KEY])
  for (const name of ['LLM_AUTH', 'COPY', 'ROUTER_LANE_PRO_API_KEY']) {
    assert.throws(() => poolsOf({ ...file, passEnv: [name] }, env), new RegExp(`passEnv names ${name}`))
  }
})

test('a placeholder key does not make a secret of the PATH', () => {
  const env = { LOCAL: 'lm-studio', PATH: '/opt/lm-studio/bin' }
  assert.ok(!secretsOf(poolsOf(pro({ ...URL_ENTRY, apiKeyEnv: 'LOCAL' }), env), env).names.includes('PATH'))
})

test('the schema for editors is current (npm run schema), and the manual names every key', () => {
  const published = read('router-ultra/pools.schema.json')
  assert.deepEqual(JSON.parse(published), JSON.parse(JSON.stringify(PoolsSchema)))
  const manual = read('docs/lanes.md')
  JSON.parse(published, (key, value) => {
    if (key === 'properties') for (const name of Object.keys(value)) assert.ok(manual.includes(`${name}\``), name)
    return value
  })
})

test('a URL keeps a query that holds no key', () => {
  const entry = { baseUrl: 'https://h/deployments/a/chat/completions?api-version=2024-10-21', model: 'm' }
  assert.equal(
    poolsOf({ lanes: { pro: [entry] } }).lanes.pro[0].baseUrl,
    'https://h/deployments/a?api-version=2024-10-21',
  )
})

test('with maxCost, each model that a run could use needs a price, which holds wherever that model is named', async () => {
  const price = { input: 1, output: 2 }
  const session = { kind: 'provider', provider: 'p', model: 'session' }
  const check = (file, env) => checkLanes(poolsOf({ caps: { maxCost: 5 }, ...file }, env), {}, { session, check() {} })
  const other = { provider: 'p', model: 'other' }
  await check({ price })
  await check({ lanes: { pro: [{ provider: 'p', model: 'session', price }] } })
  await check(
    { price, lanes: { pro: [{ ...other, price }] } },
    { ROUTER_LANE_WORK: 'p', ROUTER_LANE_WORK_MODEL: 'other' },
  )
  await assert.rejects(check({}), /maxCost .* none for session @ p\./)
  await assert.rejects(check({ price, dynamic: { prefer: { work: [other] } } }), /none for other @ p\./)
  await assert.rejects(check({ price }, { ROUTER_LANE_PRO: 'p', ROUTER_LANE_PRO_MODEL: 'env' }), /none for env @ p\./)
})

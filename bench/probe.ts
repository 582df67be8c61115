// npm run bench:probe: how long dead or stalled preferred endpoints, on loopback, hold up a fan-out.
import { createLanes } from '../_router-shared/src/lanes/dispatch.ts'
import type { Endpoint, UrlEndpoint } from '../_router-shared/src/lanes/endpoint.ts'
import { pingUrl } from '../_router-shared/src/lanes/openai/client.ts'
import { poolsOf } from '../test/lanes/config.ts'
import { stalling, startServer } from '../test/lanes/servers.ts'

const TTFT_MS = 500
const REPEATS = 5
const SESSION: Endpoint = { kind: 'provider', provider: 'session', model: 'fallback' }
const FAULTS = {
  'drops the connection': response => response.destroy(),
  'never sends headers': () => {},
  'sends headers, no token': stalling,
}

/** From the start of the probe until the first worker has its endpoint. */
async function delayMs(urls: string[]): Promise<number> {
  const work = urls.map(baseUrl => ({ baseUrl, model: 'local' }))
  const pools = poolsOf({ dynamic: { ttftMs: TTFT_MS, prefer: { work } } })
  const lanes = createLanes(pools, SESSION, (endpoint, signal) => pingUrl(endpoint as UrlEndpoint, {}, signal))
  const { signal } = new AbortController()
  const start = performance.now()
  await lanes.probe(['work'], signal)
  const { endpoint } = await lanes.lease('work', { signal })
  if (endpoint !== SESSION) throw new Error('a faulty endpoint was given work')
  return performance.now() - start
}

const rows = []
for (const [fault, handle] of Object.entries(FAULTS)) {
  for (const endpoints of [1, 10, 100]) {
    const servers = await Promise.all(Array.from({ length: endpoints }, () => startServer(handle)))
    const delays: number[] = []
    while (delays.length < REPEATS) delays.push(await delayMs(servers.map(({ url }) => url)))
    await Promise.all(servers.map(({ stop }) => stop()))
    const median = delays.sort((a, b) => a - b)[Math.floor(REPEATS / 2)]
    rows.push({ fault, endpoints, 'delay, ms': Math.round(median), '× ttftMs': Number((median / TTFT_MS).toFixed(2)) })
  }
}
console.log(`ttftMs ${TTFT_MS}, median of ${REPEATS}`)
console.table(rows)

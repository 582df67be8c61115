// What the presets cost on the real host, beside stock `standard`: bytes in each request, and time to load the engine.
// The model is scripted. Router Trio runs with its persona files installed; stock runs on a host without them.
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { presetsDir } from '../_router-shared/src/home.ts'
import { CLASSES, PRESET_IDS, PRESETS } from '../_router-shared/src/routing/tiers.ts'
import { bundle } from '../scripts/bundle.ts'
import { installPinnedHost } from '../scripts/pinned-host.ts'
import { dshCommand } from '../test/rig/host.ts'
import { OPENINGS, readThenAnswer } from '../test/rig/openings.ts'
import { type Stage, startStage } from '../test/rig/stage.ts'

const LOADS = 15

async function requestBytes({ host, model }: Stage, preset: string, text: string): Promise<number[]> {
  const from = model.requests.length
  await (await host.newSession({ preset })).send(text)
  return model.requests.slice(from).map(request => request.bytes)
}

async function printSizes(stock: Stage, trio: Stage): Promise<void> {
  const rows = []
  for (const preset of PRESET_IDS) {
    for (const kind of CLASSES) {
      const base = await requestBytes(stock, 'standard', OPENINGS[kind].en)
      const sizes = await requestBytes(trio, preset, OPENINGS[kind].en)
      const [first, second] = sizes.map((bytes, index) => `${bytes} (${(bytes / (base[index] ?? 0)).toFixed(3)}x)`)
      rows.push({
        preset,
        tier: PRESETS[preset][kind],
        stock: base.join(', '),
        'request 1': first,
        'request 2': second,
      })
    }
  }
  console.table(rows)
}

/**
 * Imports the engine, mounts it and routes a first message in a fresh process of the host's Node. The host's own
 * registries accept everything at once here, so only the engine's share of a session's start is timed.
 */
const loadScript = (entry: string, preset: string): string => `
  const listeners = {}
  const host = new Proxy(() => {}, { get: (_, key) => (key === 'then' ? undefined : host), apply: () => host })
  const services = { on: (name, listener) => (listeners[name] ??= listener), logger: () => ({ warn: console.error }) }
  const ctx = new Proxy(services, { get: (own, key) => own[key] ?? host })
  const agent = { ctx, session: { header: { version: 0 }, events: [], requestHeader() {} } }
  const message = { content: [{ type: 'text', text: ${JSON.stringify(OPENINGS.react.en)} }], source: { kind: 'user' } }
  const start = performance.now()
  await (await import(${JSON.stringify(entry)})).apply(ctx, { preset: '${preset}' })
  listeners['agent/inbox/claimed']({ agent, message })
  console.log(performance.now() - start)`

function printLoadTimes({ home, model }: Stage): void {
  const { file, env } = dshCommand({ home, modelUrl: model.url })
  const entry = pathToFileURL(join(presetsDir(home), '_router-shared', 'entry.mjs')).href
  for (const preset of PRESET_IDS) {
    const args = ['--input-type=module', '-e', loadScript(entry, preset)]
    const times = Array.from({ length: LOADS }, () => Number(execFileSync(file, args, { env }))).sort((a, b) => a - b)
    const [least, median] = [times[0], times[LOADS >> 1]].map(time => time?.toFixed(1))
    console.log(`${preset}: load, mount and first route in ${median} ms (median of ${LOADS}; least ${least})`)
  }
}

installPinnedHost()
await bundle()
const stock = await startStage({ respond: readThenAnswer })
const trio = await startStage({ respond: readThenAnswer, persona: true })
try {
  await printSizes(stock, trio)
} finally {
  await Promise.all([stock.stop(), trio.stop()])
}
printLoadTimes(trio)

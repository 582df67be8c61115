// Where an experiment gets its models: from a DSH that it starts on the user's settings, or from the run that it is a check of.
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { pathToFileURL } from 'node:url'
import { type Dsh, launchDsh } from '../cli/dsh.ts'
import { headlessOverlay } from '../cli/profile-rows.ts'
import type { Pools } from '../config/pools.ts'
import { dshHome } from '../home.ts'
import { MARK } from '../host/headless-messages.ts'
import type { GatewayConfig, GatewayReport } from '../host/proxy/gateway.ts'
import { type ModelSource, PROXY_VARIABLE } from '../lanes/proxy/models.ts'
import { connectModels, socketIn } from '../lanes/proxy/socket.ts'
import { packagePath } from '../package-path.ts'
import { WINDOWS } from '../ultra/checks/local/process.ts'

/** DSH writes to its home whenever it starts, so it gets one with copies of these. */
const SETTINGS = ['settings.yaml', 'cordis.patch.yml', 'profiles/headless/cordis.patch.yml']
/** Linked, so that a crash leaves no key behind. */
const KEYS = ['.credentials.yaml', '.env']

export interface Gateway extends ModelSource {
  /** The names of the variables that hold a key. */
  keyVariables: string[]
  close(): Promise<void>
}

export const pluginRow = (plugin: 'gateway' | 'providers', config: object): object => {
  const name = pathToFileURL(packagePath('_router-shared', 'dist', `${plugin}.mjs`)).href
  return { insert: [{ id: `router-trio-${plugin}`, name, config }] }
}

export function copyFromHome(paths: string[], home: string): void {
  for (const path of paths.filter(each => existsSync(join(dshHome(), each))))
    cpSync(join(dshHome(), path), join(home, path), { recursive: true, dereference: true })
}

export async function openGateway(dsh: Dsh, scratch: string, pools: Pools[]): Promise<Gateway> {
  const proxy = process.env[PROXY_VARIABLE]
  if (proxy) return { ...(await connectModels(proxy)), keyVariables: [], async close() {} }

  const home = join(scratch, 'gateway')
  mkdirSync(home)
  copyFromHome(WINDOWS ? [...SETTINGS, ...KEYS] : SETTINGS, home)
  for (const name of WINDOWS ? [] : KEYS) symlinkSync(join(dshHome(), name), join(home, name))
  const config: GatewayConfig = { socket: socketIn(home), pools }
  const overlay = join(home, 'gateway.patch.yml')
  const rows = [{ id: 'headless-runner', disabled: true }, pluginRow('gateway', config)]
  writeFileSync(overlay, headlessOverlay(dshHome(), rows))
  const host = launchDsh(dsh, ['--profile', 'headless', '--patch', overlay, 'router-trio'], {
    cwd: scratch,
    env: { ...process.env, DSH_HOME: home },
    stdio: 'pipe',
    // Ctrl-C is ours to handle.
    detached: !WINDOWS,
  })
  const complaints = text(host.stderr as NodeJS.ReadableStream)
  const ended = once(host, 'close')
  async function close(): Promise<void> {
    host.stdin?.end()
    host.stdout?.resume()
    await ended
  }
  let report: GatewayReport | undefined
  for await (const line of createInterface({ input: host.stdout as NodeJS.ReadableStream })) {
    if (line.startsWith(MARK)) report = JSON.parse(line.slice(MARK.length))
    if (report) break
  }
  if (report && !('error' in report)) return { ...(await connectModels(config.socket)), ...report, close }
  await close()
  throw new Error(report?.error ?? `DSH ended early: ${(await complaints).trim().slice(-2000)}`)
}

import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Environment } from '../home.ts'
import type { MountReport } from '../host/probe.ts'
import { packagePath } from '../package-path.ts'
import { askDsh, type Dsh } from './dsh.ts'
import { REGISTRY_ROW } from './install/settings.ts'

export async function inScratchDir<T>(use: (dir: string) => Promise<T>, parent = tmpdir()): Promise<T> {
  const dir = mkdtempSync(join(parent, 'router-trio-'))
  try {
    return await use(dir)
  } finally {
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 })
  }
}

/** Whether this DSH takes presets from a registry, not from folders. Asked in an empty home, as asking writes to it. */
export async function hasRegistry(dsh: Dsh): Promise<boolean> {
  const rows = await inScratchDir(home => askDsh(dsh, ['web', '--dump-default-config'], { DSH_HOME: home }))
  return rows.includes(`id: ${REGISTRY_ROW}`)
}

interface PluginLaunch {
  config?: object
  /** More rows for the overlay. */
  rows?: object[]
  env: Environment
  cwd?: string
}

/** Boots the web profile on a free loopback port, with one more row: a plugin that writes a report and exits. */
export function runPlugin<Report>(dsh: Dsh, plugin: 'probe' | 'trial', launch: PluginLaunch): Promise<Report> {
  const { config, rows = [], env, cwd } = launch
  return inScratchDir(async dir => {
    const overlay = join(dir, 'overlay.json')
    const reportFile = join(dir, 'report.json')
    const name = pathToFileURL(packagePath('_router-shared', 'dist', `${plugin}.mjs`)).href
    const row = { id: `router-trio-${plugin}`, name, config: { ...config, reportFile } }
    writeFileSync(overlay, JSON.stringify([...rows, { insert: [row] }]))
    await askDsh(dsh, ['web', '--patch', overlay, '--no-open', '--host', '127.0.0.1', '--port', '0'], env, cwd)
    if (!existsSync(reportFile)) throw new Error(`${dsh.path} ended before it had tried the presets`)
    return JSON.parse(readFileSync(reportFile, 'utf8'))
  })
}

/** Starts no session and calls no model. */
export const tryMounting = (dsh: Dsh, home: string): Promise<MountReport> =>
  runPlugin(dsh, 'probe', { env: { DSH_HOME: home } })

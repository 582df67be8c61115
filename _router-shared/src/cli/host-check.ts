// Asks a real DSH how it takes presets, and whether ours mount. Neither starts a session or calls a model.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { MountReport } from '../host/probe.ts'
import { packagePath } from '../package-path.ts'
import { askDsh, type Dsh } from './dsh.ts'
import { REGISTRY_ROW } from './install/settings.ts'

export async function inScratchDir<T>(use: (dir: string) => Promise<T>): Promise<T> {
  const dir = mkdtempSync(join(tmpdir(), 'router-trio-'))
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

/** Boots the web profile of `home` on a free loopback port, with one more row that tries the presets and exits. */
export function tryMounting(dsh: Dsh, home: string): Promise<MountReport> {
  return inScratchDir(async dir => {
    const overlay = join(dir, 'probe.json')
    const reportFile = join(dir, 'report.json')
    const name = pathToFileURL(packagePath('_router-shared', 'dist', 'probe.mjs')).href
    writeFileSync(overlay, JSON.stringify([{ insert: [{ id: 'router-trio-probe', name, config: { reportFile } }] }]))
    const args = ['web', '--patch', overlay, '--no-open', '--host', '127.0.0.1', '--port', '0']
    await askDsh(dsh, args, { DSH_HOME: home })
    if (!existsSync(reportFile)) throw new Error(`${dsh.path} ended before it had tried the presets`)
    return JSON.parse(readFileSync(reportFile, 'utf8'))
  })
}

// The pinned DSH, with the Node that it needs. It lives apart from the package, so installing Router Trio skips it.
import { execSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const PINNED_HOST = fileURLToPath(new URL('../test/host', import.meta.url))

export function installPinnedHost(): void {
  // npm writes this file last, so an interrupted install is done again.
  if (existsSync(join(PINNED_HOST, 'node_modules', '.package-lock.json'))) return
  console.error('Installing the pinned DeepSeek Harness (about 460 MB, once)…')
  execSync('npm ci --no-audit --no-fund', { cwd: PINNED_HOST, stdio: ['ignore', 2, 2] })
}

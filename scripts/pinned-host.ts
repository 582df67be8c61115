// The pinned DSH, with the Node that it needs. It lives apart from the package, so installing Router Trio skips it.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import spawn from 'cross-spawn'
import { type Dsh, pinnedDsh } from '../_router-shared/src/cli/dsh.ts'
import { packagePath } from '../_router-shared/src/package-path.ts'

export const PINNED_HOST = packagePath('pinned-host')

// npm writes this file last, so an interrupted install is done again.
const installed = (): Dsh | undefined =>
  existsSync(join(PINNED_HOST, 'node_modules', '.package-lock.json')) ? pinnedDsh() : undefined

export function installPinnedHost(): Dsh {
  const present = installed()
  if (present) return present
  console.error('Installing the pinned DeepSeek Harness with its own Node (about 460 MB, once)…')
  // Its warnings are about the Node that runs npm, which the host does not use.
  const args = ['ci', '--no-audit', '--no-fund', '--loglevel=error']
  const { status } = spawn.sync('npm', args, { cwd: PINNED_HOST, stdio: ['ignore', 2, 2] })
  if (status !== 0) throw new Error(`npm could not install the pinned host in ${PINNED_HOST}; its messages are above`)
  const dsh = installed()
  if (dsh) return dsh
  throw new Error(
    "npm did not run the pinned host's install scripts, one of which fetches its Node. " +
      `In ${PINNED_HOST} run: npm ci --ignore-scripts=false`,
  )
}

// Starts `npm run demo` as a shell would, less npm itself.
import { join } from 'node:path'
import { packagePath } from '../../_router-shared/src/package-path.ts'
import { type Foreground, foreground } from './cli.ts'
import { scratch } from './scratch.ts'

export function demoFolder(): { root: string; home: string; start(kind: string): Foreground } {
  const dir = scratch('demo')
  const env = { PATH: process.env.PATH ?? '' }
  const args = (kind: string) => ['scripts/run.mjs', 'examples/demo/demo.ts', kind, '--dir', dir]
  return {
    root: join(dir, 'workspace'),
    home: join(dir, 'home'),
    start: kind => foreground({ file: process.execPath, args: args(kind), env }, packagePath()),
  }
}

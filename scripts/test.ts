// npm test [-- FILTER…]: builds, then runs every *.test.ts whose path contains one of the filters.
import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { bundle } from './bundle.ts'
import { installPinnedHost } from './pinned-host.ts'

const filters = process.argv.slice(2)
const files = readdirSync('test', { withFileTypes: true })
  .filter(entry => entry.isDirectory())
  .flatMap(({ name }) =>
    readdirSync(join('test', name), { recursive: true }).map(file => join('test', name, `${file}`)),
  )
  .filter(file => file.endsWith('.test.ts') && (filters.length === 0 || filters.some(part => file.includes(part))))
if (files.length === 0) throw new Error(`no test file matches: ${filters.join(', ')}`)

installPinnedHost()
await bundle()
// Three files on two cores, as each also waits for its processes.
const args = ['--import', './scripts/loader.mjs', '--test', '--test-concurrency=3', '--test-reporter=spec', ...files]
process.exitCode = spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1

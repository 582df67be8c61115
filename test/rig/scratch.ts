// Scratch folders for tests. They lie outside the system's temporary folder, which DSH's sandbox leaves writable.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'

const PARENT = join(homedir(), '.cache', 'router-trio-tests')
const made: string[] = []

process.once('exit', () => {
  if (process.env.KEEP_SCRATCH) return
  for (const dir of made) rmSync(dir, { recursive: true, force: true, maxRetries: 3 })
})

/** A new empty folder, removed when the process ends unless KEEP_SCRATCH is set. */
export function scratch(name = 'case'): string {
  mkdirSync(PARENT, { recursive: true })
  const dir = mkdtempSync(join(PARENT, `${name}-`))
  made.push(dir)
  return dir
}

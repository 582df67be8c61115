// Stands in for the program that opens the user's browser, so that a test opens none.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { scratch } from './scratch.ts'

export function browserStandIn(): { env: { PATH: string }; opened(): string | undefined } {
  const dir = scratch('programs')
  const record = join(dir, 'opened')
  for (const name of ['xdg-open', 'open'])
    writeFileSync(join(dir, name), `#!/bin/sh\necho "$1" > '${record}'\n`, { mode: 0o755 })
  return {
    env: { PATH: dir + delimiter + process.env.PATH },
    opened: () => (existsSync(record) ? readFileSync(record, 'utf8').trim() : undefined),
  }
}

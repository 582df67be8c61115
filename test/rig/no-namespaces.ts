// The environment of a machine on which commands cannot be sealed, as under Ubuntu's limit on user namespaces.
import { writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { scratch } from './scratch.ts'

export const REFUSAL = 'unshare: unshare failed: Operation not permitted'

export function withoutNamespaces(): { PATH: string } {
  const bin = scratch('bin')
  writeFileSync(join(bin, 'unshare'), `#!/bin/sh\necho '${REFUSAL}' >&2\nexit 1\n`, { mode: 0o755 })
  return { PATH: `${bin}${delimiter}${process.env.PATH}` }
}

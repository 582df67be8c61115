// Starts the DSH under test with behaviours of later releases added.
import { join } from 'node:path'
import { put } from '../install/cli.ts'
import { dshCommand } from '../rig/host.ts'
import { scratch } from '../rig/scratch.ts'

/** A patch row that adds these behaviours of later-host.mjs. */
export const imitating = (...behaviours: string[]): object => ({
  insert: [{ id: 'later-host', name: new URL('./later-host.mjs', import.meta.url).href, config: { behaviours } }],
})

/** A `dsh` program that has `rows` under any overlay of its caller's, in whichever home it is started. */
export function dshWith(...rows: object[]): string {
  const dir = scratch('later-host')
  const patch = put(join(dir, 'patch.json'), JSON.stringify(rows))
  const { file, args } = dshCommand({ home: dir, modelUrl: 'unused' })
  const dsh = `exec "${file}" "${args[0]}"`
  const script = `#!/bin/sh
case $1 in
  web) shift; ${dsh} web --patch "${patch}" "$@" ;;
  --profile) ${dsh} --patch "${patch}" "$@" ;;
  *) ${dsh} "$@" ;;
esac
`
  return put(join(dir, 'dsh'), script, 0o755)
}

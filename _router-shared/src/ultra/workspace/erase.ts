// Removes what a worker left, without following links and whatever its permissions.
import { chmodSync, lstatSync, readdirSync, rmdirSync, unlinkSync } from 'node:fs'
import { sep } from 'node:path'
import { setImmediate } from 'node:timers/promises'

/** Names are bytes, because a worker's need not be text. */
export const childOf = (dir: string | Buffer, name: Buffer): Buffer =>
  Buffer.concat([Buffer.from(dir), Buffer.from(sep), name])

/** After this many files, the rest of the host gets a turn. */
const FILES_AT_A_TIME = 2000

/** Not `fs.rm`, which stops at a read-only folder, and takes five times as long with a promise for each file. */
export async function erase(path: string | Buffer): Promise<void> {
  let count = 0
  for (const _ of removing(path, lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true)) {
    if (++count % FILES_AT_A_TIME === 0) await setImmediate()
  }
}

function* removing(path: string | Buffer, isFolder: boolean): Generator<void> {
  try {
    if (!isFolder) return yield unlinkSync(path)
    chmodSync(path, 0o700)
    for (const entry of readdirSync(path, { withFileTypes: true, encoding: 'buffer' })) {
      yield* removing(childOf(path, entry.name), entry.isDirectory())
    }
    rmdirSync(path)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error
  }
}

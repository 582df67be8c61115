// Removes what a worker left, without following links and whatever its permissions.
import { chmod, lstat, readdir, rm } from 'node:fs/promises'
import { sep } from 'node:path'

/** Names are bytes, because a worker's need not be text. */
export const childOf = (dir: string | Buffer, name: Buffer): Buffer =>
  Buffer.concat([Buffer.from(dir), Buffer.from(sep), name])

export async function erase(path: string | Buffer): Promise<void> {
  const remove = () => rm(path, { recursive: true, force: true, maxRetries: 2 })
  await remove().catch(async () => {
    await unlock(path)
    await remove()
  })
}

async function unlock(path: string | Buffer): Promise<void> {
  if (!(await lstat(path).catch(() => undefined))?.isDirectory()) return
  await chmod(path, 0o700)
  for (const name of await readdir(path, 'buffer').catch(() => [])) await unlock(childOf(path, name))
}

// The lock that lets only one process drive a run.
//
// Its heartbeat is seen from any machine that shares the folder, but stops when the holder is suspended or its
// laptop sleeps. So the holder also listens on a local socket, which the system answers until the process has died.
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, lstatSync, realpathSync, rmSync } from 'node:fs'
import { connect, createServer, type Server } from 'node:net'
import { basename, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import lockfile from 'proper-lockfile'
import { Refusal } from '../../messages/reason.ts'

const HEARTBEAT_MS = 1000
/** A lock whose holder was killed is free again after this long. */
const STALE_MS = 5000
const RETRY_MS = 250
export const LOCK_LAPSES_MS = STALE_MS + 2 * HEARTBEAT_MS

/** Never rejects. */
export type Unlock = () => Promise<void>

const lockOptions = (path: string) => ({ stale: STALE_MS, update: HEARTBEAT_MS, lockfilePath: path, realpath: false })

function socketOf(dir: string): string {
  const name = `router-trio-${createHash('sha256').update(realpathSync(dir)).digest('hex').slice(0, 16)}`
  // Not TMPDIR, which may differ between two processes, or be too long for a socket's name.
  return process.platform === 'win32' ? `\\\\.\\pipe\\${name}` : `/tmp/${name}`
}

/** Any user can listen under that name, and must not pass for the holder, who owns the lock. */
function isHoldersSocket(dir: string): boolean {
  const ownerOf = (path: string): number | undefined => lstatSync(path, { throwIfNoEntry: false })?.uid
  return process.platform === 'win32' || ownerOf(socketOf(dir)) === (ownerOf(join(dir, 'lock')) ?? ownerOf(dir))
}

async function holderLives(dir: string): Promise<boolean> {
  if (!isHoldersSocket(dir)) return false
  const socket = connect(socketOf(dir))
  // EAGAIN: a suspended holder's queue of callers is full.
  const answered = once(socket, 'connect').then(
    () => true,
    error => error.code === 'EAGAIN',
  )
  return answered.finally(() => socket.destroy())
}

export const isDriven = async (dir: string): Promise<boolean> =>
  existsSync(dir) && ((await lockfile.check(dir, lockOptions(join(dir, 'lock')))) || holderLives(dir))

export const waitForHeartbeat = (): Promise<void> => sleep(2 * HEARTBEAT_MS)

/** Makes the folder `path`, unless another has it and keeps its heartbeat going. */
async function claim(path: string, onCompromised: (error: Error) => void): Promise<Unlock | undefined> {
  const release = await lockfile.lock(path, { ...lockOptions(path), onCompromised }).catch(error => {
    if (error.code !== 'ELOCKED') throw error
  })
  // Giving up a lock that was already lost fails, and there is nothing more to do about it.
  return release ? () => release().catch(() => {}) : undefined
}

function announceHolder(dir: string): Server {
  // Where there can be no socket, the heartbeat does alone.
  const server = createServer(caller => caller.destroy()).on('error', () => {})
  try {
    rmSync(socketOf(dir), { force: true })
  } catch {}
  return server.listen(socketOf(dir)).unref()
}

/** Undefined when another holds the lock. */
export async function tryLockRun(dir: string, onLost: (error: Error) => void): Promise<Unlock | undefined> {
  // Two that find a lapsed lock at the same moment would both take it, so they take turns to look.
  const endTurn = await claim(join(dir, 'lock.turn'), () => {})
  if (!endTurn) return undefined
  try {
    const release = (await holderLives(dir)) ? undefined : await claim(join(dir, 'lock'), onLost)
    if (!release) return undefined
    const server = announceHolder(dir)
    return () => {
      server.close()
      return release()
    }
  } finally {
    await endTurn()
  }
}

/** Waits long enough for a dead holder's lock to lapse. */
export async function lockRun(dir: string, onLost: (error: Error) => void): Promise<Unlock> {
  for (let waited = 0; waited <= LOCK_LAPSES_MS; waited += RETRY_MS) {
    const unlock = await tryLockRun(dir, onLost)
    if (unlock) return unlock
    await sleep(RETRY_MS)
  }
  throw new Refusal('error.elsewhere', basename(dir))
}

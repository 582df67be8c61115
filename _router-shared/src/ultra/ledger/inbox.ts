// How another process of the same user steers or stops a run: it leaves a file, and the run's driver takes it.
//
// Files, unlike a socket in a shared folder, have an owner, and also reach a driver on another machine of a cluster.
import { randomUUID } from 'node:crypto'
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs'
import { rmdir } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Refusal } from '../../messages/reason.ts'
import { isDriven } from './lock.ts'

export type Order = { verb: 'steer'; text: string } | { verb: 'stop' }

/** A network file system tells no watcher of another machine's writes. */
const LOOK_MS = 250
const PATIENCE_MS = 15_000

const inboxOf = (dir: string): string => join(dir, 'inbox')

/** Windows has no user ids, and there the folder's own permissions decide. */
const isOwn = (path: string): boolean => lstatSync(path).uid === (process.getuid?.() ?? 0)

/** Follows orders until `work` is done. The caller holds the run's lock. Orders from before are dropped. */
export async function withInbox(dir: string, obey: (order: Order) => void, work: () => Promise<void>): Promise<void> {
  const inbox = inboxOf(dir)
  rmSync(inbox, { recursive: true, force: true })
  mkdirSync(inbox, { mode: 0o700 })

  function take(): void {
    for (const name of readdirSync(inbox)
      .filter(each => each.endsWith('.json'))
      .sort()) {
      const file = join(inbox, name)
      // Whoever may write to the project could put a folder of their own in this one's place.
      if (!isOwn(inbox) || !isOwn(file)) continue
      const text = readFileSync(file, 'utf8')
      // Only one of this and the sender's withdrawal can succeed, so both know whether the order counts.
      unlinkSync(file)
      obey(JSON.parse(text))
    }
  }
  const timer = setInterval(() => {
    try {
      take()
    } catch {
      // The order was withdrawn or the folder deleted, or the log is broken, which stops the run by itself.
    }
  }, LOOK_MS).unref()
  try {
    await work()
  } finally {
    clearInterval(timer)
    // It stays while an order is left in it, so that the sender does not think that order was taken.
    await rmdir(inbox).catch(() => {})
  }
}

/** Resolves once the driver has taken the order. If it rejects, the order will never be followed. */
export async function sendOrder(dir: string, order: Order): Promise<void> {
  const [inbox, id] = [inboxOf(dir), basename(dir)]
  if (!existsSync(inbox)) throw new Refusal('error.unreachable', id)
  if (!isOwn(inbox)) throw new Refusal('error.othersRun', id)
  const draft = join(inbox, `${Date.now()}-${randomUUID()}`)
  const file = `${draft}.json`
  writeFileSync(draft, JSON.stringify(order), { mode: 0o600 })
  renameSync(draft, file)
  const deadline = performance.now() + PATIENCE_MS
  while (existsSync(file) && performance.now() < deadline && (await isDriven(dir))) await sleep(LOOK_MS / 5)
  try {
    unlinkSync(file)
  } catch {
    return
  }
  throw new Refusal('error.unreachable', id)
}

// Waiting for something outside the test's process.
import { setTimeout as sleep } from 'node:timers/promises'

type Falsy = false | 0 | '' | null | undefined
export type Probe<Value> = () => Value | Falsy | Promise<Value | Falsy>

/** Polls until `probe` returns something truthy, and returns it. */
export async function waitFor<Value>(probe: Probe<Value>, what = 'condition', timeoutMs = 60_000): Promise<Value> {
  const deadline = Date.now() + timeoutMs
  for (;;) {
    const value = await probe()
    if (value) return value
    if (Date.now() > deadline) throw new Error(`timed out after ${timeoutMs} ms waiting for ${what}`)
    await sleep(25)
  }
}

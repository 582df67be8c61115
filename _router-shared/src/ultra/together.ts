// Waits for work that runs side by side.

/** Like `Promise.all`, but a failure waits for the rest: their work is paid for, and nothing is left running. */
export async function together<T>(promises: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises)
  return Promise.all(promises)
}

// Runs tasks that share a key one after another, and all others at once.

export interface Turns {
  take<T>(key: string, task: () => Promise<T>): Promise<T>
  /** Resolves when every task taken so far has ended, well or badly. */
  finished(): Promise<unknown>
}

export function takeTurns(): Turns {
  const last = new Map<string, Promise<unknown>>()
  return {
    take(key, task) {
      const result = (last.get(key) ?? Promise.resolve()).then(task, task)
      last.set(key, result)
      return result
    },
    finished: () => Promise.allSettled(last.values()),
  }
}

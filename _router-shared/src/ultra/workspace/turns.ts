// Runs tasks that share a key one after another, and all others at once.

export type InTurn = <T>(key: string, task: () => Promise<T>) => Promise<T>

export function takeTurns(): InTurn {
  const last = new Map<string, Promise<unknown>>()
  return (key, task) => {
    const result = (last.get(key) ?? Promise.resolve()).then(task, task)
    last.set(key, result)
    return result
  }
}

/** Remembers what `load(key)` resolves to. */
export function cached(load) {
  const values = new Map()
  return {
    async get(key) {
      if (!values.get(key)) values.set(key, await load(key).catch(error => error))
      const value = values.get(key)
      if (value instanceof Error) throw value
      return value
    },
    invalidate(key) {
      values.delete(key)
    },
  }
}

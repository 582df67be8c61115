/** Remembers what `load(key)` resolves to. */
export function cached(load) {
  const loads = new Map()
  return {
    async get(key) {
      if (!loads.has(key)) loads.set(key, load(key))
      const loading = loads.get(key)
      return loading.catch(error => {
        if (loads.get(key) === loading) loads.delete(key)
        throw error
      })
    },
    invalidate(key) {
      loads.delete(key)
    },
  }
}

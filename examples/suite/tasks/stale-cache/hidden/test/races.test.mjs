import assert from 'node:assert/strict'
import test from 'node:test'
import { setImmediate as turn } from 'node:timers/promises'
import { cached } from '../cache.mjs'

function controlled() {
  const loads = []
  return { loads, cache: cached(() => new Promise((resolve, reject) => loads.push({ resolve, reject }))) }
}

test('callers at one moment share a load', async () => {
  const { loads, cache } = controlled()
  const both = Promise.all([cache.get('a'), cache.get('a')])
  await turn()
  assert.equal(loads.length, 1)
  loads[0].resolve(7)
  assert.deepEqual(await both, [7, 7])
})

test('a failure is tried again', async () => {
  let loads = 0
  const cache = cached(async () => (++loads === 1 ? Promise.reject(new Error('down')) : loads))
  await assert.rejects(cache.get('a'), /down/)
  assert.equal(await cache.get('a'), 2)
})

for (const ending of ['resolve', 'reject']) {
  test(`a load from before invalidate() leaves the newer value alone: ${ending}`, async () => {
    const { loads, cache } = controlled()
    cache.get('a').catch(() => {})
    await turn()
    cache.invalidate('a')
    cache.get('a')
    await turn()
    loads[1].resolve('new')
    await turn()
    loads[0][ending]('old')
    await turn()
    assert.equal(await Promise.race([cache.get('a'), turn()]), 'new')
  })
}

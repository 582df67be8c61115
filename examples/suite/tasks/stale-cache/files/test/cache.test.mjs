import assert from 'node:assert/strict'
import test from 'node:test'
import { cached } from '../cache.mjs'

test('a value is loaded once', async () => {
  let loads = 0
  const cache = cached(async () => ++loads)
  assert.deepEqual([await cache.get('a'), await cache.get('a')], [1, 1])
})

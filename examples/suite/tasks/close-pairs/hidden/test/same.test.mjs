import assert from 'node:assert/strict'
import test from 'node:test'
import { closePairs } from '../pairs.mjs'

const points = Array.from({ length: 300 }, (_, i) => ({ x: ((i * 37) % 23) - 11, y: ((i * i) % 19) - 9 }))

for (const reach of [0, 1, 5, 100]) {
  test(`the same pairs in the same order, within ${reach}`, () => {
    const near = (a, b) => Math.hypot(a.x - b.x, a.y - b.y) <= reach
    const all = points.flatMap((a, i) => points.flatMap((b, j) => (i < j && near(a, b) ? [[i, j]] : [])))
    assert.deepEqual(closePairs(points, reach), all)
  })
}

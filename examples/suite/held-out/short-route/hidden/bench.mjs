import assert from 'node:assert/strict'
import { route } from './route.mjs'

let state = 2718
function random() {
  state = (state * 48271) % 2147483647
  return state / 2147483647
}
const stops = Array.from({ length: 200 }, () => Object.freeze({ x: 100 * random(), y: 100 * random() }))
const order = route([...stops])
assert.deepEqual(order.toSorted(), [...stops.keys()].sort())
const legs = order.map((stop, at) => [stops[stop], stops[order.at(at - 1)]])
console.log(`METRIC length=${legs.reduce((sum, [a, b]) => sum + Math.hypot(a.x - b.x, a.y - b.y), 0)}`)

import assert from 'node:assert/strict'
import { pack } from './pack.mjs'

let state = 1
function random() {
  state = (state * 48271) % 2147483647
  return state / 2147483647
}
let waste = 0
for (let order = 0; order < 20; order++) {
  const weights = Array.from({ length: 120 }, () => 200 + Math.floor(300 * random()))
  const boxes = pack([...weights], 1000)
  assert.deepEqual(boxes.flat().sort(), weights.sort())
  const rooms = boxes.map(box => box.reduce((room, weight) => room - weight, 1000))
  assert.ok(rooms.every(room => room >= 0))
  waste += rooms.reduce((a, b) => a + b)
}
console.log(`METRIC waste=${waste}`)

import { closePairs } from './pairs.mjs'

let state = 1
function random() {
  state = (state * 48271) % 2147483647
  return state / 2147483647
}
const points = Array.from({ length: 4000 }, () => ({ x: 1000 * random(), y: 1000 * random() }))
const started = performance.now()
const { length } = closePairs(points, 10)
console.log(`${length} pairs\nMETRIC time=${performance.now() - started}ms`)

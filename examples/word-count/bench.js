import { topWords } from './src/count.js'

let seed = 1
function random(below) {
  seed = (seed * 48271) % 2147483647
  return seed % below
}
const vocabulary = Array.from({ length: 500 }, () =>
  String.fromCharCode(...Array.from({ length: 6 }, () => 97 + random(26))),
)
const text = Array.from({ length: 60_000 }, () => vocabulary[random(vocabulary.length)]).join(' ')

const start = performance.now()
topWords(text)
console.log(`METRIC time_ms=${(performance.now() - start).toFixed(2)}`)

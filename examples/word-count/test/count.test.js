import assert from 'node:assert/strict'
import { test } from 'node:test'
import { topWords } from '../src/count.js'

test('counts words whatever their case, and leaves out filler', () => {
  assert.deepEqual(topWords('The Cat and the cat, the dog'), [
    ['cat', 2],
    ['dog', 1],
  ])
})

test('counts the whole of a long text', () => {
  assert.deepEqual(topWords(`${'fox '.repeat(3000)}${'owl '.repeat(3001)}`, 1), [['owl', 3001]])
})

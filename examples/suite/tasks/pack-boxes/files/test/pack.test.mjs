import assert from 'node:assert/strict'
import test from 'node:test'
import { pack } from '../pack.mjs'

test('what does not fit together goes apart', () => assert.equal(pack([6, 6, 10], 10).length, 3))
test('nothing needs no box', () => assert.deepEqual(pack([], 10), []))

import assert from 'node:assert/strict'
import test from 'node:test'
import { route } from '../route.mjs'

test('each stop is visited once', () => assert.deepEqual(route([3, 1, 1].map(x => ({ x, y: 0 }))).sort(), [0, 1, 2]))
test('no stops', () => assert.deepEqual(route([]), []))

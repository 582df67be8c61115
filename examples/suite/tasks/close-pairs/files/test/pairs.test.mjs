import assert from 'node:assert/strict'
import test from 'node:test'
import { closePairs } from '../pairs.mjs'

const onLine = (...places) => places.map(x => ({ x, y: 0 }))

test('near points pair up', () => assert.equal(closePairs(onLine(0, 9, 1, 2), 1).join(' '), '0,2 2,3'))

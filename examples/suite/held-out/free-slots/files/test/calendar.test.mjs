import assert from 'node:assert/strict'
import test from 'node:test'
import { overlaps } from '../calendar.mjs'

test('stretches that touch do not overlap', () => assert.equal(overlaps([0, 5], [5, 9]), false))

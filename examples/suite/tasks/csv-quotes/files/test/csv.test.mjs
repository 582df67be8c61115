import assert from 'node:assert/strict'
import test from 'node:test'
import { parseCsv } from '../csv.mjs'

test('plain rows', () => assert.deepEqual(parseCsv('a,b\n1,2\n').flat(), ['a', 'b', '1', '2']))

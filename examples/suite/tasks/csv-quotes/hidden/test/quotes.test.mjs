import assert from 'node:assert/strict'
import test from 'node:test'
import { parseCsv } from '../csv.mjs'

const gives = (text, ...rows) => assert.deepEqual(parseCsv(text), rows)

test('quoted commas, breaks and quotes', () => gives('"a,b","c\r\nd","e ""f"""', ['a,b', 'c\r\nd', 'e "f"']))
test('CRLF and a mark', () => gives('\ufeff"a",b\r\n1,2\r\n', ['a', 'b'], ['1', '2']))
test('spaces and empty fields stay', () => gives(' a,,""\n,b ,', [' a', '', ''], ['', 'b ', '']))
test('an open quote names its line', () => assert.throws(() => parseCsv('"a\nb",c\nd,"e\nf'), /line 3\b/))

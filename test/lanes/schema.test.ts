import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Type } from '@sinclair/typebox'
import { parser } from '../../_router-shared/src/schema.ts'
import { oneOfText } from '../../_router-shared/src/shape.ts'

const Claim = Type.Object(
  { text: Type.String({ minLength: 1 }), status: oneOfText(['held', 'failed']), value: Type.Optional(Type.Number()) },
  { additionalProperties: false },
)
const parse = parser(Type.Object({ claims: Type.Array(Claim) }))
const refused = (parseWith, value, message) => assert.throws(() => parseWith(value), { message })

test('a valid value comes back as it is', () => {
  const value = { claims: [{ text: 'x', status: 'held' }] }
  assert.equal(parse(value), value)
})

test('each problem is named with its place and its fix', () => {
  refused(parse, null, 'the top level must be an object')
  refused(parse, { claims: [{ text: '', status: 'held' }] }, 'claims[0].text must not be empty')
  refused(
    parse,
    { claims: [{ text: 'x', status: 'ok' }] },
    'claims[0].status must be one of "held", "failed", not "ok"',
  )
  refused(parse, { claims: [{ text: 'x', status: 'held', value: NaN }] }, 'claims[0].value must be a number')
  refused(
    parse,
    { claims: [{ text: 'x', Statsu: 'held' }] },
    'claims[0] needs "status"; claims[0] has an unknown key "Statsu" (did you mean "status"?)',
  )
  refused(parse, { claims: [{ text: 'x', status: 'held', evidence: 1 }] }, /"evidence" \(known: text, status, value\)$/)
})

test('only the first few problems are listed', () => {
  refused(parse, { claims: Array(1000).fill({ text: 'x' }) }, /^(claims\[\d\] needs "status"; ){5}and 995 more$/)
})

test('of a union, only the variant that was meant is reported', () => {
  const parseChecks = parser(
    Type.Array(
      Type.Union([
        Type.Object({ kind: Type.Literal('metric'), unit: Type.String(), better: Type.String() }),
        Type.Object({ kind: Type.Literal('test') }),
      ]),
    ),
  )
  refused(parseChecks, [{ kind: 'test' }, { kind: 'metric' }], '[1] needs "unit"; [1] needs "better"')
  refused(parseChecks, [{ kind: 'other' }], '[0].kind must be one of "metric", "test", not "other"')
})

test('a text enum is a plain one in JSON', () => {
  assert.equal(JSON.stringify(oneOfText(['a', 'b'])), '{"type":"string","enum":["a","b"]}')
})

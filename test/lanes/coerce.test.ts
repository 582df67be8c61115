import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Type } from '@sinclair/typebox'
import { callsIn, coerce } from '../../_router-shared/src/coerce.ts'
import { BriefSchema } from '../../_router-shared/src/config/brief.ts'
import { argumentParser, lenientParser } from '../../_router-shared/src/schema.ts'
import { closed, offeredSchema, oneOfText, text } from '../../_router-shared/src/shape.ts'
import { seeded } from '../../scripts/random.ts'

const Item = closed({ text: Type.String(), level: oneOfText(['P0', 'P1']), line: Type.Optional(Type.Integer()) })
const Result = closed({
  items: Type.Array(Item, { maxItems: 3 }),
  ok: Type.Boolean(),
  score: Type.Optional(Type.Number()),
  files: Type.Optional(Type.Array(text())),
  note: Type.Optional(Type.String({ minLength: 1, maxLength: 12 })),
})
const parse = argumentParser(Result)
const WORDS = ['null', '12', 'true', '[1]', '{"a":1}', '}{', 'a "b" \\', "it's", ',]', '你好\n', 'None']

function randomResult(random) {
  const pick = list => list[Math.floor(random() * list.length)]
  const some = make => Array.from({ length: Math.floor(random() * 4) }, make)
  const maybe = fields => (random() < 0.5 ? fields : {})
  return {
    items: some(() => ({ text: pick(WORDS), level: pick(['P0', 'P1']), ...maybe({ line: pick([0, 7]) }) })),
    ok: random() < 0.5,
    ...maybe({ score: (random() - 0.5) * 10 ** pick([-9, 0, 25]) }),
    ...maybe({ files: some(() => pick(WORDS)) }),
    ...maybe({ note: pick(WORDS) }),
  }
}

/** At any depth: null for what is left out, and JSON text for what is no text. */
function garbled(schema, value, random) {
  if (typeof value === 'string') return value
  const fields = Object.entries(schema.properties ?? {}).map(([key, field]) => [
    key,
    key in value ? garbled(field, value[key], random) : null,
  ])
  const list = Array.isArray(value) && value.map(each => garbled(schema.items, each, random))
  const made = list || (schema.properties ? Object.fromEntries(fields) : value)
  return random() < 0.5 ? JSON.stringify(made) : made
}

test('any valid value stays as it is, and comes back from nulls and text at any depth', () => {
  const random = seeded(1)
  for (let round = 0; round < 500; round++) {
    const value = randomResult(random)
    assert.deepEqual(coerce(Result, value), value)
    assert.deepEqual(parse(garbled(Result, value, random)), value)
  }
})

test("letter case, a lone item, Python's spelling and an empty optional are forgiven", () => {
  const items = [{ text: "it's 5", level: 'P0' }]
  const loose = { items: { text: "it's 5", level: 'p0' }, ok: 'True', score: '', files: 'a.ts', note: '' }
  assert.deepEqual(parse(loose), { items, ok: true, files: ['a.ts'] })
  assert.deepEqual(parse({ items: "[{'text': 'it\\'s 5', 'level': 'P0', 'line': None}]", ok: true }).items, items)
})

test('nothing is made up: a required null, a broken list and a word for a number are refused', () => {
  assert.throws(() => parse({ items: null, ok: true }), /items must be a list/)
  assert.throws(() => parse({ items: [], ok: null }), /ok must be true or false/)
  assert.throws(() => parse({ items: [], ok: true, files: '["a", "b' }), /files must be a list/)
  assert.throws(() => parse({ items: [], ok: true, score: '0x10' }), /score must be a number/)
})

test('the lenient parser drops unknown keys and cuts text, and loses no item of a list', () => {
  const items = Array(5).fill({ text: 'x', level: 'P0' })
  const given = { items: items.map(item => ({ ...item, why: 1 })), ok: true, note: 'a'.repeat(99), toString: 1 }
  assert.deepEqual(lenientParser(Result)(given), { items, ok: true, note: 'a'.repeat(12) })
  assert.throws(() => lenientParser(Result)({ items: [{ text: 'x', level: 'grave' }], ok: true }), /level must be/)
})

test('any calls that were glued together come apart, and none is read from a text that was cut off', () => {
  const random = seeded(2)
  for (let round = 0; round < 300; round++) {
    const calls = [0, 1, 2].map(id => ({ ...randomResult(random), id }))
    const glued = calls.map(call => JSON.stringify(call)).join(['', '\n', ','][round % 3])
    assert.deepEqual(callsIn(glued), calls)
    const last = JSON.stringify(calls[2]).length
    assert.deepEqual(callsIn(glued.slice(0, -1 - Math.floor(random() * (last - 1)))), [])
  }
})

test('an empty opening, a repeat, parts, a fence and double encoding are one call', () => {
  const whole = '{"a":1,"b":"x\\n"}'
  const forms = [
    `{}${whole}`,
    whole + whole,
    '{"a":1}{"b":"x\\n"}',
    JSON.stringify(whole),
    '```json\n{"a":1,"b":"x\n",}\n```',
  ]
  for (const form of forms) assert.deepEqual(callsIn(form), [{ a: 1, b: 'x\n' }], form)
})

test('a schema is offered without the limits that llama.cpp cannot compile', () => {
  const limits = schema => JSON.stringify(schema).match(/(?<="maxLength":)\d+/g)
  assert.deepEqual(limits(offeredSchema([1999, 2000].map(maxLength => Type.String({ maxLength })))), ['1999'])
  assert.ok(limits(offeredSchema(BriefSchema)).every(limit => limit < 2000))
})

// The committed model and the data that it comes from.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import model from '../../_router-shared/src/routing/model.json' with { type: 'json' }
import { pack, unpack } from '../../_router-shared/src/routing/model.ts'
import { seeded } from '../../scripts/random.ts'
import { readExamples } from '../../training/examples.ts'
import { fit } from '../../training/fit.ts'
import { readLexicon } from '../../training/lexicon.ts'
import { LONG } from '../rig/long.ts'

test('the committed model is what the examples give', LONG, () => {
  const rebuilt = JSON.stringify(fit(readExamples(), readLexicon()))
  assert.ok(rebuilt === JSON.stringify(model), 'model.json is stale: run `npm run train`')
})

test('no example appears twice', () => {
  const texts = readExamples().map(({ text }) => text)
  assert.deepEqual(
    texts.filter((text, i) => texts.indexOf(text) !== i),
    [],
  )
})

test('packed weights are found again by name, to within rounding', () => {
  const random = seeded(3)
  const rows = new Map(Array.from({ length: 300 }, (_, i) => [`w ${i}`, [1, -random(), random() * 3, -2]]))
  const weights = unpack(pack(rows))
  for (const [name, row] of rows) assert.ok(row.every((weight, k) => Math.abs(weight - weights(name)[k]) < 0.02))
  assert.equal(weights('w unknown'), undefined)
})

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { CATALOGUES } from '../../_router-shared/src/messages/catalogue.ts'
import { because, inWords, verbatim } from '../../_router-shared/src/messages/reason.ts'
import { fromLogLine, toLogLine } from '../../_router-shared/src/ultra/ledger/log-line.ts'
import { seeded } from '../../scripts/random.ts'

test('any reason comes back from the log as it was, and stands there in English too', () => {
  const random = seeded(7)
  const codes = Object.keys(CATALOGUES.en)
  const oneOf = items => items[Math.floor(random() * items.length)]
  const param = depth =>
    oneOf(
      [() => 'a "Coded": {0}', () => 12, () => reason(depth), () => [reason(depth), 'x']].slice(0, depth > 0 ? 4 : 2),
    )()
  const reason = depth => because(oneOf(codes), param(depth - 1), param(depth - 1))
  for (let trial = 0; trial < 300; trial++) {
    const event = { seq: 1, type: 'any', reason: reason(3), inner: { problems: [reason(2), reason(1)], none: [] } }
    assert.deepEqual(fromLogLine(toLogLine(event)), event)
    assert.equal(JSON.parse(toLogLine(event)).reason, inWords('en', event.reason))
  }
})

test('a reason whose code has left the catalogue is read as its English', () => {
  const line = toLogLine({ seq: 1, type: 'any', reason: because('ruling.notInResult', because('verify.noGain')) })
  assert.deepEqual(
    fromLogLine(line.replace('verify.noGain', 'gone')).reason,
    verbatim('not in the result: new measurements show no gain'),
  )
})

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { concealing } from '../../_router-shared/src/ultra/integrity/held-out.ts'

const conceal = concealing({ heldOut: { commands: ['sh final.sh --all'], paths: ['final.sh', 'data'] } })

test('a held-out command is hidden whole, however it is spaced', () => {
  assert.equal(conceal('Then run sh  final.sh\t--all please'), 'Then run [held out] please')
})

test('a held-out folder is hidden with the files under it, and its name stays as an ordinary word', () => {
  assert.equal(conceal('Load the data faster; see data/answers.csv'), 'Load the data faster; see [held out]')
})

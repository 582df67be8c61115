import assert from 'node:assert/strict'
import { test } from 'node:test'
import { playRandomRun } from './random-run.ts'

/** `npm run soak:promises` plays thousands. */
const { RUNS = 100, FIRST_SEED = 1 } = process.env

test('no promise is broken in random runs with misbehaving roles, flaky checks, user edits, crashes and resumes', async t => {
  const endings = {}
  for (let seed = Number(FIRST_SEED); seed < Number(FIRST_SEED) + Number(RUNS); seed++) {
    const ending = await playRandomRun(seed).catch(error => {
      throw Object.assign(error, { message: `seed ${seed}: ${error.message}` })
    })
    endings[ending] = (endings[ending] ?? 0) + 1
  }
  t.diagnostic(JSON.stringify(endings))
  for (const ending of ['applied', 'verified', 'unconfirmed', 'no-gain', 'blocked'])
    assert.ok(endings[ending], `no run was ${ending}`)
  assert.ok(endings.applied > Number(RUNS) / 5)
})

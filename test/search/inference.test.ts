import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Evidence } from '../../_router-shared/src/ultra/search/evidence.ts'
import { believe, learnPrior } from '../../_router-shared/src/ultra/search/prior.ts'
import { HARD_WORLDS, scoreHardWorld } from '../../bench/search/hard-worlds.ts'
import { ONE_AT_A_TIME } from '../../bench/search/peers.ts'
import { score } from '../../bench/search/score.ts'
import { createWorld, DEFAULT_ODDS } from '../../bench/search/worlds.ts'
import policy from '../../bench/search-policy.ts'
import { seeded } from '../../scripts/random.ts'
import { LONG } from '../rig/long.ts'
import { gaussian, seeds, total } from './drive.ts'

function observedChanges(helps, harms, size) {
  const [chance, draw] = [seeded(1), gaussian(2)]
  return seeds(3000).map(() => {
    const kind = chance()
    const effect = size * Math.abs(draw()) * (kind < helps ? 1 : kind < helps + harms ? -1 : 0)
    return { effect, seen: { mean: effect + 0.3 * draw(), variance: 0.09 } }
  })
}

test('the odds and the size of effects are learned, and likely winners win as often as they are said to', () => {
  for (const [helps, harms, size] of [
    [0.1, 0.2, 3],
    [0.6, 0.2, 1.5],
  ]) {
    const changes = observedChanges(helps, harms, size)
    const prior = learnPrior(
      changes.map(change => change.seen),
      1,
    )
    assert.ok(Math.abs(prior.helps - helps) < 0.05 && Math.abs(prior.harms - harms) < 0.05, JSON.stringify(prior))
    assert.ok(Math.abs(Math.log(prior.size / size)) < 0.5, JSON.stringify(prior))
    const likely = changes
      .map(({ effect, seen }) => ({ effect, ...believe(prior, seen) }))
      .filter(each => each.helps > 0.5)
    const excess = total(likely.map(each => each.helps - Number(each.effect > 0))) / likely.length
    assert.ok(Math.abs(excess) < 0.03, `${excess}`)
  }
})

test('the noise is measured through stalls and through blocks at different levels', () => {
  const [evidence, draw, chance] = [new Evidence(), gaussian(1), seeded(2)]
  for (const level of seeds(40).map(() => 50 * draw())) {
    const noisy = () => level + 2 * draw() - (chance() < 0.1 ? 80 : 0)
    evidence.add([[], [0], [0], [], [0], [], [], [0]].map(set => ({ set, score: noisy() + set.length, seconds: 1 })))
  }
  assert.ok(Math.abs(evidence.model.noise - 2) < 0.25, `${evidence.model.noise}`)
  assert.ok(Math.abs(evidence.open.get(0).belief.mean - 1) < 0.5)
})

test('changes from long ago are settled, so the fit stays the same size', () => {
  const [evidence, draw] = [new Evidence(), gaussian(1)]
  for (let id = 0; id < 100; id++) {
    evidence.nextRound()
    evidence.add([[], [id], []].map(set => ({ set, score: 100 + draw(), seconds: 1 })))
    assert.ok(evidence.open.size <= 8)
  }
})

test('the unit of the score changes no decision', async () => {
  const conditions = { proposalTime: 10, sigma: 1, noise: 'stalls' }
  const kept = async scale => (await policy(createWorld(conditions, { ...DEFAULT_ODDS, scale }, 3).world)).kept
  const usual = await kept(1)
  assert.ok(usual.length > 0)
  for (const scale of [1e-9, 1e9]) assert.deepEqual(await kept(scale), usual)
})

test(
  'in simulation the search gains more than one change at a time does, keeps less junk and reports truly',
  LONG,
  async () => {
    const own = await score(policy, 10, DEFAULT_ODDS, seeds(8))
    for (const peer of Object.values(ONE_AT_A_TIME)) {
      const other = await score(peer, 10, DEFAULT_ODDS, seeds(8))
      assert.ok(own.gain > 2 * other.gain && own.junk < other.junk / 3, JSON.stringify({ own, other }))
    }
    assert.ok(own.covered >= 0.9 && Math.abs(own.overclaim) < 0.05 && own.width < 4, JSON.stringify(own))
  },
)

for (const [name, kind] of Object.entries(HARD_WORLDS)) {
  test(`in the "${name}" world, false gains are rare and a gain of 30% is rarely lost`, async () => {
    const { falseGains, lostGains } = await scoreHardWorld(policy, kind, 300, seeds(30))
    assert.ok(falseGains <= 2 / 30 && lostGains <= 2 / 30, `${falseGains} ${lostGains}`)
  })
}

import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  concludeConfirmation,
  pairsToRun,
  planConfirmation,
} from '../../_router-shared/src/ultra/search/confirmation.ts'
import { seeded } from '../../scripts/random.ts'
import { drive, gaussian, runPairs, seeds, share, timing } from './drive.ts'

const fixed = pairs => ({ pairs, pairsIfConstant: pairs, mostPairs: pairs, deterministic: false })
const confirm = (score, plan) => concludeConfirmation(plan, runPairs(plan, [1], score))

/** Plans for a check of one second after an hour, and for a trivial check in a run of two seconds. */
const cheap = expected => planConfirmation({ pairSeconds: 2, secondsSpent: 3600, secondsLeft: 3600, expected })
const brief = expected => planConfirmation({ pairSeconds: 0.1, secondsSpent: 2, secondsLeft: 3600, expected })
const expecting = (gain, noise) => ({ gain, noise, deterministic: noise === 0 })

const NOISES = {
  normal: draw => () => draw(),
  'long stalls': (draw, chance) => () => draw() - (chance() < 0.1 ? 100 * chance() : 0),
  'short stalls': (draw, chance) => () => draw() - (chance() < 0.1 ? 12 * chance() : 0),
  'a steady trend': draw => {
    let level = 0
    return () => draw() + level++
  },
  'a coarse timer': draw => () => Math.round(0.3 * draw() + 0.5),
}

for (const [name, make] of Object.entries(NOISES)) {
  test(`under ${name}, a change that does nothing is called a gain in about 2.5% of runs at most`, async () => {
    for (const plan of [fixed(4), fixed(6), fixed(20), brief(expecting(3, 1)), brief(expecting(1, 0))]) {
      const claims = await share(1000, seed => confirm(make(gaussian(seed), seeded(-seed)), plan).kind === 'gain')
      assert.ok(claims <= 0.038, `${JSON.stringify(plan)}: ${claims}`)
    }
  })
}

test('the interval is the paired t interval', () => {
  const scores = [
    [10, 11, 12, 13],
    [11, 13, 15, 19],
  ]
  const { gain, interval, baseline, result, samples } = confirm(set => scores[set.length].shift(), fixed(4))
  assert.deepEqual([gain, baseline, result, samples], [3, 11.5, 14.5, 4])
  assert.deepEqual(
    interval.map(end => end.toFixed(3)),
    ['-0.437', '6.437'],
  )
})

test('a slow path on 10% or 15% of runs that cancels the gain is rarely called a gain', async () => {
  for (const [gain, slow] of [
    [3, 0.15],
    [30, 0.15],
    [30, 0.1],
  ]) {
    const claims = await share(1000, seed => {
      const [draw, chance] = [gaussian(seed), seeded(-seed)]
      const score = set => draw() - 100 + set.length * (gain - (chance() < slow ? gain / slow : 0))
      return confirm(score, cheap(expecting(gain, 1))).kind === 'gain'
    })
    assert.ok(claims <= 0.03, `gain ${gain}: ${claims}`)
  }
})

test('a slow path on every fifth run is found, even in a brief run whose check had never varied', () => {
  for (const phase of [0, 1, 2, 3, 4]) {
    const score = (set, pair) => (set.length === 0 ? -400 : pair % 5 === phase ? -4000 : -340)
    const { kind, gain, medianGain, leftOut } = confirm(score, brief(expecting(60, 0)))
    assert.deepEqual([kind, gain < 0, medianGain, leftOut], ['no-gain', true, 60, []])
  }
})

test('one stall on either tree is left out and reported, after more pairs have shown that it does not recur', () => {
  for (const stalled of [0, 1]) {
    const draw = gaussian(1)
    const score = (set, pair) => draw() - 400 + 200 * set.length - (set.length === stalled && pair === 2 ? 9000 : 0)
    const { kind, gain, samples, leftOut, slowPathBound } = confirm(score, brief(expecting(200, 1)))
    assert.deepEqual([kind, Math.round(gain), samples, leftOut.length], ['gain', 200, 79, 1])
    assert.ok(leftOut[0][stalled ? 'result' : 'baseline'] < -9000)
    assert.equal(slowPathBound.toFixed(3), stalled ? '0.058' : '0.037')
  }
})

test('heavy tails get more pairs, and a gain too small to show through them is not claimed', async () => {
  const stalling = (seed, gain) => {
    const [draw, chance] = [gaussian(seed), seeded(-seed)]
    const score = set => draw() - 100 + gain * set.length - (chance() < 0.1 ? 300 * chance() : 0)
    return confirm(score, cheap(expecting(gain, 1)))
  }
  assert.ok((await share(200, seed => stalling(seed, 30).kind === 'gain')) >= 0.96)
  const honest = await share(200, seed => {
    const { kind, interval, medianGain, samples } = stalling(seed, 1)
    return kind === 'no-gain' && interval[1] > 1 && medianGain > 0 && samples >= 199
  })
  assert.ok(honest >= 0.9, `${honest}`)
})

test('the number of pairs does not depend on the gain that they show', () => {
  const counts = seeds(50).map(seed => {
    const [count, ...others] = [0, -50, 0.5, 50].map(gain => {
      const [draw, chance] = [gaussian(seed), seeded(-seed)]
      const score = set => draw() + gain * set.length - (chance() < 0.05 ? 30 : 0)
      return runPairs(brief(expecting(10, 1)), [1], score).length
    })
    assert.deepEqual(others, [count, count, count])
    return count
  })
  assert.ok(new Set(counts).size > 5)
})

test('replays of one result get no interval, and the fewer the more they cost', () => {
  const costly = planConfirmation({ pairSeconds: 600, secondsSpent: 3600, secondsLeft: 1e5 })
  const found = [costly, brief(), cheap()].map(plan => confirm(set => 5 + set.length, plan))
  assert.deepEqual(
    found.map(({ kind, gain, samples }) => [kind, gain, samples]),
    [3, 6, 40].map(samples => ['gain', 1, samples]),
  )
  assert.ok(found.every(each => !('interval' in each || 'shareInterval' in each)))
  assert.equal(found[0].slowPathBound.toFixed(3), (1 - 0.05 ** (1 / 3)).toFixed(3))
  assert.equal(confirm(set => (set.length ? 0.1 + 0.2 : 0.3), costly).kind, 'no-gain')
})

test('a plan is plain JSON and fits in the time left', () => {
  for (const secondsLeft of [-5, 0, 7, 1e4, Infinity]) {
    for (const expected of [undefined, expecting(0, 1), expecting(-1, 0), expecting(1e-9, 1)]) {
      const plan = planConfirmation({ pairSeconds: 2, secondsSpent: 100, secondsLeft, expected })
      assert.deepEqual(JSON.parse(JSON.stringify(plan)), plan)
      assert.ok(2 * runPairs(plan, [1], gaussian(1)).length <= Math.max(0, secondsLeft))
    }
  }
})

test('a result that fails more than the baseline has no gain, but one failure in many pairs is forgiven', () => {
  const failing = (fails, plan = brief(expecting(1, 0))) =>
    confirm((set, pair) => (fails(set.length, pair) ? null : set.length), plan)
  const once = (tree, pair) => tree === 1 && pair === 2
  assert.deepEqual([failing(once).kind, failing(once).failures], ['gain', { baseline: 0, result: 1 }])
  assert.equal(failing(once, fixed(6)).kind, 'result-fails')
  assert.equal(failing((tree, pair) => tree === 1 && pair % 5 === 0).kind, 'result-fails')
  assert.equal(failing((tree, pair) => pair % 5 === tree).kind, 'gain')
  assert.deepEqual(
    failing(tree => tree === 1),
    { kind: 'result-fails', pairs: 6, failures: { baseline: 0, result: 6 } },
  )
  assert.equal(failing(tree => tree === 0).kind, 'too-few-pairs')
})

test('two tied pairs prove nothing, unless the check is known to be deterministic', () => {
  const kinds = [false, true].map(deterministic => confirm(set => set.length, { ...fixed(2), deterministic }).kind)
  assert.deepEqual(kinds, ['too-few-pairs', 'gain'])
  assert.equal(pairsToRun(fixed(0), []), 0)
  assert.equal(concludeConfirmation(fixed(0), []).kind, 'too-few-pairs')
})

test('whole runs of changes that do nothing rarely report a gain, with a fine timer or a coarse one', async () => {
  const timers = [
    seed => timing({}, 0.05, seed),
    seed =>
      (
        draw => () =>
          -Math.round(12.3 + 0.25 * draw())
      )(gaussian(seed)),
  ]
  for (const timer of timers) {
    const claims = await share(100, async seed => {
      const { confirmed } = await drive({ rounds: 3, proposalSeconds: 5, score: timer(seed) })
      return confirmed?.kind === 'gain'
    })
    assert.ok(claims <= 0.02, `${claims}`)
  }
})

test('with time to spare, a gain no larger than the noise is confirmed once it is kept', async () => {
  const lost = await share(30, async seed => {
    const { kept, confirmed } = await drive({ rounds: 2, score: timing({ 1: 0.95 }, 0.05, seed) })
    return kept.includes(1) && confirmed.kind !== 'gain'
  })
  assert.ok(lost <= 0.1, `${lost}`)
})

test('a second set is confirmed from samples of its own', async () => {
  const { confirmed, confirm } = await drive({ score: timing({ 0: 0.9, 1: 0.8 }, 0.001, 1) })
  const second = confirm([0])
  assert.deepEqual([confirmed.gain, second.gain, second.baseline].map(Math.round), [28, 10, -100])
})

test('the interval of the relative gain holds the truth, and stays under 100% when slow moments hit both trees', async () => {
  const timed = (seed: number) => {
    const draw = gaussian(seed)
    let [runs, slowness] = [0, 1]
    return confirm(set => {
      if (runs++ % 2 === 0) slowness = Math.exp(0.3 * draw())
      return -(set.length > 0 ? 2 : 100) * slowness * (1 + 0.05 * draw())
    }, fixed(6))
  }
  assert.ok(
    (await share(1000, seed => timed(seed).shareInterval[0] < 0.98 && timed(seed).shareInterval[1] > 0.98)) > 0.92,
  )
  assert.equal(await share(1000, seed => timed(seed).shareInterval[1] < 1), 1)
})

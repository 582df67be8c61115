import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Trial } from '../../_router-shared/src/ultra/search/confirmation.ts'
import { seeded } from '../../scripts/random.ts'
import { drive, gaussian, share, timing } from './drive.ts'

function confirm(score, { pairs = 6, exact = false, spread = 1, pairsInTime = () => Infinity } = {}) {
  const trial = new Trial([1], { pairs, exact, spreadAt: () => spread })
  for (let [block] = trial.nextBlocks(1, pairsInTime()); block; [block] = trial.nextBlocks(1, pairsInTime())) {
    trial.add(block.map(set => ({ set, score: score(set), seconds: 1 })))
  }
  return trial.result()
}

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
    for (const plan of [{ pairs: 4 }, { pairs: 6 }, { pairs: 20 }, { exact: true, spread: Infinity }]) {
      const claims = await share(3000, seed => confirm(make(gaussian(seed), seeded(-seed)), plan).interval[0] > 0)
      assert.ok(claims <= 0.033, `${JSON.stringify(plan)}: ${claims}`)
    }
  })
}

test('the interval is the paired t interval', () => {
  const scores = [
    [10, 11, 12, 13],
    [11, 13, 15, 19],
  ]
  const { gain, interval, baseline, result, samples } = confirm(set => scores[set.length].shift(), { pairs: 4 })
  assert.deepEqual([gain, baseline, result, samples], [3, 11.5, 14.5, 4])
  assert.deepEqual(
    interval.map(end => end.toFixed(3)),
    ['-0.437', '6.437'],
  )
})

test('stalls that strike only the result count against its gain', () => {
  const draw = gaussian(1)
  let runs = 0
  const score = set => draw() + (set.length === 0 ? 0 : ++runs % 4 === 0 ? -45 : 5)
  assert.ok(confirm(score, { pairs: 20 }).gain < 0)
})

test('a result that crashes in confirmation has no gain', () => {
  let runs = 0
  assert.equal(
    confirm(set => (set.length > 0 && ++runs === 3 ? null : set.length)),
    undefined,
  )
})

test('two tied pairs prove nothing, unless the check is known to be deterministic', () => {
  const twoPairs = exact => {
    const time = [2]
    return confirm(set => set.length, { exact, pairsInTime: () => time.pop() ?? 0 })
  }
  assert.equal(twoPairs(false), undefined)
  assert.deepEqual(twoPairs(true).interval, [1, 1])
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
      return confirmed?.interval[0] > 0
    })
    assert.ok(claims <= 0.02, `${claims}`)
  }
})

test('with time to spare, a gain no larger than the noise is confirmed once it is kept', async () => {
  const lost = await share(30, async seed => {
    const { kept, confirmed } = await drive({ rounds: 2, score: timing({ 1: 0.95 }, 0.05, seed) })
    return kept.includes(1) && !(confirmed.interval[0] > 0)
  })
  assert.ok(lost <= 0.1, `${lost}`)
})

test('a second set is confirmed from samples of its own', async () => {
  const { confirmed, confirm } = await drive({ score: timing({ 0: 0.9, 1: 0.8 }, 0.001, 1) })
  const second = await confirm([0])
  assert.deepEqual([confirmed.gain, second.gain, second.baseline].map(Math.round), [28, 10, -100])
})

test('the interval of the relative gain holds the truth, and stays under 100% when slow moments hit both trees', async () => {
  const timed = (seed: number) => {
    const draw = gaussian(seed)
    let [runs, slowness] = [0, 1]
    return confirm(
      set => {
        if (runs++ % 2 === 0) slowness = Math.exp(0.3 * draw())
        return -(set.length > 0 ? 2 : 100) * slowness * (1 + 0.05 * draw())
      },
      { spread: Infinity },
    )
  }
  assert.ok(
    (await share(1000, seed => timed(seed).shareInterval[0] < 0.98 && timed(seed).shareInterval[1] > 0.98)) > 0.92,
  )
  assert.equal(await share(1000, seed => timed(seed).shareInterval[1] < 1), 1)
})

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Search } from '../../_router-shared/src/ultra/search/search.ts'
import { seeded } from '../../scripts/random.ts'
import { CLUSTER, drive, gaussian, seeds, share, timing, total } from './drive.ts'

const holds = (set, ...ids) => ids.every(id => set.includes(id))
const exact = factors => timing(factors, 0, 0)

test('a deterministic check is run once for each change, and its estimates are exact', async () => {
  const { samples, kept, search } = await drive({ rounds: 4, score: exact({ 9: 0.8, 10: 1.5 }) })
  assert.deepEqual(kept, [9])
  assert.deepEqual(samples.slice(1, 5), [5, 5, 5, 0])
  assert.ok(Math.abs(search.estimate(9).effect - 20) < 1e-6 && Math.abs(search.estimate(10).effect + 50) < 1e-6)
  assert.deepEqual(search.estimate(0), { id: 0, effect: 0, interval: [0, 0], helps: 0 })
})

test('clear effects take few samples, however many hours are left', async () => {
  for (const seed of seeds(10)) {
    const score = timing({ 1: 1 / 3, 2: 3, 5: 1 / 3 }, 0.05, seed)
    const { kept, samples, confirmed } = await drive({ rounds: 2, score, proposalSeconds: 1, checkSeconds: 0.3 })
    assert.ok(holds(kept, 1, 5) && !kept.includes(2) && confirmed.interval[0] > 70)
    assert.ok(total(samples) <= 60, `${samples}`)
  }
})

test('cheaper checks buy more samples of a doubtful change', async () => {
  const taken = async proposalSeconds => {
    const runs = await Promise.all(
      seeds(5).map(seed => drive({ rounds: 2, proposalSeconds, score: timing({}, 0.05, seed) })),
    )
    return total(runs.flatMap(run => run.samples.slice(0, 2)))
  }
  assert.ok((await taken(300)) > 2 * (await taken(2)))
})

test('small gains are still found after a hundredfold one, though the noise stays the same in seconds', async () => {
  const found = await share(20, async seed => {
    const draw = gaussian(seed)
    const saves = { 0: 990, 2: 1, 5: 0.6 }
    const score = set => total(set.map(id => saves[id] ?? 0)) - 1000 + 0.3 * draw()
    return holds((await drive({ rounds: 3, score })).kept, 0, 2, 5)
  })
  assert.ok(found >= 0.9, `${found}`)
})

test('a large saving is credited on top of another, though it is a far larger share of what is left', async () => {
  const search = new Search({ slots: 1, remote: false }, async () => true)
  const learn = (sets, times) =>
    search.learn({ kind: 'measured', samples: sets.map((set, at) => ({ set, score: -times[at], seconds: 1 })) })
  learn([[]], [198])
  search.learn({ kind: 'proposed', base: [], ids: [1, 2], seconds: 60 })
  learn([[], [2], [], [1], []], [197.2, 130.7, 197.5, 94.2, 198.3])
  learn([[], [1], [1, 2]], [195.2, 97.9, 20.9])
  const [first, second] = [search.estimate(1), search.estimate(2)]
  assert.ok(first.effect > 95 && first.effect < 106, `${first.effect}`)
  assert.ok(second.interval[0] > 65 && second.interval[1] < 80, `${second.interval}`)
  assert.deepEqual(search.choice(), [1, 2])
})

test('large savings are all credited and kept, whether they and the noise add or multiply', async () => {
  const shares = [0.4, 0.3, 0.2]
  const effects = [
    set => 100 * (1 - total(set.map(id => shares[id] ?? 0))),
    set => set.reduce((time, id) => time * (1 - (shares[id] ?? 0)), 100),
  ]
  for (const timeOf of effects) {
    for (const noisy of [(time, draw) => time + 0.3 * draw, (time, draw) => time * (1 + 0.005 * draw)]) {
      for (const seed of seeds(60)) {
        const draw = gaussian(seed)
        const afterRound = search => {
          assert.ok(holds(search.kept, 0, 1, 2), `seed ${seed}`)
          assert.ok(
            [0, 1, 2].every(id => search.estimate(id).interval[0] > 5),
            `seed ${seed}`,
          )
        }
        await drive({ score: set => -noisy(timeOf(set), draw()), afterRound })
      }
    }
  }
})

test('of three changes that fix the same hot spot, one is kept', async () => {
  const right = await share(20, async seed => {
    const draw = gaussian(seed)
    const score = set => -(100 - (set.some(id => id < 3) ? 20 : 0) - (set.includes(3) ? 8 : 0)) * (1 + 0.01 * draw())
    const { kept } = await drive({ rounds: 2, score })
    return kept.includes(3) && kept.filter(id => id < 3).length === 1
  })
  assert.ok(right >= 0.8, `${right}`)
})

test('two winners that are slow together are not kept together', async () => {
  for (const [gain, noise] of [
    [10, 0],
    [10, 1],
    [2, 1],
  ]) {
    for (const seed of seeds(10)) {
      const draw = gaussian(seed)
      const score = set => -100 + (holds(set, 0, 1) ? -20 : set.some(id => id < 2) ? gain : 0) + noise * draw()
      const winners = (await drive({ score })).kept.filter(id => id < 2).length
      assert.ok(gain > 2 ? winners === 1 : winners < 2, `gain ${gain}, noise ${noise}, seed ${seed}`)
    }
  }
})

test('of two winners that conflict, the better is kept, even if it comes a round later', async () => {
  const mergeable = set => !holds(set, 0, 1) && !holds(set, 1, 4)
  const chosen = []
  const afterRound = search => chosen.push(search.kept)
  await drive({ rounds: 2, score: exact({ 0: 0.95, 1: 0.9, 4: 0.8 }), mergeable, afterRound })
  assert.deepEqual(chosen, [[1], [0, 4]])
})

test('with one seed for each block, no set runs twice in a block, and luck with a seed is seen as noise', async () => {
  const right = await share(20, async seed => {
    const luck = (...keys) => gaussian(keys.reduce((hash, key) => Math.floor(seeded(hash + key)() * 2 ** 31), seed))()
    const score = (set, block) => -100 + 10 * luck(block) + luck(block, 1, ...set) + (set.includes(2) ? 4 : 0)
    const { kept, facts, confirmed } = await drive({ rounds: 2, seeded: true, score })
    for (const { samples = [] } of facts) assert.equal(new Set(samples.map(each => `${each.set}`)).size, samples.length)
    return kept.includes(2) && kept.length <= 2 && confirmed.kind === 'gain'
  })
  assert.ok(right >= 0.8, `${right}`)
})

test('a count that reaches zero is followed there', async () => {
  const score = set => set.filter(id => [1, 2, 9].includes(id)).length - 3
  const { kept, confirmed } = await drive({ rounds: 3, score })
  assert.deepEqual([kept, confirmed.gain], [[1, 2, 9], 3])
})

test('long stalls neither hide a good change from the search nor pass for one', async () => {
  const right = await share(30, async seed => {
    const [time, chance] = [timing({ 1: 0.95, 6: 0.95 }, 0.01, seed), seeded(seed + 1)]
    const score = set => time(set) * (chance() < 0.05 ? 1 + 2 * chance() : 1)
    const { kept, confirmed } = await drive({ rounds: 3, score })
    return holds(kept, 1, 6) && kept.length <= 3 && confirmed.medianGain > 8
  })
  assert.ok(right >= 0.85, `${right}`)
})

test('a change with no score is never kept, and does not take its siblings down', async () => {
  const time = timing({ 0: 0.9, 1: 0.5, 2: 0.8, 3: 0.85 }, 0.01, 1)
  const { kept, search } = await drive({ score: set => (holds(set, 1) || holds(set, 0, 2) ? null : time(set)) })
  assert.deepEqual(kept, [2, 3])
  assert.equal(search.estimate(1), undefined)
})

test('a check that never scores ends the round soon, with nothing kept', async () => {
  const { kept, samples, confirmed } = await drive({ score: () => null })
  assert.deepEqual([kept, confirmed], [[], undefined])
  assert.ok(total(samples) <= 10)
})

test('after a broken guard the best set that passes is kept, and the failed one is not tried again', async () => {
  const guards = set => !holds(set, 0, 1)
  const { kept, guardRuns } = await drive({ rounds: 3, score: exact({ 0: 0.9, 1: 0.8, 2: 0.95 }), guards })
  assert.deepEqual([kept, guardRuns], [[1, 2], 6])
})

test('when every new set breaks a guard, the previous choice soon stands', async () => {
  const score = timing(Object.fromEntries(seeds(12).map((_, id) => [id, 0.96])), 0.02, 1)
  const { kept, guardRuns } = await drive({ perRound: 12, score, guards: set => set.length === 0 })
  assert.deepEqual(kept, [])
  assert.ok(guardRuns <= 14)
})

test('rounds with no changes, after a measured baseline, ask for nothing', async () => {
  const search = new Search({ slots: 1, remote: false }, async () => true)
  search.learn({ kind: 'measured', samples: [5, 6, 5.5].map(score => ({ set: [], score, seconds: 1 })) })
  search.learn({ kind: 'proposed', base: [], ids: [], seconds: 5 })
  assert.deepEqual(await search.nextBlocks({ secondsLeft: 1000, roundsLeft: 3 }), [])
  assert.deepEqual(search.choice(), [])
})

test('fallbacks can be built, come best first and end with no change', async () => {
  const mergeable = set => !set.includes(4) || set.includes(0)
  const { search } = await drive({ rounds: 2, score: exact({ 0: 0.9, 4: 0.8, 5: 0.95 }), mergeable })
  assert.deepEqual(await search.fallbacks(), [[0, 4], [0, 5], [0], []])
})

test('on a cluster of unequal nodes four slots find the same gains in well under half the time', async () => {
  const waits = []
  for (const machines of [{ slots: 1, remote: true }, CLUSTER]) {
    let wait = 0
    const found = await share(10, async seed => {
      const time = timing({ 1: 0.8, 2: 1.1, 5: 0.93 }, 0.02, seed)
      const run = await drive({ rounds: 2, machines, score: (set, block) => time(set) * (1 + ((block * 7) % 5) / 4) })
      wait += run.waits[0] + run.waits[1]
      return holds(run.kept, 1, 5) && !run.kept.includes(2)
    })
    assert.equal(found, 1)
    waits.push(wait)
  }
  assert.ok(waits[1] < 0.4 * waits[0], `${waits}`)
})

test('whatever the problem, time is kept, choices were measured, and a replay asks the same questions', async () => {
  for (const seed of seeds(40)) {
    const random = seeded(seed)
    const pick = (...options) => options[Math.floor(random() * options.length)]
    const machines = pick({ slots: 1, remote: false }, { slots: 3, remote: true }, CLUSTER)
    const factors = seeds(24).map(() => pick(1, 1, 1, 0.97, 0.9, 1.1, 0.2, 30))
    const time = timing(factors, pick(0, 0.001, 0.05, 0.5), seed)
    const [shift, crashes] = [pick(0, 0, 100, 500), pick(0, 0.05)]
    const mergeable = set => new Set(set.map(id => id % 7)).size === set.length
    const run = await drive({
      machines,
      mergeable,
      rounds: 6,
      seconds: pick(12, 100, 1e4),
      proposalSeconds: pick(0, 10),
      score: set => (random() < crashes ? null : time(set) + shift),
      guards: set => total(set) < 40,
    })
    assert.ok(run.secondsLeft >= 0, `seed ${seed}`)
    const scored = new Set([''])
    const replay = new Search(machines, async set => mergeable(set))
    for (const [at, fact] of run.facts.entries()) {
      for (const { set, score } of fact.samples ?? []) if (score !== null) scored.add(`${set}`)
      if (fact.kind === 'chosen') assert.ok(scored.has(`${fact.set}`), `seed ${seed}`)
      replay.learn(fact)
      // Skipping questions shows that asking them leaves no trace.
      const asked = random() < 0.5 && run.asked.find(({ after }) => after === at + 1)
      if (asked) assert.deepEqual(await replay.nextBlocks(asked.budget), asked.blocks, `seed ${seed}`)
    }
    const left = { secondsLeft: 1000 }
    assert.deepEqual(replay.confirmationPlan(run.kept, left), run.search.confirmationPlan(run.kept, left))
    for (const { effect, interval, helps } of factors.flatMap((_, id) => replay.estimate(id) ?? [])) {
      assert.ok(interval[0] <= effect && effect <= interval[1] && helps >= 0 && helps <= 1, `seed ${seed}`)
    }
  }
})

test('late rounds take no more samples or merges than early ones', async () => {
  const cost = async rounds => {
    const factors = seeds(4 * rounds).map((_, id) => (id % 9 === 0 ? 0.98 : id % 3 === 0 ? 1.02 : 1))
    const run = await drive({ rounds, proposalSeconds: 10, seconds: 1e6, score: timing(factors, 0.01, 1) })
    return { samples: total(run.samples.slice(0, rounds)) / rounds, merges: run.merges / rounds }
  }
  const [short, long] = [await cost(20), await cost(200)]
  assert.ok(long.samples < 1.3 * short.samples && long.merges < 1.3 * short.merges && long.merges < 60)
})

test('of two fixes of one fault, only one is kept, even where the baseline swings with the seed', () => {
  const search = new Search({ slots: 1, remote: false }, async () => true, { seeded: true })
  const learn = (...runs) =>
    search.learn({ kind: 'measured', samples: runs.map(([set, loss]) => ({ set, score: -loss, seconds: 0.3 })) })
  learn([[], 9.7481])
  search.learn({ kind: 'proposed', base: [], ids: [1, 2], seconds: 60 })
  learn([[2], 0.0922], [[], 2.6728], [[1], 0.0921])
  learn([[], 9.2692], [[1, 2], 0.081], [[1], 0.081], [[2], 0.0812])
  learn([[2], 0.0903], [[1], 0.0903], [[1, 2], 0.0902], [[], 7.3898])
  assert.equal(search.choice({ secondsLeft: 20_000, roundsLeft: 0 }).length, 1)
})

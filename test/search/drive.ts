// Runs the search as the engine does, on a made-up problem.
import assert from 'node:assert/strict'
import {
  baselineRunsFirst,
  concludeConfirmation,
  pairsToRun,
} from '../../_router-shared/src/ultra/search/confirmation.ts'
import { Search } from '../../_router-shared/src/ultra/search/search.ts'
import { seeded } from '../../scripts/random.ts'

export function gaussian(seed) {
  const random = seeded(seed)
  return () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random())
}

export const total = values => values.reduce((sum, value) => sum + value, 0)

export const seeds = count => Array.from({ length: count }, (_, index) => 1000 + index)

/** A run time of 100 that each change multiplies by its factor, with noise in proportion, as a score. */
export function timing(factors, noise, seed) {
  const draw = gaussian(seed)
  return set => -100 * set.reduce((time, id) => time * (factors[id] ?? 1), 1) * Math.exp(noise * draw())
}

/** Runs the pairs that the plan asks for. `score` gets the set and the pair's number. */
export function runPairs(plan, set, score) {
  const pairs = []
  for (let left = pairsToRun(plan, pairs); left > 0; left = left - 1 || pairsToRun(plan, pairs)) {
    const order = baselineRunsFirst(pairs.length) ? ['baseline', 'result'] : ['result', 'baseline']
    pairs.push(Object.fromEntries(order.map(tree => [tree, score(tree === 'result' ? set : [], pairs.length)])))
  }
  return pairs
}

export const CLUSTER = { slots: 4, remote: true }

/** `score` gets the set and the block's number. Changes are numbered from 0, `perRound` in each round. */
export async function drive({
  score,
  rounds = 1,
  perRound = 4,
  machines = { slots: 1, remote: false },
  seeded = false,
  mergeable = _set => true,
  guards = _set => true,
  proposalSeconds = 60,
  checkSeconds = 1,
  seconds = 8 * 3600,
  afterRound = _search => {},
}) {
  const run = { facts: [], asked: [], samples: [], waits: [], guardRuns: 0, merges: 0, secondsLeft: seconds }
  const search = new Search(
    machines,
    async set => {
      run.merges++
      return mergeable(set)
    },
    { seeded },
  )
  let round = 0
  const budget = () => ({ secondsLeft: run.secondsLeft, roundsLeft: rounds - round })

  function learn(fact) {
    run.facts.push(JSON.parse(JSON.stringify(fact)))
    search.learn(fact)
  }

  async function measure() {
    let [samples, wait] = [0, 0]
    for (;;) {
      const blocks = await search.nextBlocks(budget())
      run.asked.push({ after: run.facts.length, budget: budget(), blocks })
      if (blocks.length === 0) break
      assert.ok(blocks.length <= machines.slots && samples < 1000 && blocks.flat().every(set => mergeable(set)))
      for (const block of blocks) {
        const taken = block.map(set => ({ set, score: score(set, run.facts.length), seconds: checkSeconds }))
        learn({ kind: 'measured', samples: taken })
      }
      const longest = checkSeconds * Math.max(...blocks.map(block => block.length))
      samples += blocks.flat().length
      wait += longest
      run.secondsLeft -= longest
    }
    run.samples.push(samples)
    run.waits.push(wait)
  }

  function keep() {
    let set = search.choice(budget())
    for (run.guardRuns++; !guards(set); run.guardRuns++) {
      learn({ kind: 'failed', set })
      set = search.choice(budget())
    }
    learn({ kind: 'chosen', set })
  }

  function confirm(set) {
    if (set.length === 0) return undefined
    const plan = search.confirmationPlan(set, budget())
    const pairs = runPairs(plan, set, (tree, pair) => score(tree, run.facts.length + pair))
    run.secondsLeft -= (2 * checkSeconds * pairs.length) / machines.slots
    return concludeConfirmation(plan, pairs)
  }

  learn({ kind: 'measured', samples: [{ set: [], score: score([], 0), seconds: checkSeconds }] })
  while (search.affordsRound(budget())) {
    const ids = Array.from({ length: perRound }, (_, index) => round * perRound + index)
    round++
    run.secondsLeft -= proposalSeconds
    learn({ kind: 'proposed', base: search.kept, ids, seconds: proposalSeconds })
    await measure()
    keep()
    afterRound(search)
  }
  learn({ kind: 'pruning' })
  await measure()
  keep()
  const confirmed = confirm(search.kept)
  return { ...run, rounds: round, search, kept: search.kept, confirmed, confirm }
}

/** The share of seeds for which the claim holds. */
export async function share(count, holds) {
  let held = 0
  for (const seed of seeds(count)) held += Number(Boolean(await holds(seed)))
  return held / count
}

// Drives the search through a simulated world as the engine drives it through a run, with no stop on a plateau.
import {
  baselineRunsFirst,
  concludeConfirmation,
  pairsToRun,
  type RunPair,
} from '../_router-shared/src/ultra/search/confirmation.ts'
import { Search } from '../_router-shared/src/ultra/search/search.ts'
import type { Outcome, World } from './search/worlds.ts'

const RESEARCHERS = 4
const NOTHING: Outcome = { kept: [], gain: 0, interval: [0, 0] }

export default async function policy(world: World): Promise<Outcome> {
  const search = new Search({ slots: 1, remote: false }, async set => world.mergeable(set), { seeded: world.seeded })
  const budget = () => ({ secondsLeft: world.timeLeft, roundsLeft: world.roundsLeft })
  let lastSeed = 0

  function timed<Result>(work: () => Result): [result: Result, seconds: number] {
    const before = world.timeLeft
    return [work(), before - world.timeLeft]
  }

  const scoreWithRetry = (set: number[], seed: number) => world.measure(set, seed) ?? world.measure(set, seed)

  async function measure(): Promise<void> {
    for (let [block] = await search.nextBlocks(budget()); block; [block] = await search.nextBlocks(budget())) {
      const seed = ++lastSeed
      const samples = block.map(set => {
        const [score, seconds] = timed(() => scoreWithRetry(set, seed))
        return { set, score, seconds }
      })
      search.learn({ kind: 'measured', samples })
    }
  }

  while (search.affordsRound(budget())) {
    const [ids, seconds] = timed(() => world.propose(RESEARCHERS, search.kept))
    search.learn({ kind: 'proposed', base: search.kept, ids, seconds })
    await measure()
    search.learn({ kind: 'chosen', set: search.choice(budget()) })
  }
  search.learn({ kind: 'pruning' })
  await measure()
  search.learn({ kind: 'chosen', set: search.choice(budget()) })

  const { kept } = search
  if (kept.length === 0) return NOTHING
  const plan = search.confirmationPlan(kept, budget())
  const pairs: RunPair[] = []
  while (pairsToRun(plan, pairs) > 0 && world.timeLeft >= 2) {
    const seed = ++lastSeed
    const pair: RunPair = { baseline: null, result: null }
    const trees = ['baseline', 'result'] as const
    for (const tree of baselineRunsFirst(pairs.length) ? trees : trees.toReversed()) {
      pair[tree] = scoreWithRetry(tree === 'result' ? kept : [], seed)
    }
    pairs.push(pair)
  }
  const found = concludeConfirmation(plan, pairs)
  return 'gain' in found ? { kept, gain: found.gain, interval: found.interval ?? [found.gain, found.gain] } : NOTHING
}

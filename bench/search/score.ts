// Scores a policy on what it truly gained, over every kind of noise.
import jStat from 'jstat'
import { conditionsFor, createWorld, type Odds, type Policy } from './worlds.ts'

export interface Score {
  /** The geometric mean, over the kinds of noise, of the mean true gain. */
  gain: number
  /** The share of kept changes whose true effect is zero or less. */
  junk: number
  /** How far the reported gain exceeds the true one. */
  overclaim: number
  /** How often the interval holds the truth, and its mean width. */
  covered: number
  width: number
}

export async function score(policy: Policy, proposalTime: number, odds: Odds, seeds: number[]): Promise<Score> {
  const gains: number[] = []
  const runs: { effects: number[]; truth: number; claim: number; low: number; high: number }[] = []
  for (const conditions of conditionsFor(proposalTime)) {
    for (const seed of seeds) {
      const { world, effectOf } = createWorld(conditions, odds, seed)
      const { kept, gain, interval } = await policy(world)
      if (!world.mergeable(kept)) throw new Error('the kept changes conflict')
      const effects = kept.map(effectOf)
      const [low, high] = [interval[0] / odds.scale, interval[1] / odds.scale]
      runs.push({ effects, truth: jStat.sum(effects), claim: gain / odds.scale, low, high })
    }
    gains.push(jStat.mean(runs.slice(-seeds.length).map(run => run.truth)))
  }
  const mean = (of: (run: (typeof runs)[number]) => number) => jStat.mean(runs.map(of))
  return {
    gain: Math.exp(jStat.mean(gains.map(gain => Math.log(Math.max(gain, 1e-9))))),
    junk: jStat.mean(runs.flatMap(run => run.effects.map(effect => Number(effect <= 0)))),
    overclaim: mean(run => run.claim) / mean(run => run.truth) - 1,
    covered: mean(({ low, high, truth }) => Number(low - 1e-6 <= truth && truth <= high + 1e-6)),
    width: mean(run => run.high - run.low),
  }
}

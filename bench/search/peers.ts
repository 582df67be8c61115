// The keep rules of other research loops: a change stays if its score beats the record.
import jStat from 'jstat'
import type { Policy } from './worlds.ts'

function keepIfBetter(samples: number, parallel: number): Policy {
  return world => {
    const score = (ids: number[]) =>
      jStat.median(Array.from({ length: samples }, () => world.measure(ids) ?? -Infinity))
    const kept: number[] = []
    const baseline = score([])
    let record = baseline
    while (world.timeLeft >= world.proposalTime + samples * parallel) {
      const best = world
        .propose(parallel, kept)
        .map(id => ({ id, score: score([...kept, id]) }))
        .reduce((best, next) => (next.score > best.score ? next : best))
      if (best.score <= record) continue
      record = best.score
      kept.push(best.id)
    }
    const gain = record - baseline
    return { kept, gain, interval: [gain, gain] }
  }
}

export const ONE_AT_A_TIME = { 'one-sample': keepIfBetter(1, 1), 'median-of-3': keepIfBetter(3, 1) }

/** Four researchers in parallel, as in an ultra run, but with the plain rule. */
export const bestOfFour = keepIfBetter(1, 4)

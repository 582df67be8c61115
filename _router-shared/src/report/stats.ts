// Compares ensemble sizes over past runs.
import jStat from 'jstat'
import { KINDS } from '../ultra/objectives/kind.ts'
import { ratio } from './figures.ts'
import type { RunSummary } from './summary-json.ts'

function median(values: (number | undefined)[]): number | undefined {
  const known = values.filter(value => value !== undefined)
  return known.length > 0 ? jStat.median(known) : undefined
}

/** Only if every run was priced in full, and in one currency. */
function costPer(runs: RunSummary[], count: number): { total: number; currency: string } | undefined {
  const currency = runs[0]?.cost?.currency
  const totals = runs.flatMap(({ cost }) => (cost && !cost.incomplete && cost.currency === currency ? cost.total : []))
  return currency && count > 0 && totals.length === runs.length
    ? { total: jStat.sum(totals) / count, currency }
    : undefined
}

/** One row for each kind and size. Only ended runs count: an unfinished one would look cheap and fruitless. */
export function sizeStats(runs: RunSummary[]) {
  const ended = runs.filter(run => run.status === 'ended')
  return Object.keys(KINDS)
    .flatMap(kind =>
      (['M', 'L'] as const).map(size => ({
        kind,
        size,
        group: ended.filter(run => run.kind === kind && run.size === size),
      })),
    )
    .filter(({ group }) => group.length > 0)
    .map(({ kind, size, group }) => {
      const rounds = group.flatMap(run => run.rounds)
      const succeeded = group.filter(run => run.outcome === 'verified' || run.outcome === 'answered').length
      return {
        kind,
        size,
        runs: group.length,
        succeeded,
        researchersPerRound: ratio(jStat.sum(rounds.map(round => round.researchers)), rounds.length),
        tokensPerSuccess: ratio(jStat.sum(group.map(run => run.tokens.total)), succeeded),
        costPerSuccess: costPer(group, succeeded),
        median: {
          // A run that found nothing gained nothing, and counts.
          gainShare: group.some(run => run.metric)
            ? median(group.map(({ gain }) => (gain ? ratio(gain.gain, Math.abs(gain.before)) : 0)))
            : undefined,
          tokens: median(group.map(run => run.tokens.total)),
          seconds: median(group.map(run => run.activeSeconds)),
          acceptance: median(group.map(run => run.ensemble.acceptance)),
          duplicateRate: median(group.map(run => run.ensemble.duplicateRate)),
          speedUp: median(group.map(run => run.ensemble.speedUp)),
        },
      }
    })
}

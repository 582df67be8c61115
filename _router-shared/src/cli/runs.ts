// router-trio runs: a workspace's runs, or how its ensemble sizes compare.
import { compact, digits, duration, money, percent } from '../messages/numbers.ts'
import { aligned } from '../report/aligned.ts'
import { sizeStats } from '../report/stats.ts'
import { type RunSummary, summaryJson } from '../report/summary-json.ts'
import { viewOf } from '../report/view.ts'
import { oneLine } from '../text.ts'
import { isDriven } from '../ultra/ledger/lock.ts'
import { readRun } from '../ultra/ledger/log.ts'
import { listRuns } from '../ultra/ledger/runs.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { defineCommand } from './command.ts'
import { DIR, workspaceOf } from './workspace-options.ts'

const optional = (value: number | undefined, show: (value: number) => string): string =>
  value === undefined ? '–' : show(value)

const withCost = (tokens: string, cost?: { total: number; currency: string; incomplete?: boolean }): string =>
  cost ? `${tokens} (${cost.incomplete ? '≥' : ''}${money(cost.total, cost.currency)})` : tokens

const runsTable = (runs: RunSummary[], results: Map<string, string>): string =>
  aligned([
    ['RUN', 'KIND', 'STATE', 'RESULT', 'TOKENS', 'TIME', 'TASK'],
    ...runs.map(run => [
      run.id,
      `${run.kind} ${run.size}`,
      `${(run.status === 'ended' && run.outcome) || run.status}${run.applied ? ', applied' : ''}`,
      results.get(run.id) ?? '–',
      withCost(compact(run.tokens.total), run.cost),
      duration(run.activeSeconds * 1000),
      oneLine(run.task, 40),
    ]),
  ])

function statsTable(stats: ReturnType<typeof sizeStats>): string {
  const table = aligned([
    ['KIND', 'WIDTH', 'SUCCEEDED', 'TOKENS/SUCCESS', 'GAIN', 'TOKENS', 'TIME', 'ACCEPTED', 'DUPLICATES', 'SPEED-UP'],
    ...stats.map(({ kind, size, runs, succeeded, researchersPerRound, tokensPerSuccess, costPerSuccess, median }) => [
      `${kind} ${size}`,
      optional(researchersPerRound, width => digits(width, 2)),
      `${succeeded} of ${runs}`,
      withCost(optional(tokensPerSuccess, compact), costPerSuccess),
      percent(median.gainShare, 2),
      optional(median.tokens, compact),
      optional(median.seconds, seconds => duration(seconds * 1000)),
      percent(median.acceptance, 2),
      percent(median.duplicateRate, 2),
      optional(median.speedUp, times => `${digits(times, 2)}×`),
    ]),
  ])
  return `${table}

WIDTH is the mean number of researchers in a round. From GAIN on, figures are medians over ended runs.
Larger ensembles get harder tasks, so a difference between sizes is a hint and no proof.`
}

export default defineCommand({
  options: {
    stats: { type: 'boolean', help: 'compare ensemble sizes over the runs that have ended' },
    dir: DIR,
  },
  async run({ options, print }) {
    const root = workspaceOf(options.dir)
    const runs: RunSummary[] = []
    const results = new Map<string, string>()
    const unreadable: { id: string; error: string }[] = []
    for (const id of listRuns(root)) {
      try {
        const state = readRun(runDir(root, id))
        if (!state) throw new Error('its log is empty')
        runs.push(summaryJson(state, await isDriven(runDir(root, id)), root))
        const view = viewOf(state)
        results.set(id, view.kind.shortResult?.(view) ?? '–')
      } catch (error) {
        unreadable.push({ id, error: (error as Error).message })
      }
    }
    const problems = unreadable.map(({ id, error }) => oneLine(`Run ${id} cannot be read: ${error}`))
    if (options.stats) {
      const stats = sizeStats(runs)
      print(
        { stats, unreadable },
        [stats.length > 0 ? statsTable(stats) : `No ended run in ${root}.`, ...problems].join('\n'),
      )
    } else
      print(
        { runs, unreadable },
        [runs.length > 0 ? runsTable(runs, results) : `No run to show in ${root}.`, ...problems].join('\n'),
      )
  },
})

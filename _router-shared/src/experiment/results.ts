// What an experiment's trials add up to. This is also what `--json` prints, so names are only ever added.
import jStat from 'jstat'
import type { Spending } from '../lanes/proxy/allowance.ts'
import { offeredModel } from '../lanes/proxy/models.ts'
import { tokensOf } from '../ultra/ledger/state.ts'
import { type Experiment, type ExperimentStop, trialsLeft } from './experiment.ts'
import { modelsOf } from './prepare.ts'
import { byTask, compareCosts, compareScores, groupedBy } from './statistics.ts'
import { spendingOf, trialFolder } from './trial.ts'

const AT_A_LIMIT = ['maxTokens', 'maxCost', 'minutes', 'cap']

export const isPriced = ({ arms, models: { offer } }: Experiment): boolean =>
  arms.every(arm => modelsOf(arm, offer).every(({ id }) => offeredModel(offer, id)?.price))

export function resultsOf(experiment: Experiment, stop?: ExperimentStop) {
  const { journal, models, repeats } = experiment
  const hasPrices = isPriced(experiment)
  const figuresOf = ({ usage, cost }: Spending) => ({
    tokens: tokensOf(usage),
    cached: usage.cached,
    cost: hasPrices ? cost : undefined,
  })
  const names = experiment.arms.map(({ name }) => name)
  const tasks = new Set(experiment.tasks.map(({ name }) => name))
  const trials = journal.trials
    .filter(({ task, arm, repeat }) => tasks.has(task) && names.includes(arm) && repeat <= repeats)
    .map(({ task, arm, repeat, score, passed, problem, metric, ending, seconds, usage }) => ({
      ...{ task, arm, repeat, score, passed, problem, metric, ending, seconds },
      ...figuresOf(spendingOf(usage, models.offer)),
      folder: trialFolder({ task, arm, repeat }),
    }))
  type Counted = (typeof trials)[number]

  // Only where every arm has had its turn, or an arm would be judged on other tasks than its rival.
  const blocks = groupedBy(trials, ({ task, repeat }) => `${repeat} ${task}`).filter(
    block => block.length === names.length,
  )
  const trialsOf = (arm: string): Counted[] => blocks.flatMap(block => block.filter(trial => trial.arm === arm))
  const withMetric = new Set(experiment.tasks.flatMap(({ name, metric }) => (metric ? name : [])))
  const hasMetric = ({ task }: Counted): boolean => withMetric.has(task)
  const meanOver = (own: Counted[], value: (trial: Counted) => number): number =>
    jStat.mean(byTask(own).map(repeated => jStat.mean(repeated.map(value))))

  const arms = (blocks.length > 0 ? experiment.arms : []).map(({ name, preset }) => {
    const own = trialsOf(name)
    const [measured, checked] = [own.filter(hasMetric), own.filter(trial => !hasMetric(trial))]
    return {
      name,
      preset,
      score: meanOver(own, trial => trial.score),
      solved:
        checked.length > 0 ? { count: checked.filter(trial => trial.passed).length, of: checked.length } : undefined,
      gain: measured.length > 0 ? meanOver(measured, trial => trial.score) : undefined,
      tokens: meanOver(own, trial => trial.tokens),
      cached: meanOver(own, trial => trial.cached),
      cost: hasPrices ? meanOver(own, trial => trial.cost ?? 0) : undefined,
      seconds: meanOver(own, trial => trial.seconds),
      atLimit: own.filter(({ ending }) => AT_A_LIMIT.includes(ending)).length,
    }
  })

  const rivals = arms.flatMap((first, index) => arms.slice(index + 1).map(second => [first.name, second.name] as const))
  const comparisons = rivals.map(([first, second]) => {
    const others = trialsOf(second)
    const pairs = (value: (trial: Counted) => number) =>
      trialsOf(first).map((trial, index) => ({
        task: trial.task,
        first: value(trial),
        second: value(others[index] as Counted),
      }))
    return {
      first,
      second,
      ...compareScores(
        pairs(trial => trial.score),
        rivals.length,
      ),
      cost: compareCosts(
        pairs(trial => trial.cost ?? trial.tokens),
        rivals.length,
      ),
    }
  })

  return {
    folder: experiment.dir,
    complete: trialsLeft(experiment).length === 0,
    stop,
    tasks: byTask(blocks.flat()).length,
    planned: experiment.tasks.length * names.length * repeats,
    compared: blocks.length * names.length,
    currency: hasPrices ? models.offer.currency : undefined,
    caps: experiment.caps,
    spent: figuresOf(spendingOf(journal.usage, models.offer)),
    sealed: experiment.exposed === undefined,
    arms,
    comparisons,
    trials,
  }
}

export type ExperimentResults = ReturnType<typeof resultsOf>

/** None unless every trial was run: a number from some of the tasks could pass for a better one. */
export function metricLines({ complete, arms }: ExperimentResults): string[] {
  return (complete ? arms : []).flatMap(({ name, score, tokens, cost }) =>
    Object.entries({ score, tokens, cost }).flatMap(([key, value]) =>
      value === undefined ? [] : `METRIC ${arms.length > 1 ? `${name}.` : ''}${key}=${Number(value.toPrecision(6))}`,
    ),
  )
}

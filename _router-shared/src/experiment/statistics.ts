// Paired comparisons of arms. Pure.
import jStat from 'jstat'

const LEVEL = 0.95

export type Interval = [low: number, high: number]

/** The two arms' results in one repeat of one task. */
export interface Pair {
  task: string
  first: number
  second: number
}

export interface ScoreDifference {
  /** The second arm's mean score less the first's. Each task counts the same. */
  difference: number
  /** For these very tasks: only the chance of each trial counts. Absent with one pair. */
  onTheseTasks?: Interval
  /** For tasks like them, where a task counts once however often it is repeated. Absent with one task. */
  onSuchTasks?: Interval
  /** How far the data tell the arms apart. */
  holds: 'on-such-tasks' | 'on-these-tasks' | 'no'
}

/** The level is shared among the comparisons (Bonferroni), so that all of their intervals hold together. */
const multiplier = (count: number, comparisons: number): number =>
  jStat.studentt.inv(1 - (1 - LEVEL) / 2 / comparisons, count - 1)

/**
 * For the mean of values from −1 to 1: Student's interval after adding one value at each end, as Bonett and Price
 * (2012) do for paired proportions. A plain one has no width when a few values agree. Unequal weights count as fewer
 * values (Kish).
 */
function boundedInterval(values: number[], weights: number[], comparisons: number): Interval | undefined {
  if (values.length < 2) return undefined
  const total = jStat.sum(weights)
  const count = total ** 2 / jStat.sum(weights.map(weight => weight ** 2))
  const moment = (power: number): number =>
    jStat.sum(values.map((value, index) => (value ** power * (weights[index] as number)) / total))
  const centre = (count * moment(1)) / (count + 2)
  const variance = (count * moment(2) + 2 - (count + 2) * centre ** 2) / (count + 1)
  const margin = multiplier(count, comparisons) * Math.sqrt(variance / (count + 2))
  return [Math.max(-1, centre - margin), Math.min(1, centre + margin)]
}

export function groupedBy<Item>(items: Item[], keyOf: (item: Item) => string): Item[][] {
  const groups = new Map<string, Item[]>()
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item])
  return [...groups.values()]
}

export const byTask = <Item extends { task: string }>(items: Item[]): Item[][] => groupedBy(items, ({ task }) => task)

/** Scores lie between 0 and 1. `pairs` is not empty. */
export function compareScores(pairs: Pair[], comparisons: number): ScoreDifference {
  const tasks = byTask(pairs).map(own => own.map(({ first, second }) => second - first))
  const means = tasks.map(own => jStat.mean(own))
  const weights = tasks.flatMap(own => own.map(() => 1 / own.length))
  const onTheseTasks = boundedInterval(tasks.flat(), weights, comparisons)
  const wider = boundedInterval(means, Array(means.length).fill(1), comparisons)
  // What is in doubt for these tasks is in doubt for others.
  const onSuchTasks: Interval | undefined = wider &&
    onTheseTasks && [Math.min(wider[0], onTheseTasks[0]), Math.max(wider[1], onTheseTasks[1])]
  const leavesOutZero = (interval?: Interval): boolean => interval !== undefined && (interval[0] > 0 || interval[1] < 0)
  const holds = leavesOutZero(onSuchTasks) ? 'on-such-tasks' : leavesOutZero(onTheseTasks) ? 'on-these-tasks' : 'no'
  return { difference: jStat.mean(means), onTheseTasks, onSuchTasks, holds }
}

export interface CostRatio {
  /** The second arm's cost over the first's on a typical task: the geometric mean over tasks. */
  ratio: number
  /** Absent with fewer than three tasks. */
  interval?: Interval
}

/** Undefined if an arm cost nothing on some task. */
export function compareCosts(pairs: Pair[], comparisons: number): CostRatio | undefined {
  const logs = byTask(pairs).map(own =>
    Math.log(jStat.sum(own.map(pair => pair.second)) / jStat.sum(own.map(pair => pair.first))),
  )
  if (!logs.every(Number.isFinite)) return undefined
  const centre = jStat.mean(logs)
  if (logs.length < 3) return { ratio: Math.exp(centre) }
  const margin = (multiplier(logs.length, comparisons) * jStat.stdev(logs, true)) / Math.sqrt(logs.length)
  return { ratio: Math.exp(centre), interval: [Math.exp(centre - margin), Math.exp(centre + margin)] }
}

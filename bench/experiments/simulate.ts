// Experiments on simulated arms, whose true chances are known.
import jStat from 'jstat'
import { compareScores, type Interval } from '../../_router-shared/src/experiment/statistics.ts'
import { seeded } from '../../scripts/random.ts'

export interface Design {
  tasks: number
  repeats: number
  arms: number
  /** What the last arm adds to the chance of solving a task, on average. */
  edge: number
  /** How far an arm's luck with one task may lie from its average. At 0, arms without an edge are identical. */
  spread?: number
}

/** Shares of the tries. */
export function simulate({ tasks, repeats, arms, edge, spread = 0 }: Design, tries: number, seed = 1) {
  const random = seeded(seed)
  const counts = { differs: 0, differsForOthers: 0, coversThese: 0, coversSuch: 0 }
  const holds = (interval: Interval | undefined, truth: number) =>
    !interval || (interval[0] <= truth && truth <= interval[1])
  for (let count = 0; count < tries; count++) {
    const chances = Array.from({ length: tasks }, () => {
      const usual = spread / 2 + random() * (1 - edge - spread)
      return Array.from({ length: arms }, (_, arm) => usual + (arm === arms - 1 ? edge : 0) + spread * (random() - 0.5))
    })
    const trials = chances.flatMap((own, task) =>
      Array.from({ length: repeats }, () => ({
        task: `${task}`,
        scores: own.map(chance => Number(random() < chance)),
      })),
    )
    const rivals = Array.from({ length: arms }, (_, b) => Array.from({ length: b }, (_, a) => [a, b])).flat()
    const found = rivals.map(([a, b]) => {
      const pairs = trials.map(({ task, scores }) => ({ task, first: scores[a], second: scores[b] }))
      const onThese = jStat.mean(chances.map(own => own[b] - own[a]))
      return { ...compareScores(pairs, rivals.length), onThese, onSuch: b === arms - 1 ? edge : 0 }
    })
    counts.differs += Number(found.some(each => each.holds !== 'no'))
    counts.differsForOthers += Number(found.some(each => each.holds === 'on-such-tasks'))
    counts.coversThese += Number(found.every(each => holds(each.onTheseTasks, each.onThese)))
    counts.coversSuch += Number(found.every(each => holds(each.onSuchTasks, each.onSuch)))
  }
  return Object.fromEntries(Object.entries(counts).map(([name, count]) => [name, count / tries])) as typeof counts
}

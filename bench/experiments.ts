// npm run bench:experiments: how often an experiment's intervals and verdicts are wrong, on simulated arms.
import { aligned } from '../_router-shared/src/report/aligned.ts'
import { simulate } from './experiments/simulate.ts'

const sizes = [
  [1, 30],
  [3, 1],
  [3, 10],
  [8, 1],
  [8, 3],
  [20, 1],
  [20, 3],
  [50, 2],
]
const worlds = [
  { arms: 2, edge: 0 },
  { arms: 4, edge: 0 },
  { arms: 2, edge: 0, spread: 0.8 },
  { arms: 2, edge: 0.2 },
  { arms: 2, edge: 0.5 },
]
const rows = worlds.flatMap(world =>
  sizes.map(([tasks, repeats]) => {
    const shares = Object.values(simulate({ ...world, tasks, repeats }, 2000))
    return [
      world.arms,
      world.edge,
      world.spread ?? 0,
      tasks,
      repeats,
      ...shares.map(share => (100 * share).toFixed(1)),
    ].map(String)
  }),
)
console.log(
  aligned([
    ['ARMS', 'EDGE', 'SPREAD', 'TASKS', 'REPEATS', 'DIFFER %', 'FOR OTHERS %', 'COVERS THESE %', 'COVERS SUCH %'],
    ...rows,
  ]),
)

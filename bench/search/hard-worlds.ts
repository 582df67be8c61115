// Short runs on checks that mislead: how often is a gain reported that is not there, and a real one lost?
import { seeded } from '../../scripts/random.ts'
import { normal, type Policy, type World } from './worlds.ts'

interface HardRun {
  /** The mean time of the tree: 100, less what its changes save. */
  time: number
  /** Whether the tree holds the change with a slow path. */
  slowPath: boolean
  chance(): number
  /** Standard normal numbers fixed by the run's seed: one for all trees, and one for this tree alone. */
  luck(): { shared: number; own: number }
}

interface HardWorld {
  /** How many changes save 30 of the 100 when there is something to find. */
  savings: number
  seeded?: boolean
  time(run: HardRun): number | null
}

const jitter = ({ time, chance }: HardRun): number => time * Math.exp(0.03 * normal(chance))

export const HARD_WORLDS = {
  // One run in twenty, of any tree, takes at least 1.5 times as long: a Pareto law with no finite variance.
  'heavy tails': {
    savings: 1,
    time: run => jitter(run) * (run.chance() < 0.05 ? 1 + 0.5 * (1 - run.chance()) ** (-1 / 1.5) : 1),
  },
  // One change saves 30 on every run and adds 200 on 15% of them.
  'slow path': {
    savings: 1,
    time: run => jitter(run) + (run.slowPath ? (run.chance() < 0.15 ? 200 : 0) - 30 : 0),
  },
  flaky: { savings: 1, time: run => (run.chance() < 0.02 ? null : jitter(run)) },
  'seed noise': {
    savings: 1,
    seeded: true,
    time(run) {
      const { shared, own } = run.luck()
      return run.time * Math.exp(0.2 * shared + 0.08 * own)
    },
  },
  // The noise stays the same in seconds while the time falls to a tenth.
  additive: { savings: 3, time: ({ time, chance }) => time + 0.5 * normal(chance) },
} satisfies Record<string, HardWorld>

const ROUNDS = 3
const CHANGES = 4 * ROUNDS
const SAVING = 30

/** Of the changes that save nothing, a quarter add up to 30 to the time. */
function createHardWorld(kind: HardWorld, proposalTime: number, savings: number, seed: number) {
  const [ideas, chance] = [seeded(seed), seeded(seed + 99991)]
  const ids = Array.from({ length: CHANGES }, (_, id) => id)
  const [slowPath, ...others] = ids
    .map(() => ideas())
    .map((key, id) => ({ key, id }))
    .sort((a, b) => a.key - b.key)
    .map(({ id }) => id)
  const good = others.slice(0, savings)
  const saves = ids.map(id => (good.includes(id) ? SAVING : id !== slowPath && ideas() < 0.25 ? -SAVING * ideas() : 0))
  const fixedBy = (keys: number[]) => normal(seeded(keys.reduce((hash, key) => seeded(hash + key)() * 2 ** 32, seed)))
  let proposed = 0
  // Like most real runs, it ends with time to spare.
  let timeLeft = 10 * ROUNDS * (proposalTime + 4)
  const world: World = {
    proposalTime,
    seeded: kind.seeded ?? false,
    get timeLeft() {
      return timeLeft
    },
    get roundsLeft() {
      return (CHANGES - proposed) / 4
    },
    propose(count) {
      timeLeft -= proposalTime
      proposed += count
      return ids.slice(proposed - count, proposed)
    },
    mergeable: () => true,
    measure(set, runSeed = 0) {
      timeLeft--
      const time = kind.time({
        time: set.reduce((time, id) => time - (saves[id] ?? 0), 100),
        slowPath: set.some(id => id === slowPath),
        chance,
        luck: () => ({ shared: fixedBy([runSeed]), own: fixedBy([runSeed, -1, ...set]) }),
      })
      return time === null ? null : -time
    },
  }
  return { world, good }
}

/**
 * `falseGains`: the share of runs that report a gain when no change is better on average.
 * `lostGains`: with savings to find, the share that report no gain or leave one of them out.
 */
export async function scoreHardWorld(policy: Policy, kind: HardWorld, proposalTime: number, seeds: number[]) {
  let [falseGains, lostGains] = [0, 0]
  for (const seed of seeds) {
    const { interval } = await policy(createHardWorld(kind, proposalTime, 0, seed).world)
    if (interval[0] > 0) falseGains++
    const { world, good } = createHardWorld(kind, proposalTime, kind.savings, seed)
    const found = await policy(world)
    if (!(found.interval[0] > 0 && good.every(id => found.kept.includes(id)))) lostGains++
  }
  return { falseGains: falseGains / seeds.length, lostGains: lostGains / seeds.length }
}

// Simulated optimisation problems whose true effects are known, so that a search can be scored on what it really gained.
import { seeded } from '../../scripts/random.ts'

/** All that a policy may see. Higher scores are better; a check takes one unit of time. */
export interface World {
  readonly proposalTime: number
  readonly timeLeft: number
  readonly roundsLeft: number
  /** Whether a score is fixed by the tree and the seed. */
  readonly seeded: boolean
  /** Up to four researchers work side by side on the tree with the changes in `base`; returns their changes' ids. */
  propose(count: number, base: number[]): number[]
  /** As with patches: a change applies only over the very edit that its author saw at that spot. */
  mergeable(ids: number[]): boolean
  /** One noisy run of the check on the original tree plus these changes; null if it fails. */
  measure(ids: number[], seed?: number): number | null
}

export interface Outcome {
  kept: number[]
  gain: number
  interval: [low: number, high: number]
}

export type Policy = (world: World) => Outcome | Promise<Outcome>

/** The shares of changes that help and that do nothing, the unit of the score, and the budget in one-sample rounds. */
export const DEFAULT_ODDS = { good: 0.2, neutral: 0.4, scale: 1, length: 40 }
export type Odds = typeof DEFAULT_ODDS

export interface Conditions {
  proposalTime: number
  sigma: number
  noise: 'none' | 'normal' | 'stalls' | 'drift'
}

const MAX_PARALLEL = 4
const SPOTS = 10

/** A check without noise, and three kinds of noise at three strengths. */
export const conditionsFor = (proposalTime: number): Conditions[] => [
  { proposalTime, sigma: 0, noise: 'none' },
  ...[0.5, 1, 2].flatMap(sigma =>
    (['normal', 'stalls', 'drift'] as const).map(noise => ({ proposalTime, sigma, noise })),
  ),
]

const exponential = (random: () => number): number => -Math.log(1 - random())
export const normal = (random: () => number): number =>
  Math.sqrt(2 * exponential(random)) * Math.cos(2 * Math.PI * random())

interface Change {
  effect: number
  spot: number
  /** The edit at that spot that its author saw, or -1. */
  over: number
}

/** `effectOf` is for scoring, in units of `scale`. */
export function createWorld(
  { proposalTime, sigma, noise }: Conditions,
  { good, neutral, scale, length }: Odds,
  seed: number,
): { world: World; effectOf(id: number): number } {
  const ideas = seeded(seed)
  const chance = seeded(seed + 99991)
  const changes: Change[] = []
  const baseline = 20 + 480 * ideas()
  let timeLeft = length * (proposalTime + 1)
  let drift = 0

  const change = (id: number) => changes[id] as Change
  const lastAt = (spot: number, ids: number[]) => Math.max(-1, ...ids.filter(id => change(id).spot === spot))

  function spend(time: number, ids: number[]): void {
    if (!world.mergeable(ids)) throw new Error('these changes conflict')
    if (time > timeLeft) throw new Error('the time budget is spent')
    timeLeft -= time
  }

  function drawEffect(): number {
    const kind = ideas()
    const size = exponential(ideas)
    if (kind < good) return size
    return kind < good + neutral ? 0 : -size
  }

  function drawNoise(): number {
    if (noise === 'drift') drift = 0.98 * drift + 0.4 * sigma * normal(chance)
    const stall = noise === 'stalls' && chance() < 0.08 ? 6 * sigma * exponential(chance) : 0
    return sigma * normal(chance) + drift - stall
  }

  const world: World = {
    proposalTime,
    roundsLeft: Infinity,
    seeded: false,
    get timeLeft() {
      return timeLeft
    },
    propose(count, base) {
      if (!(count >= 1 && count <= MAX_PARALLEL)) throw new Error(`propose takes 1 to ${MAX_PARALLEL}`)
      spend(proposalTime, base)
      return Array.from({ length: count }, () => {
        const spot = Math.floor(ideas() * SPOTS)
        return changes.push({ effect: scale * drawEffect(), spot, over: lastAt(spot, base) }) - 1
      })
    },
    mergeable(ids) {
      const last = new Map<number, number>()
      for (const id of ids.toSorted((a, b) => a - b)) {
        if (change(id).over !== (last.get(change(id).spot) ?? -1)) return false
        last.set(change(id).spot, id)
      }
      return true
    },
    measure(ids) {
      spend(1, ids)
      return scale * (baseline + drawNoise()) + ids.reduce((sum, id) => sum + change(id).effect, 0)
    },
  }
  return { world, effectOf: id => change(id).effect / scale }
}

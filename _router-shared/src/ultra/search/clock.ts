// What rounds and checks have been seen to cost, and what the time left allows.
import jStat from 'jstat'
import type { Sample } from './facts.ts'

export interface TimeLeft {
  /** Time for the climb, the pruning and the confirmation together. No block is planned that would overrun it. */
  secondsLeft: number
  /** Rounds that may still be started. */
  roundsLeft: number
}

/** A run as long as n pairs holds back this times √n of them: the longer it is, the closer it states its gain. */
const RESERVE = 0.6
/** Fewer pairs than this make a t interval too wide to show anything. */
const FEWEST_RESERVED_PAIRS = 4
/** Nothing is free: a check or a round that reports no time must not buy endless samples. */
const INSTANT = 1e-3

export class Clock {
  /** One run of the check on the trees measured lately, and on the original tree. */
  check = INSTANT
  baseline = INSTANT
  /** A round of proposals, and the changes that it brings, on average. */
  proposals = INSTANT
  changes = 0
  spent = 0
  #rounds = 0

  proposed(changes: number, seconds: number): void {
    const share = 1 / ++this.#rounds
    this.proposals += share * (Math.max(seconds, INSTANT) - this.proposals)
    this.changes += share * (changes - this.changes)
    this.spent += seconds
  }

  measured(samples: Sample[]): void {
    const cost = (some: Sample[]) => Math.max(INSTANT, jStat.mean(some.map(sample => sample.seconds)))
    const scored = samples.filter(sample => sample.score !== null)
    const original = scored.filter(sample => sample.set.length === 0)
    if (scored.length > 0) this.check = cost(scored)
    if (original.length > 0) this.baseline = cost(original)
    this.spent += jStat.sum(samples.map(sample => sample.seconds))
  }

  /** One sample each of the original tree and the result. */
  get pair(): number {
    return this.baseline + this.check
  }

  /** The least that a round takes: its proposals, and one sample of each change beside the kept set. */
  get round(): number {
    return this.proposals + (this.changes + 1) * this.check
  }

  /** Roughly what the rest of the climb and the pruning would take with time to spare: twice the least. */
  needed(roundsLeft: number): number {
    return 2 * (roundsLeft + 1) * this.round
  }

  /** The time left for the climb once the confirmation has its reserve: a third at most, but two pairs at least. */
  spare({ secondsLeft, roundsLeft }: TimeLeft): number {
    const wholeRun = this.spent + Math.min(secondsLeft, this.needed(roundsLeft))
    const pairs = Math.round(RESERVE * Math.sqrt(wholeRun / this.pair))
    const reserved = Math.max(FEWEST_RESERVED_PAIRS, pairs) * this.pair
    return secondsLeft - Math.min(reserved, Math.max(2 * this.pair, (this.spent + secondsLeft) / 3))
  }
}

// What a kind of objective supplies to a run's reports and messages.
import type { MessageCode } from '../messages/catalogue.ts'
import type { Scale } from '../messages/numbers.ts'
import type { Direction } from '../ultra/checks/check.ts'
import type { Logged } from '../ultra/ledger/events.ts'
import type { Ending, RoundSummary, Score, Verification } from '../ultra/ledger/records.ts'
import type { RunState } from '../ultra/ledger/state.ts'
import type { Block, Fact, Section } from './document.ts'
import type { View } from './view.ts'

/** The fields of `--json` that only one kind has. Each kind adds its own. */
// biome-ignore lint/suspicious/noEmptyInterface: each kind adds its own
export interface KindSummary {}

export interface Tally {
  attempts: number
  judged: number
  kept: number
  duplicates: number
  /** The round of the latest attempt. */
  round: number
}

export type Level = Pick<RoundSummary, 'standing' | 'interval' | 'progress'>

/** The vertical axis of the chart of rounds. */
export interface ScoreAxis {
  label: string
  caption: string
  /** Where the run stood before round 1. */
  start: number
  /** Absent for a count, of which more is better. */
  direction?: Direction
  goal?: number
  /** Where the run's result lies, once it has one. */
  delivered?: { tip: string; value: number; interval?: [number, number] }
}

export interface KindReport {
  /** What such a run does, in a few words. */
  name(view: View): string
  /** What ends such a run, beside the caps. */
  ownLimit?(view: View): string | undefined
  /** This and the next three are asked for only once the objective is fixed. */
  objectiveFacts(view: View): Fact[]
  /** Words a round's `standing`. */
  standing(view: View, value: number): string
  /** The same in a word or two. */
  shortStanding?(view: View, value: number): string
  /** For each round, in place of what it logged. */
  levels?(state: RunState): Level[]
  /** None: no chart. */
  axis?(view: View): ScoreAxis | undefined
  /** The unit in which standings and gains are shown. */
  scale?(state: RunState): Scale
  /** Takes the place of the outcome's usual words. */
  outcome?(view: View, ending: Ending): { status?: string; headline: string } | undefined
  /** The result in a table's cell. */
  shortResult?(view: View): string | undefined
  /** What a verification measured, in a sentence. */
  measured?(view: View, verification: Verification): string | undefined
  /** The body of the closing message, in place of the judge's summary. */
  paragraphs?(view: View): string[]
  /** For a pull request, if running the checks before and after the change is not the way to measure it again. */
  howToMeasure?: MessageCode
  /** They come first in the report. */
  sections?(view: View): Section[]
  auditBlocks?(view: View): Block[]
  /** For a kind whose attempts are not candidates. */
  attempts?: { tally(state: RunState): Tally; sentence: MessageCode }
  /** For a kind whose candidates are scored. */
  scores?: {
    heading: MessageCode
    note?: MessageCode
    text(state: RunState, score: Score): string
    merit(score: Score): number
    fact(view: View, score: Score): Fact
    /** Where it lies on the axis, for a candidate that started at `from`. */
    position(state: RunState, score: Score, from: number): { value: number; interval?: [number, number] }
  }
  /** For its own events: the parts of a progress line, and a row of the leaderboard. */
  progressLine?(view: View, event: Logged): string[] | undefined
  leaderboardRow?(view: View, event: Logged): object | undefined
  json?(view: View): KindSummary
}

// A metric: its schema, and what a run stores of it.
import { type Static, Type } from '@sinclair/typebox'
import { closed } from '../../../shape.ts'
import type { ReadCheck } from '../../checks/check.ts'
import { CheckSchema, DirectionSchema, ReadingSchema, signOf } from '../../checks/check.ts'
import type { Printed } from '../../checks/reading/printed.ts'
import type { RunObjective } from '../../ledger/state.ts'
import type { ConfirmationPlan } from '../../search/confirmation.ts'
import type { SearchFact } from '../../search/facts.ts'
import type { ChangeObjective } from '../change/objective.ts'
import { objectiveOf } from '../change/objective.ts'

export const MetricSchema = closed({
  ...CheckSchema.properties,
  read: ReadingSchema,
  direction: DirectionSchema,
  target: Type.Optional(
    Type.Number({ description: 'Stop at this value, if the user gave one. Times in seconds, sizes in bytes' }),
  ),
  exitCodes: Type.Optional(
    Type.Array(Type.Integer(), { description: 'Exit codes that still give a score, if not only 0' }),
  ),
  estimate: Type.Optional(
    Type.Boolean({ description: 'The number depends on a seed or a sample of data, as a loss or an accuracy does' }),
  ),
  seedEnv: Type.Optional(
    Type.String({
      pattern: '^[A-Za-z_][A-Za-z0-9_]*$',
      description: 'The environment variable from which the command takes its random seed',
    }),
  ),
})
export type Metric = Static<typeof MetricSchema>

export const meetsTarget = ({ target, direction }: Metric, value: number): boolean =>
  target !== undefined && signOf(direction) * (value - target) >= 0

export interface MetricObjective extends ChangeObjective {
  kind: 'metric'
  metric: Metric
  baseline: number
  /** How long one run of the metric took on the baseline. */
  metricSeconds?: number
  unit?: string
  printed?: Printed
}

/** From new measurements, not used to pick the winner. `gain` is in the metric's unit; above 0 is better. */
export interface Gain {
  before: number
  after: number
  gain: number
  /** 95%. Absent when each tree gave one number every time. */
  interval?: [number, number]
  /** The same for the gain as a share of `before`; absent when `before` may be zero. */
  shareInterval?: [number, number]
  samples: number
  /** What it was measured on, if not on the metric's own command as it is. */
  on?: 'seeds' | 'held-out' | 'fresh-inputs'
  /** Where it is not the metric's. */
  unit?: string
  /** A pair of runs that was taken for a stall. */
  leftOut?: { before: number; after: number }[]
  /** Runs that gave no score at the first try. */
  failedRuns?: number
  /** With few runs: the share of runs that could still take a slow path, at 95%. */
  slowPathShare?: number
  /** How many values the command printed without and with the change, if that differs. */
  valuesPrinted?: [number, number]
}

declare module '../../../config/brief.ts' {
  interface Brief {
    metric?: Metric
  }
}

declare module '../../ledger/records.ts' {
  interface KindScores {
    /** In the metric's unit; above 0 is better, whatever the direction. `level`: the metric with this change, at the time. */
    metric: { kind: 'metric'; effect: number; interval: [number, number]; level?: number }
  }
  interface Verification {
    gain?: Gain
  }
}

declare module '../../ledger/events.ts' {
  interface KindEvents {
    metric:
      | { type: 'search.learned'; facts: SearchFact[] }
      | ({ type: 'confirmation.planned'; id: string } & PlannedConfirmation)
  }
}

export const metricOf = (state: RunObjective): MetricObjective => objectiveOf(state) as MetricObjective

export interface PlannedConfirmation {
  plan: ConfirmationPlan
  /** Drawn when the climb is over, so that no worker can have seen it. */
  firstSeed: number
}

export interface MetricState {
  facts: SearchFact[]
  confirmations: Map<string, PlannedConfirmation>
}

export const factsOf = (state: RunObjective): SearchFact[] => (state.kindState as MetricState).facts

export const confirmationsOf = (state: RunObjective): MetricState['confirmations'] =>
  (state.kindState as MetricState).confirmations

/** The survey ran this seed, so the baseline is known to work with it. */
const SURVEY_SEED = 1

export const metricCheck = (
  { metric, printed }: Pick<MetricObjective, 'metric' | 'printed'>,
  seed = SURVEY_SEED,
): ReadCheck => ({
  ...metric,
  printed,
  env: metric.seedEnv ? { [metric.seedEnv]: `${seed}` } : undefined,
})

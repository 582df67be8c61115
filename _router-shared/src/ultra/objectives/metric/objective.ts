// A metric: its schema, and what a run stores of it.
import { type Static, Type } from '@sinclair/typebox'
import { closed } from '../../../shape.ts'
import { CheckSchema, DirectionSchema, ReadingSchema, signOf } from '../../checks/check.ts'
import type { RunObjective } from '../../ledger/state.ts'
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
}

/** From new measurements, not used to pick the winner. `gain` is in the metric's unit; above 0 is better. */
export interface Gain {
  before: number
  after: number
  gain: number
  /** 95%. */
  interval: [number, number]
  /** The same for the gain as a share of `before`; absent when `before` may be zero. */
  shareInterval?: [number, number]
  samples: number
}

declare module '../../../config/brief.ts' {
  interface Brief {
    metric?: Metric
  }
}

declare module '../../ledger/records.ts' {
  interface Scores {
    /** In the metric's unit; above 0 is better, whatever the direction. */
    metric: { kind: 'metric'; effect: number; interval: [number, number] }
  }
  interface Verification {
    gain?: Gain
  }
}

declare module '../../ledger/events.ts' {
  interface KindEvents {
    metric: { type: 'search.learned'; facts: SearchFact[] }
  }
}

export const metricOf = (state: RunObjective): MetricObjective => objectiveOf(state) as MetricObjective

export const factsOf = (state: RunObjective): SearchFact[] => state.kindState as SearchFact[]

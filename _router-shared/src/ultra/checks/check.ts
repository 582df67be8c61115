// Checks as the lead and the workers state them, and what running one gives.
import { type Static, Type } from '@sinclair/typebox'
import { closed, oneOfText, text } from '../../shape.ts'

const ReadingSchema = closed({
  from: oneOfText(['time', 'line', 'json', 'pattern'], {
    description:
      'time: wall seconds. line: a line "METRIC key=1.5" or "key: 1.5". json: key is a path like results[0].mean ' +
      'into the last output line or file. pattern: key is a regex whose one group is the number',
  }),
  key: Type.Optional(text()),
  file: Type.Optional(text('Read this file, which the command writes, in place of its output')),
})
export type Reading = Static<typeof ReadingSchema>

const DirectionSchema = oneOfText(['minimize', 'maximize'])
export type Direction = Static<typeof DirectionSchema>

/** Multiplied by this, higher is always better. */
export const signOf = (direction: Direction): 1 | -1 => (direction === 'maximize' ? 1 : -1)

const checkFields = {
  name: Type.String({ minLength: 1, maxLength: 80 }),
  command: text('Run by the shell in the project root'),
  timeoutSeconds: Type.Optional(Type.Number({ exclusiveMinimum: 0, maximum: 1_000_000 })),
}

export const CheckSchema = closed(checkFields)
export type Check = Static<typeof CheckSchema>

export const MetricSchema = closed({
  ...checkFields,
  read: ReadingSchema,
  direction: DirectionSchema,
  target: Type.Optional(
    Type.Number({ description: 'Stop at this value, if the user gave one. Times in seconds, sizes in bytes' }),
  ),
})
export type Metric = Static<typeof MetricSchema>

export const meetsTarget = ({ target, direction }: Metric, value: number): boolean =>
  target !== undefined && signOf(direction) * (value - target) >= 0

export const GuardSchema = closed({
  ...checkFields,
  limit: Type.Optional(
    closed(
      {
        read: ReadingSchema,
        direction: DirectionSchema,
        tolerancePercent: Type.Optional(Type.Number({ minimum: 0, description: 'Loss allowed against the baseline' })),
        bound: Type.Optional(Type.Number({ description: 'The worst value allowed, in place of a tolerance' })),
      },
      'For a guard on a number; without it, exit code 0 passes',
    ),
  ),
})
export type Guard = Static<typeof GuardSchema>

export const CriterionSchema = closed({
  ...checkFields,
  quote: text('The exact words of the task that ask for this'),
  failsWith: text('A short piece of the output that shows it fails today for the right reason'),
})
export type Criterion = Static<typeof CriterionSchema>

export interface CheckResult {
  /** It exited with 0 in time and, if it is read for a number, gave one. */
  passed: boolean
  seconds: number
  value?: number
  unit?: string
  /** Why it did not pass, in a line. */
  problem?: string
  /** Files in the tree that running it changed. */
  touched?: string[]
  /** Its output, relative to the run folder. */
  log: string
}

/** A number in another unit than the baseline's, such as it/s for s/it, cannot be compared with it. */
export function unitFault({ name }: Check, { unit }: CheckResult, expected: string | undefined): string | undefined {
  return unit === expected
    ? undefined
    : `"${name}": its unit is ${unit ?? 'missing'}, and was ${expected ?? 'missing'} on the baseline`
}

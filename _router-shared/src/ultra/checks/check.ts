// Checks as the lead and the workers state them, and what running one gives.
import { type Static, Type } from '@sinclair/typebox'
import type { Reason } from '../../messages/reason.ts'
import { closed, oneOfText, text } from '../../shape.ts'
import type { Printed } from './reading/printed.ts'

export const ReadingSchema = closed({
  from: oneOfText(['time', 'line', 'json', 'pattern'], {
    description:
      'time: wall seconds. line: a line "METRIC key=1.5" or "key: 1.5". json: key is a path like results[0].mean ' +
      'into the last output line or file. pattern: key is a regex whose one group is the number',
  }),
  key: Type.Optional(text()),
  file: Type.Optional(text('Read this file, which the command writes, in place of its output')),
})
export type Reading = Static<typeof ReadingSchema>

export const DirectionSchema = oneOfText(['minimize', 'maximize'])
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

/** A check as the engine runs it. */
export interface ReadCheck extends Check {
  read?: Reading
  /** How the baseline printed its number. Later ones are given in that unit and direction, or have no score. */
  printed?: Printed
  /** The exit codes that pass. By default only 0 does. */
  exitCodes?: number[]
  env?: Record<string, string>
  /** Keep the names of the tests in its output. */
  namesTests?: boolean
}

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

export interface CheckResult {
  /** It exited in time with a code that passes and, if it is read for a number, gave one. */
  passed: boolean
  seconds: number
  value?: number
  unit?: string
  printed?: Printed
  /** Why it did not pass, in a line. */
  problem?: Reason
  /** Absent if it timed out or was killed. */
  exitCode?: number
  /** The sandbox refused a write. */
  denied?: boolean
  /** It failed, or skipped tests, after trying to reach the network, which it did not have. */
  wantedNetwork?: boolean
  /** Files in the tree that running it changed. */
  touched?: string[]
  /** It read one of the trial's `watch` files, where the file system tells. */
  opened?: boolean
  /** Equal for two checks that saw the same ignored files. */
  inputs?: string
  /** This is a later run of a check that failed at first. */
  retried?: boolean
  /** Its output, relative to the run folder. */
  log: string
}

export const describeReading = ({ from, key }: Reading): string =>
  from === 'time' ? 'its wall time in seconds' : `its output (${key})`

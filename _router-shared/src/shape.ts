// Shorthands for writing schemas. Apart from the validator, so that a session's start does not load Ajv.
import { type TObject, type TProperties, type TString, type TUnsafe, Type } from '@sinclair/typebox'

/** An object that refuses unknown keys. */
export const closed = <P extends TProperties>(properties: P, description?: string): TObject<P> =>
  Type.Object(properties, { additionalProperties: false, ...(description && { description }) })

export const text = (description?: string): TString =>
  Type.String({ minLength: 1, ...(description && { description }) })

/** A string enum in the plain form that every model API accepts. */
export const oneOfText = <const T extends readonly string[]>(
  values: T,
  options: { description?: string; default?: T[number] } = {},
): TUnsafe<T[number]> => Type.Unsafe<T[number]>({ type: 'string', enum: values, ...options })

/** A copy in plain JSON, less the numeric keywords that `drops` picks. */
export const withoutLimits = <S extends object>(schema: S, drops: (keyword: string, limit: number) => boolean): S =>
  JSON.parse(
    JSON.stringify(schema, (key, value) => (typeof value === 'number' && drops(key, value) ? undefined : value)),
  )

/** llama.cpp turns a limit on length into a repetition in its grammar, and refuses one of this many or more. */
const TOO_MANY_REPEATS = 2000

/** Limits that no model needs to be told: every request would pay for them. */
const isObvious = (keyword: string, limit: number): boolean =>
  (keyword === 'minLength' && limit === 1) ||
  (keyword === 'exclusiveMinimum' && limit === 0) ||
  (keyword === 'maximum' && limit >= 1e6)

/** A tool's schema as a model gets it. The validator still holds the limits that are left out. */
export const offeredSchema = (schema: object): object =>
  withoutLimits(
    schema,
    (keyword, limit) => isObvious(keyword, limit) || (/^max(Length|Items)$/.test(keyword) && limit >= TOO_MANY_REPEATS),
  )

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

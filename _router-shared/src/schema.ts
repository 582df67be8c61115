// Checks outside data against its schema, and words each problem so that a person or a model can fix it.
import type { Static, TSchema } from '@sinclair/typebox'
import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv'
import { closest, distance } from 'fastest-levenshtein'
import { coerce, trim } from './coerce.ts'
import { withoutLimits } from './shape.ts'

const PROBLEMS_SHOWN = 5
const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
}

let ajv: Ajv | undefined

/** The returned function gives its argument back unchanged, or throws with the first few problems. */
export function parser<S extends TSchema>(schema: S): (value: unknown) => Static<S> {
  let validate: ValidateFunction<Static<S>> | undefined
  return value => {
    ajv ??= new Ajv({ allErrors: true, verbose: true, strict: false, strictNumbers: true, validateSchema: false })
    validate ??= ajv.compile<Static<S>>(schema)
    if (validate(value)) return value
    const problems = [...new Set(withinNearestVariants(validate.errors ?? []).map(describe))]
    const more = problems.length - PROBLEMS_SHOWN
    throw new Error([...problems.slice(0, PROBLEMS_SHOWN), ...(more > 0 ? [`and ${more} more`] : [])].join('; '))
  }
}

/** For what a model wrote, which is first brought into the schema's form. */
export function argumentParser<S extends TSchema>(schema: S): (value: unknown) => Static<S> {
  const parse = parser(schema)
  return value => parse(coerce(schema, value))
}

/** For work that must not be lost over an unknown key or a limit on its length. */
export function lenientParser<S extends TSchema>(schema: S): (value: unknown) => Static<S> {
  const parse = parser<S>(withoutLimits(schema, keyword => keyword === 'maxItems'))
  return value => parse(trim(schema, coerce(schema, value)))
}

/** The known name that was likely meant. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  const folded = known.map(choice => choice.toLowerCase())
  const typed = name.toLowerCase()
  const nearest = closest(typed, folded)
  return distance(typed, nearest) <= Math.max(2, nearest.length / 3) ? known[folded.indexOf(nearest)] : undefined
}

/** The end of a message about an unknown name: the likely meaning, or else every choice. */
export function suggestion(name: string, known: readonly string[]): string {
  if (known.length === 0) return ''
  const nearest = nearestName(name, known)
  return nearest ? ` (did you mean "${nearest}"?)` : ` (known: ${known.join(', ')})`
}

/** Ajv lists why each variant of a union fails, then the union. Only the variant that was meant is of use. */
function withinNearestVariants(errors: ErrorObject[]): ErrorObject[] {
  const kept: ErrorObject[] = []
  for (const error of errors) {
    if (error.keyword !== 'anyOf') {
      kept.push(error)
      continue
    }
    const prefix = `${error.schemaPath}/`
    const isInside = (inner: ErrorObject): boolean =>
      inner.schemaPath.startsWith(prefix) && `${inner.instancePath}/`.startsWith(`${error.instancePath}/`)
    const inside = kept.splice(kept.findLastIndex(inner => !isInside(inner)) + 1)
    const variants = (error.schema as unknown[]).map((_, index) =>
      inside.filter(inner => inner.schemaPath.startsWith(`${prefix}${index}/`)),
    )
    const tags = variants.map(variant => variant.find(inner => inner.keyword === 'const'))
    const [tag] = tags
    if (tag && tags.every(other => other?.instancePath === tag.instancePath)) {
      kept.push({ ...tag, keyword: 'enum', params: { allowedValues: tags.map(other => other?.schema) } })
      continue
    }
    const isOtherKind = (inner: ErrorObject): boolean =>
      inner.keyword === 'const' || (inner.keyword === 'type' && inner.instancePath === error.instancePath)
    const misfit = (variant: ErrorObject[]): number => variant.length + (variant.some(isOtherKind) ? inside.length : 0)
    for (const inner of variants.reduce((a, b) => (misfit(b) < misfit(a) ? b : a))) kept.push(inner)
  }
  return kept
}

function describe({ instancePath, keyword, params, parentSchema, data, message }: ErrorObject): string {
  const place =
    instancePath
      .replace(/\/(\d+)(?=\/|$)/g, '[$1]')
      .replaceAll('/', '.')
      .replace(/^\./, '') || 'the top level'
  const given = typeof data === 'string' ? `, not ${JSON.stringify(data.slice(0, 40))}` : ''
  switch (keyword) {
    case 'required':
      return `${place} needs "${params.missingProperty}"`
    case 'additionalProperties': {
      const key = String(params.additionalProperty).slice(0, 40)
      return `${place} has an unknown key "${key}"${suggestion(key, Object.keys(parentSchema?.properties ?? {}))}`
    }
    case 'enum':
      return `${place} must be one of ${params.allowedValues.map((value: unknown) => JSON.stringify(value)).join(', ')}${given}`
    case 'const':
      return `${place} must be ${JSON.stringify(params.allowedValue)}${given}`
    case 'type':
      return `${place} must be ${TYPE_NAMES[params.type] ?? params.type}`
    case 'minLength':
    case 'minItems':
      return params.limit === 1 ? `${place} must not be empty` : `${place} ${message}`
    default:
      return `${place} ${message}`
  }
}

// Brings a model's tool arguments into the form of their schema, wherever it is plain what was meant.

export type JsonObject = Record<string, unknown>

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** The keywords of JSON Schema that bear on a value's form. */
interface Form {
  type?: unknown
  enum?: unknown[]
  anyOf?: Form[]
  oneOf?: Form[]
  items?: Form
  properties?: Record<string, Form>
  required?: string[]
  additionalProperties?: unknown
  minLength?: number
  maxLength?: number
}

const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/gs
const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i
const NOTHING = /^(null|none|undefined)?$/i

/** Undefined unless it is JSON, give or take a code fence, raw line breaks in strings and trailing commas. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {}
  const mended = text
    .trim()
    .replace(/^```(?:json)?|```$/g, '')
    .replace(new RegExp(`${JSON_STRING.source}|,(?=\\s*[}\\]])`, 'gs'), found =>
      found === ',' ? '' : found.replace(/[\n\r\t]/g, character => JSON.stringify(character).slice(1, -1)),
    )
  try {
    return JSON.parse(mended)
  } catch {
    return undefined
  }
}

/** The objects of a text that holds nothing else, as in `{…}{…}`. None if it is cut off or garbled. */
function objectsIn(text: string): JsonObject[] {
  const whole = jsonIn(text)
  if (whole !== undefined) return typeof whole === 'string' ? objectsIn(whole) : isJsonObject(whole) ? [whole] : []
  const found: unknown[] = []
  let [depth, start] = [0, 0]
  for (const { 0: token, index } of text.matchAll(new RegExp(`${JSON_STRING.source}|[{}]`, 'gs'))) {
    if (token === '{') depth++
    if (token !== '}' || --depth !== 0) continue
    found.push(jsonIn(text.slice(start, index + 1).replace(/^\s*,/, '')))
    start = index + 1
  }
  return text.slice(start).trim() === '' && found.every(isJsonObject) ? found : []
}

/** The arguments of each call that a server glued into one. Objects that agree are parts, or repeats, of one call. */
export function callsIn(text: string): JsonObject[] {
  const calls: JsonObject[] = []
  for (const part of objectsIn(text)) {
    const last = calls.at(-1)
    const agrees = (key: string): boolean => JSON.stringify(last?.[key]) === JSON.stringify(part[key])
    if (last && Object.keys(part).every(key => !Object.hasOwn(last, key) || agrees(key))) {
      calls.splice(-1, 1, { ...last, ...part })
    } else calls.push(part)
  }
  return calls
}

/** Loses nothing, and leaves a valid value as it is. What cannot be read is left for the validator to name. */
export function coerce(schema: object, value: unknown): unknown {
  const form: Form = schema
  const variants = form.anyOf ?? form.oneOf
  if (variants) {
    if (variants.some(variant => hasType(variant, value))) return value
    const tried = variants.map(variant => ({ variant, made: coerce(variant, value) }))
    return tried.find(({ variant, made }) => hasType(variant, made))?.made ?? value
  }
  const word = typeof value === 'string' ? value.trim() : undefined
  switch (form.type) {
    case 'object':
      return asObject(form, value)
    case 'array':
      return asList(form.items ?? {}, value)
    case 'number':
    case 'integer':
      return word && DECIMAL.test(word) ? Number(word) : value
    case 'boolean':
      return word && /^(true|false)$/i.test(word) ? /^t/i.test(word) : value
    case 'string':
      if (typeof value === 'number' || typeof value === 'boolean') return `${value}`
      if (form.enum?.includes(value)) return value
      return form.enum?.find(choice => `${choice}`.toLowerCase() === word?.toLowerCase()) ?? value
    default:
      return value
  }
}

function hasType({ type }: Form, value: unknown): boolean {
  if (type === 'integer') return Number.isInteger(value)
  return type === undefined || type === (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value)
}

const fieldOf = ({ properties = {} }: Form, key: string): Form | undefined =>
  Object.hasOwn(properties, key) ? properties[key] : undefined

/** Whether a model wrote this for a field that it does not use. */
function isUnused(field: Form, value: unknown): boolean {
  if (typeof value !== 'string') return value === null || value === undefined
  if (field.enum?.includes(value)) return false
  if (field.type !== 'string' || field.enum) return field.type !== undefined && NOTHING.test(value.trim())
  return value === '' && Boolean(field.minLength)
}

function asObject(form: Form, given: unknown): unknown {
  const calls = typeof given === 'string' ? callsIn(given) : []
  const value = calls.length === 1 ? calls[0] : given
  if (!isJsonObject(value)) return value
  const entries = Object.entries(value).flatMap(([key, inner]) => {
    const field = fieldOf(form, key)
    if (!field) return inner === null && form.additionalProperties === false ? [] : [[key, inner]]
    return !form.required?.includes(key) && isUnused(field, inner) ? [] : [[key, coerce(field, inner)]]
  })
  return Object.fromEntries(entries)
}

/** Null is not taken for an empty list: "no findings" must be said. */
function asList(item: Form, given: unknown): unknown {
  const read = typeof given === 'string' ? (jsonIn(given) ?? pythonListIn(given)) : given
  if (Array.isArray(read)) return read.map(each => coerce(item, each))
  // Text that starts as a list does is a broken list, and not its only item.
  if (given === null || (typeof given === 'string' && /^\s*(\[\s*["'{]|null\s*$|$)/.test(given))) return given
  const only = coerce(item, given)
  return hasType(item, only) ? [only] : given
}

/** A server written in Python may print a list with `str`. */
function pythonListIn(text: string): unknown {
  const tokens = new RegExp(`${JSON_STRING.source}|'([^'\\\\]*(?:\\\\.[^'\\\\]*)*)'|\\b(?:True|False|None)\\b`, 'gs')
  const json = text.replace(tokens, (token, quoted?: string) => {
    if (quoted === undefined) return token === 'None' ? 'null' : token.startsWith('"') ? token : token.toLowerCase()
    return `"${quoted.replace(/\\.|"/gs, found => (found === '"' ? '\\"' : found === "\\'" ? "'" : found))}"`
  })
  return jsonIn(json)
}

/** Drops unknown keys and cuts text to its limit. Lists stay whole, as the last item may be the one that matters. */
export function trim(schema: object, value: unknown): unknown {
  const form: Form = schema
  if (typeof value === 'string') return value.slice(0, form.maxLength).toWellFormed()
  if (Array.isArray(value)) return value.map(each => trim(form.items ?? {}, each))
  if (!isJsonObject(value) || !form.properties) return value
  const known = Object.entries(value).filter(([key]) => fieldOf(form, key))
  return Object.fromEntries(known.map(([key, inner]) => [key, trim(fieldOf(form, key) ?? {}, inner)]))
}

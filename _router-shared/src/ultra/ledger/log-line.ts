// An event as a line of the log. A reason is stored twice: in English under its own name, for whoever reads the file,
// and as data under that name plus "Coded", from which it can be worded in any language.
import { CATALOGUES } from '../../messages/catalogue.ts'
import type { Reason } from '../../messages/reason.ts'
import { inEnglish, verbatim } from '../../messages/reason.ts'
import type { Logged } from './events.ts'

const CODED = 'Coded'

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

const isReason = (value: unknown): value is Reason => isRecord(value) && 'code' in value && 'params' in value

function withEnglish(_key: string, value: unknown): unknown {
  if (!isRecord(value) || isReason(value)) return value
  const stored = { ...value }
  for (const [key, field] of Object.entries(value)) {
    if (!isReason(Array.isArray(field) ? field[0] : field)) continue
    stored[key] = Array.isArray(field) ? field.map(inEnglish) : inEnglish(field as Reason)
    stored[key + CODED] = field
  }
  return stored
}

const isKnown = (value: unknown): boolean =>
  isReason(value) ? value.code in CATALOGUES.en && isKnown(value.params) : !Array.isArray(value) || value.every(isKnown)

function withReasons(_key: string, value: unknown): unknown {
  if (!isRecord(value)) return value
  for (const coded of Object.keys(value).filter(key => key.endsWith(CODED))) {
    const key = coded.slice(0, -CODED.length)
    const english = value[key] as string | string[]
    // A code that has left the catalogue still has its English.
    value[key] = isKnown(value[coded])
      ? value[coded]
      : Array.isArray(english)
        ? english.map(verbatim)
        : verbatim(english)
    delete value[coded]
  }
  return value
}

export const toLogLine = (event: Logged): string => `${JSON.stringify(event, withEnglish)}\n`

export function fromLogLine(line: string): Logged {
  try {
    const event: Logged = JSON.parse(line, line.includes(`${CODED}":`) ? withReasons : undefined)
    if (typeof event.type === 'string' && typeof event.seq === 'number') return event
  } catch {}
  throw new Error('it is damaged. Remove it and the lines after it, and the run can be resumed from there')
}

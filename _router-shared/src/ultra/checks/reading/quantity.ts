// A number as programs print it, with its unit brought to one base: `950ms` and `1.2 s` are both seconds.

export interface Quantity {
  value: number
  unit?: string
}
export type Read = Quantity | { problem: string }

/** Whatever looks like one number, well formed or not, so that no part of `1,5` or `1.2.3` is taken for the whole. */
export const NUMBER =
  /(?:(?<![a-z\d])[-+−])?(?:(?:\d+(?:[.,_'\u00a0\u202f]\d+)*|(?<![.\w])\.\d+)(?:\.?e[-+]?\d+)?|(?<![a-z])(?:nan|inf(?:inity)?)(?![a-z])|∞)/iu
const LEADING_NUMBER = new RegExp(`^${NUMBER.source}`, NUMBER.flags)
const PLAIN = /^[-+]?(?:\d+|[1-9]\d{0,2}([,_'\u00a0\u202f])\d{3}(?:\1\d{3})*)?(?:\.\d*)?(?:e[-+]?\d+)?$/i
const UNIT = /^\s*(%|[\p{L}]+)(?:\s?\/\s?(\p{L}+))?/u
/** As the shell's `time` and Go print them: `0m1.204s`, `1h2m3s`. */
const SEVERAL_UNITS = /^(?:\d+ ?(?:h|min|m|s) ?){1,3}\d+(?:\.\d+)? ?(?:min|ms|m|s)(?![a-z\d])/
const PART_SECONDS: Record<string, number> = { h: 3600, min: 60, m: 60, s: 1, ms: 1e-3 }

const PREFIXES = { '': 1, k: 1e3, m: 1e6, g: 1e9, t: 1e12 }
const SECONDS: [RegExp, number][] = [
  [/^ps$/, 1e-12],
  [/^(?:ns|nsecs?|nanos(?:econds?)?|纳秒)$/, 1e-9],
  [/^(?:[uµμ]s|[uµμ]secs?|micros(?:econds?)?|微秒)$/, 1e-6],
  [/^(?:ms|msecs?|millis(?:econds?)?|毫秒)$/, 1e-3],
  [/^(?:s|secs?|seconds?|秒)$/, 1],
  [/^(?:mins?|minutes?|分钟)$/, 60],
  [/^(?:h|hrs?|hours?|小时)$/, 3600],
]

/** Or 950 ms and 0.95 s would differ in their last bit. */
const rounded = (value: number): number => Number(value.toPrecision(15))

/** Reads the number that `text` starts with. Undefined when it starts with something else. */
export function leadingQuantity(text: string): Read | undefined {
  const parts = [...(SEVERAL_UNITS.exec(text)?.[0].matchAll(/([\d.]+) ?([a-z]+)/g) ?? [])]
  if (parts.length > 0) {
    const seconds = parts.reduce((sum, [, count, name = '']) => sum + Number(count) * (PART_SECONDS[name] ?? 0), 0)
    return { value: rounded(seconds), unit: 's' }
  }
  const digits = LEADING_NUMBER.exec(text)?.[0]
  if (digits === undefined) return undefined
  const rest = text.slice(digits.length)
  const typed = digits.replace('−', '-')
  const more = /^(?:[:/x]\d+| \d{3}(?![\d\p{L}]))/u.exec(rest)?.[0] ?? ''
  if (/\d/.test(typed) && (more || !PLAIN.test(typed))) {
    return { problem: `"${(digits + more).slice(0, 40)}" can be read in more than one way; print it like 1234.5` }
  }
  const { scale, unit } = unitOf(rest)
  const number = Number(typed.replace(/[,_'\u00a0\u202f]/g, ''))
  const value = scale === 1 ? number : rounded(number * scale)
  if (!Number.isFinite(value)) return { problem: `"${digits.slice(0, 40)}" is not a finite number` }
  return { value: value + 0, ...(unit && { unit }) }
}

/** A word that is no unit, as in `3 errors`, is left out: it may change with the number. */
function unitOf(rest: string): { scale: number; unit?: string } {
  const [, word, per] = UNIT.exec(rest) ?? []
  if (word === undefined) return { scale: 1 }
  const top = baseOf(word)
  if (per === undefined) return top ?? { scale: 1 }
  const bottom = baseOf(per)
  return {
    scale: (top?.scale ?? 1) / (bottom?.scale ?? 1),
    unit: `${top ? (top.unit ?? '') : word}/${bottom?.unit ?? per}`,
  }
}

function baseOf(word: string): { scale: number; unit?: string } | undefined {
  if (word === '%') return { scale: 1, unit: '%' }
  if (/^[kKMG]$/.test(word)) return { scale: PREFIXES[word.toLowerCase() as keyof typeof PREFIXES] }
  const lower = word.toLowerCase()
  const time = SECONDS.find(([names]) => names.test(lower))
  if (time) return { scale: time[1], unit: 's' }
  const [, prefix, binary, name] = /^([kmgt]?)(i?)(b|bytes?|字节|bits?|bps|hz|flops|ops)$/.exec(lower) ?? []
  if (name === undefined) return undefined
  const decimal = PREFIXES[prefix as keyof typeof PREFIXES]
  const unit = /^(?:b|bytes?|字节)$/.test(name) ? 'B' : name.replace('bits', 'bit').replace('hz', 'Hz')
  return { scale: binary ? 1024 ** Math.round(Math.log10(decimal) / 3) : decimal, unit }
}

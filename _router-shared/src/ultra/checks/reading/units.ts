// Units as programs print them, and how a value goes from one to another.

export interface PrintedUnit {
  /** Times this, the printed number is in `name`. */
  scale: number
  /** Without its prefix where that is certain: `s`, `B`, `elem/s`. */
  name?: string
  /** A word that may be no unit at all, as in `3 errors`. */
  word?: string
}

const LARGE: Record<string, number> = { k: 1e3, K: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15 }
const BINARY: Record<string, number> = { Ki: 2 ** 10, ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40, Pi: 2 ** 50 }
const SMALL: Record<string, number> = { m: 1e-3, u: 1e-6, µ: 1e-6, μ: 1e-6, n: 1e-9, p: 1e-12 }
const PREFIXES = new Map(Object.entries({ '': 1, ...LARGE, ...BINARY, ...SMALL }))
const MULTIPLES = new Map(
  Object.entries({ ...LARGE, ...BINARY, thousand: 1e3, million: 1e6, billion: 1e9, bn: 1e9, 万: 1e4, 亿: 1e8 }),
)
const SECONDS: [RegExp, number][] = [
  [/^(?:ps|picoseconds?)$/, 1e-12],
  [/^(?:ns|nsecs?|nanos(?:ec(?:ond)?s?)?|纳秒)$/, 1e-9],
  [/^(?:[uµμ]s|[uµμ]secs?|micros(?:ec(?:ond)?s?)?|微秒)$/, 1e-6],
  [/^(?:ms|msecs?|millis(?:ec(?:ond)?s?)?|毫秒)$/, 1e-3],
  [/^(?:s|secs?|seconds?|秒)$/, 1],
  [/^(?:mins?|minutes?|分钟)$/, 60],
  [/^(?:h|hrs?|hours?|小时)$/, 3600],
  [/^(?:days?|天)$/, 86_400],
]
/** A prefix is certain only on a known noun: `Melem` has one, `Messages` has none. */
const COUNTED =
  /^(?:op|operation|it|iter|iteration|elem|element|item|tok|token|req|request|msg|message|sample|row|event|cycle|call|key|node|pixel|px|ray|hash|packet|frame|img|image|param)s?$/i
const SHORT: Record<string, string> = {
  iter: 'it',
  iteration: 'it',
  operation: 'op',
  element: 'elem',
  token: 'tok',
  request: 'req',
  message: 'msg',
}

const WORD = '(?:%|#|\\p{L}{1,24}(?![\\p{L}\\d_]))'
/** `ms`, `k`, `M tokens/s`, `/sec`, `usec per loop`. */
export const UNIT = `(?:(${[...MULTIPLES.keys()].join('|')}) (?=\\p{L}+(?:/| per )|(?:bytes|ops)\\b))?(${WORD}|(?=/\\p{L}))(?:(?: ?/ ?| per )(${WORD}))?`
const WHOLE_UNIT = new RegExp(`^${UNIT}$`, 'u')

/** A long log names the same few units again and again. */
const remembered = new Map<string, PrintedUnit | undefined>()

export function unitNamed(text: string): PrintedUnit | undefined {
  if (remembered.size > 1000) remembered.clear()
  if (!remembered.has(text)) remembered.set(text, parsedUnit(text))
  return remembered.get(text)
}

function parsedUnit(text: string): PrintedUnit | undefined {
  const [, multiple = '', top, bottom] = WHOLE_UNIT.exec(text) ?? []
  if (top === undefined) return undefined
  const upper = termOf(top, bottom !== undefined)
  const scale = (MULTIPLES.get(multiple) ?? 1) * upper.scale
  // timeit's `usec per loop` is a plain time.
  if (bottom === undefined || text.endsWith(' per loop')) return { ...upper, scale }
  const lower = termOf(bottom, true)
  return { scale: scale / lower.scale, name: `${upper.name ?? upper.word ?? ''}/${lower.name ?? lower.word ?? ''}` }
}

/** `train/loss` and `I/O` look like rates, but have no known unit in them. */
export const isPlain = (unit: PrintedUnit | undefined): boolean =>
  /^(?:s|B|bit|%|Hz|J|Wh?|V|flops|ops)(?:\/|$)|\/(?:s|op)$/.test(unit?.name ?? '')

function termOf(word: string, isInRate: boolean): PrintedUnit {
  if (word === '' || MULTIPLES.has(word)) return { scale: MULTIPLES.get(word) ?? 1 }
  // Alone, `m` may be minutes, metres or millions, so it must not pass for a word that can be ignored.
  if (/^[%mgtunµμ]$/.test(word)) return { scale: 1, name: word }
  const time = word !== 'Ms' && SECONDS.find(([names]) => names.test(word.toLowerCase()))
  if (time) return { scale: time[1], name: 's' }
  const [, prefix = '', physical] = /^([pnuµμmkKMGT]?)(Hz|J|Wh?|V)$/.exec(word) ?? []
  if (physical) return { scale: PREFIXES.get(prefix) ?? 1, name: physical }
  // Nothing is counted in thousandths of these, so `mb` is `MB`.
  const [, letter = '', binary, data] = /^([kmgtp]?)(i?)(b|bytes?|字节|bits?|bps|hz|flops?)$/i.exec(word) ?? []
  if (data) {
    const scale = PREFIXES.get(letter.toUpperCase() + (binary ? 'i' : '')) ?? 1
    return { scale, name: dataName(data, isInRate && /^[KMGT]i?b$/.test(word)) }
  }
  const [scale, noun] = splits(word).find(([size, rest]) => size >= 1 && COUNTED.test(rest)) ?? [1, word]
  return /^ops$/i.test(noun) ? { scale, name: 'ops' } : { scale, word: noun }
}

function dataName(data: string, isBits: boolean): string {
  if (/^bps$/i.test(data)) return data === 'Bps' ? 'B/s' : 'bit/s'
  if (isBits || /^bit/i.test(data)) return 'bit'
  return /^hz/i.test(data) ? 'Hz' : /^flop/i.test(data) ? 'flops' : 'B'
}

/** Each way to take a word as a prefix and the rest, starting with no prefix. */
function splits(word: string): [scale: number, rest: string][] {
  return [0, 1, 2].flatMap(length => {
    const [prefix, rest] = [word.slice(0, length), word.slice(length)]
    const scale = length <= word.length ? PREFIXES.get(prefix) : undefined
    // People write `mtok` for millions too. `mPa`, `mm` and `µmol` leave no doubt.
    const isDoubtful = /^[munp]$/.test(prefix) && /^\p{Ll}{2}/u.test(rest)
    return scale === undefined || isDoubtful ? [] : [[scale, rest] as [number, string]]
  })
}

/** A capital M is kept, since it may be all that tells mega from milli. */
function stem(word: string): string {
  const singular = word.toLowerCase().replace(/(?<=..)(?:ies|y|e?s|e)$/, '')
  const short = Object.keys(SHORT).find(long => long.replace(/e$/, '') === singular)
  return (word.startsWith('M') ? 'M' : '') + (short ? SHORT[short] : singular)
}

/** Two words that differ only in a prefix show that it is one, whatever the noun. */
function ratio(from: string, to: string): number | undefined {
  for (const [fromScale, fromNoun] of splits(from)) {
    const same = splits(to).find(([, noun]) => stem(noun) === stem(fromNoun))
    if (same) return fromScale / same[0]
  }
  return undefined
}

/** A value in `from`, which is already scaled, given in `to`. Undefined if they measure different things. */
export function converted(value: number, from: PrintedUnit, to: PrintedUnit): number | undefined {
  const [source, target] = [from.name ?? from.word, to.name ?? to.word]
  if (source === target) return value
  if (source === undefined || target === undefined) return (from.name ?? to.name) ? undefined : value
  if (source === 'm' && target === 's') return value * 60
  if (source === 's' && target === 'm') return value / 60
  const [top = '', bottom] = source.split('/')
  const [toTop = '', toBottom] = target.split('/')
  if (bottom === undefined || toBottom === undefined) {
    const factor = bottom === toBottom ? ratio(top, toTop) : undefined
    return factor && value * factor
  }
  const scaled = (amount: number, upper: string, lower: string): number | undefined => {
    const [up, down] = [ratio(upper, toTop), ratio(lower, toBottom)]
    return up && down && (amount * up) / down
  }
  return scaled(value, top, bottom) ?? scaled(1 / value, bottom, top)
}

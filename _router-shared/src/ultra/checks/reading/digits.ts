// The digits of a number as programs print them, with a decimal point or a decimal comma.

export type DecimalMark = '.' | ','

/** As the shell's `time`, Go and IPython print them: `0m1.204s`, `1h2m3s`, `1min 3s`. Not Keras's `1s 2ms/step`. */
const PARTS = /(?:\d{1,9} ?(?:d|h|min|m|s) ?){1,4}\d{1,9}(?:[.,]\d+)? ?(?:h|min|ms|m|s)(?![a-z\d/])/
/** `1:02:03` and `2:03.5`. A bare `2:03` may be hours or minutes. */
const CLOCK = /\d{1,9}:\d\d(?::\d\d(?:[.,]\d+)?|[.,]\d+)(?![\d:])/
const DURATION = new RegExp(`^(?:${PARTS.source}|${CLOCK.source})$`)
const PART_SECONDS: Record<string, number> = { d: 86_400, h: 3600, min: 60, m: 60, s: 1, ms: 1e-3 }
const DECIMAL =
  /(?:(?<![a-zA-Z\d])[-+−])?(?:(?:\d+(?:[.,_'’\u00a0\u202f]\d+){0,40}|(?<![.\w])\.\d+)(?:\.?[eE][-+]?\d+)?|(?<![a-zA-Z])(?:[nN]a[nN]|NAN|INF|[iI]nf(?:inity)?)(?![a-zA-Z])|∞)/

/** Whatever looks like one number, well formed or not, so that no part of `1,5` or `1.2.3` is taken for the whole. */
export const NUMBER = `(?:${PARTS.source}|${CLOCK.source}|${DECIMAL.source})`

const wellFormed = (mark: string, group: string): RegExp =>
  new RegExp(
    `^[-+−]?(?:\\d*|[1-9]\\d{0,2}([${group}_'’ \\u00a0\\u202f])(?:\\d\\d\\1)*\\d{3}(?:\\1\\d{3})*)(?:[${mark}]\\d*)?(?:e[-+]?\\d+)?$`,
    'i',
  )
const FORMS = { '.': wellFormed('.', ','), ',': wellFormed(',', '.') }

export const isDuration = (digits: string): boolean => DURATION.test(digits)

/** The marks with which these digits make a number: both for `1,163` and `980`, neither for `1.2.3`. */
export const marksOf = (digits: string): DecimalMark[] => (['.', ','] as const).filter(mark => FORMS[mark].test(digits))

/** `1,163` and `1.163`: a thousand times more with one mark than with the other. */
export const needsMark = (digits: string): boolean => /^[-+−]?[1-9]\d{0,2}[.,]\d{3}$/.test(digits)

/** Durations are in seconds. Undefined for digits that make no number; `nan` and `inf` give NaN. */
export function numberFrom(digits: string, usualMark: DecimalMark): number | undefined {
  if (!/\d/.test(digits)) return Number.NaN
  if (isDuration(digits)) return secondsIn(digits.replace(',', '.'))
  const marks = marksOf(digits)
  const mark = needsMark(digits) ? usualMark : marks[0]
  if (mark === undefined) return undefined
  const bare = digits.replace(mark === '.' ? /[,_'’\s]/g : /[._'’\s]/g, '')
  return Number(bare.replace(',', '.').replace('−', '-'))
}

function secondsIn(duration: string): number {
  if (duration.includes(':')) return duration.split(':').reduce((sum, part) => sum * 60 + Number(part), 0)
  const parts = [...duration.matchAll(/([\d.]+) ?([a-z]+)/g)]
  return parts.reduce((sum, [, count, name = '']) => sum + Number(count) * (PART_SECONDS[name] ?? 0), 0)
}

/** Only what is plainly a measurement is evidence: not the version `1.37`, the list `0,1` or the time `12:00:01,5`. */
const evidence = (mark: string, group: string): RegExp => {
  const fraction = `(?:\\d{1,20}${mark}(?:\\d\\d?|\\d{4,20})|\\d{4,20}${mark}\\d{3})`
  const unit = ' ?(?:[%±]|(?:[nuµμm]?s|sec|[kKMG]i?B|\\p{L}{1,12}/\\p{L}{1,12})(?!\\p{L}))'
  const certain = `0${mark}\\d{2,20}|\\d{1,3}(?:${group}\\d{3}){1,6}${mark}\\d{1,20}`
  return new RegExp(
    `(?<![\\w.,]|\\d:)(?:(?:${certain}|(?<=± {0,9})${fraction})(?![.,]?\\d)|${fraction}(?=${unit}))`,
    'u',
  )
}
const EVIDENCE = { '.': evidence('\\.', ','), ',': evidence(',', '\\.') }

/** The decimal marks that the measurements in a text are printed with. */
export const marksIn = (text: string): DecimalMark[] => (['.', ','] as const).filter(mark => EVIDENCE[mark].test(text))

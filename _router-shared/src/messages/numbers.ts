// Numbers as people read them.

type UnitSteps = [size: number, name: string][]

/** Checks are read in seconds and bytes, and shown in the unit that suits their size. */
const LARGER_UNITS: Record<string, UnitSteps> = {
  s: [
    [1, 's'],
    [1e-3, 'ms'],
    [1e-6, 'µs'],
    [1e-9, 'ns'],
  ],
  B: [
    [1e9, 'GB'],
    [1e6, 'MB'],
    [1e3, 'kB'],
    [1, 'B'],
  ],
}

/** By significant digits; at 0, the compact one. Making one costs far more than using it. */
const formats: Intl.NumberFormat[] = []

export function digits(value: number, significant = 3): string {
  const size = Math.abs(value)
  if (size !== 0 && (size < 1e-5 || size >= 1e15)) return value.toExponential(significant - 1).replace(/^-/, '−')
  const whole = Math.floor(Math.log10(size || 1)) + 1
  const most = Math.max(significant, whole)
  formats[most] ??= new Intl.NumberFormat('en', { maximumSignificantDigits: most })
  return formats[most].format(value + 0).replace('-', '−')
}

export const signed = (text: string): string => (/^(?:−|0(?![.\d]))/.test(text) ? text : `+${text}`)

export const percent = (share: number | undefined, significant = 3): string =>
  share === undefined ? '–' : `${digits(share * 100, significant)}%`

export function compact(count: number): string {
  // Not made at load, which would slow the start of a session.
  formats[0] ??= new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 })
  return formats[0].format(count).replace('K', 'k')
}

/** To the cent, and to two digits below ten cents. */
export function money(amount: number, currency: string): string {
  const figure = amount > 0 && amount < 0.1 ? digits(amount, 2) : amount.toFixed(2)
  return /\p{L}$/u.test(currency) ? `${figure} ${currency}` : currency + figure
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000)
  if (seconds < 60) return `${seconds < 10 ? Math.round(ms / 100) / 10 : seconds} s`
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60]
  if (hours > 0) return minutes ? `${hours} h ${minutes} min` : `${hours} h`
  return seconds % 60 ? `${minutes} min ${seconds % 60} s` : `${minutes} min`
}

export const timestamp = (at: number): string => `${new Date(at).toISOString().slice(0, 16).replace('T', ' ')} UTC`

export interface Scale {
  /** How many of the stored unit make one of the shown unit. */
  size: number
  unit: string
  show(value: number, significant?: number): string
}

/** One unit for every value of a measure, chosen by a typical one. */
export function scaleFor(typical: number, stored = ''): Scale {
  const [base = '', per] = stored.split('/')
  const steps = Object.hasOwn(LARGER_UNITS, base) ? LARGER_UNITS[base] : undefined
  const [size, name] = steps?.find(([step]) => Math.abs(typical) >= step) ?? [1, base]
  const unit = per === undefined ? name : `${name}/${per}`
  const suffix = /^(?:$|[%/])/.test(unit) ? unit : ` ${unit}`
  return { size, unit, show: (value, significant) => digits(value / size, significant) + suffix }
}

/** Enough digits to tell two values apart. */
export const digitsToTell = (a: number, b: number): number =>
  a === b ? 3 : Math.min(12, Math.max(3, Math.ceil(Math.log10(Math.abs(a / (a - b)))) + 1))

/** Seven digits in the stored unit, for workers, who must tell close rivals apart. */
export const quantity = (value: number, unit?: string): string =>
  `${Number(value.toPrecision(7))}${unit ? ` ${unit}` : ''}`

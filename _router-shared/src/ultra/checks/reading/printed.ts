// How a number was printed, and what the baseline's way of printing settles for a later run.
import { because, type Reason } from '../../../messages/reason.ts'
import { type DecimalMark, marksIn, marksOf, needsMark } from './digits.ts'
import type { Sighting } from './find-metric.ts'
import type { ValueSummary } from './series.ts'

/** Runs stored in format 1 have only `count` and `unit`. */
export interface Printed {
  /** How many values matched. */
  count: number
  unit?: string
  /** The word after a number that has no unit, as `errors`. */
  word?: string
  /** Which value counts, where there were several. */
  summary?: ValueSummary
  /** The name of its row in a table. */
  row?: string
  /** Its key was inside the lines of numbered steps, not at their start. */
  inSteps?: boolean
  /** Left out where nothing showed it. */
  decimalMark?: DecimalMark
  /** The last value as typed, and the unit that it was typed in, as `0.001 s`. */
  digits?: string
  typedIn?: string
  /** For a number with no unit: those that the output names without a number, one of which may be its own. */
  unitsElsewhere?: string[]
}

/** From the nearest evidence: the values themselves, their line, the baseline, the rest of the output. */
export function decimalMarkOf(
  sightings: Sighting[],
  texts: string[],
  baseline: Printed | undefined,
): DecimalMark | 'both' | undefined {
  const last = sightings.at(-1)
  if (!last || last.json?.isNumber) return '.'
  const plain = sightings.findLast(({ digits }) => /[.,]/.test(digits) && marksOf(digits).length === 1)
  if (plain) return marksOf(plain.digits)[0]
  const near = marksIn(last.before + last.digits + last.after)
  if (near.length === 1) return near[0]
  if (baseline?.decimalMark || !sightings.some(({ digits }) => needsMark(digits))) return baseline?.decimalMark
  const far = marksIn(texts.join('\n'))
  if (far.length === 2 && last.digits.includes(',')) return 'both'
  // Tools that ignore the locale print points in any output, so a point elsewhere proves nothing.
  return far.join() === ',' ? ',' : undefined
}

const onlyIn = (one: Printed, other: Printed): string | undefined =>
  one.unitsElsewhere?.find(unit => !other.unitsElsewhere?.includes(unit))

/** Why two runs cannot be compared although their units agree. */
export function mismatch(run: Printed, baseline: Printed): Reason | undefined {
  if (run.row && baseline.row && run.row !== baseline.row) return because('reading.otherRow', run.row, baseline.row)
  const [added, dropped] = [onlyIn(run, baseline), onlyIn(baseline, run)]
  if (added && dropped) return because('reading.unitElsewhere', added, dropped)
  const [now = '', then] = [run.digits, baseline.digits]
  if (then === undefined) return undefined
  const problem = because('reading.decimalMark', now, then)
  if (run.decimalMark) return needsMark(then) && run.decimalMark !== (baseline.decimalMark ?? '.') ? problem : undefined
  // With no evidence, a point was taken as decimal and a comma as thousands. These pairs speak against that:
  // `1.163` and `980`, `1.163` and `980,125`, or `1,163 ms` and `980 µs`.
  const isDoubtful =
    run.typedIn === baseline.typedIn
      ? /^\d\.\d{3} \d{3}$|^\d{3} \d\.\d{3}$|,\d{3} \d+\.|\.\d{3} \d+,/.test(`${now} ${then}`)
      : [now, then].some(digits => needsMark(digits) && digits.includes(','))
  return isDoubtful ? problem : undefined
}

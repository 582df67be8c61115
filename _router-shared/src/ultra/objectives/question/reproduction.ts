// Whether a quoted piece of an experiment's output came again in its reruns, to the letter or within its noise. Pure.
import jStat from 'jstat'
import type { Reproduced } from './claims.ts'

export const RERUNS = { least: 2, most: 5 }

/** The level of the prediction interval. It is high because one quotation may hold many numbers. */
const LEVEL = 0.999
/** Noise excuses no more than this factor, in all reruns but one. Otherwise any random number would reproduce. */
const WIDEST_FACTOR = 1.5

const NUMBER = /\d+(?:,\d{3}(?!\d))*(?:\.\d+)?(?:e[+-]?\d+)?/gi
const BLANK = '\0'

/** The text without its numbers, and without the spacing that their width changes. */
const frameOf = (text: string): string => text.replace(NUMBER, BLANK).replace(/\s+/g, '')
const numbersIn = (text: string): string[] => text.match(NUMBER) ?? []
const numberFrom = (written: string): number => Number(written.replaceAll(',', ''))

function placesOf(part: string, whole: string): number[] {
  const places = []
  for (let at = whole.indexOf(part); at >= 0; at = whole.indexOf(part, at + 1)) places.push(at)
  return places
}

type QuoteSpan = { start: number; end: number }

/** The numbers that a rerun printed in the quotation's place; undefined if it printed nothing like it. */
export function numbersAgain(output: string, { start, end }: QuoteSpan, rerun: string): string[] | undefined {
  const quote = output.slice(start, end)
  const [frame, whole] = [frameOf(quote), frameOf(rerun)]
  // The rows of a table share one frame, so the quoted row is known by its position among them.
  const lengthBefore = frameOf(output.slice(0, start)).length
  const row = placesOf(frame, frameOf(output)).filter(at => at < lengthBefore).length
  const at = placesOf(frame, whole)[row]
  if (at === undefined) return undefined
  const first = whole.slice(0, at).split(BLANK).length - 1
  return numbersIn(rerun).slice(first, first + numbersIn(quote).length)
}

/** Undefined while the reruns so far do not show it. */
export function reproduction(output: string, span: QuoteSpan, reruns: string[]): Reproduced | undefined {
  const rows = reruns.map(rerun => numbersAgain(output, span, rerun))
  if (reruns.length < RERUNS.least || rows.includes(undefined)) return undefined

  const varying = numbersIn(output.slice(span.start, span.end))
    .map((written, column) => ({ written, again: rows.map(each => each?.[column] ?? '') }))
    .filter(({ written, again }) => again.some(each => each !== written))
  if (varying.length > 0 && reruns.length < RERUNS.most) return undefined
  if (!varying.every(({ written, again }) => isWithinNoise(numberFrom(written), again.map(numberFrom))))
    return undefined
  const sorted = varying.map(({ again }) => again.toSorted((a, b) => numberFrom(a) - numberFrom(b)))
  return {
    reruns: reruns.length,
    ranges: sorted.map(each => `${each[0]}–${each.at(-1)}`),
    medians: sorted.map(each => each[(each.length - 1) / 2] as string),
  }
}

function isWithinNoise(value: number, again: number[]): boolean {
  const { length } = again
  const halfWidth =
    jStat.studentt.inv((1 + LEVEL) / 2, length - 1) * jStat.stdev(again, true) * Math.sqrt(1 + 1 / length)
  const far = again.filter(each => Math.max(each, value) > WIDEST_FACTOR * Math.min(each, value))
  return Math.abs(value - jStat.mean(again)) <= halfWidth && far.length <= 1
}

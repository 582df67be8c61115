// Whether a quotation really occurs in a text. Spacing, width, case and the style of quote marks may differ.

/** The least that folds by itself: a number, or a character with its accents. */
const UNIT = /\p{N}+(?:[.．]\p{N}+)*|\S\p{M}*/gu

const folded = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐‑–—]/g, '-')
    // Each number is bracketed, so that "limit 10" is not found in "limit 100".
    .replace(/\d+(\.\d+)*/g, '\0$&\x01')
    .replace(/\s+/g, '')

export const quotes = (text: string, quote: string): boolean =>
  folded(quote) !== '' && folded(text).includes(folded(quote))

/** Where the quotation stands, and the line, from 1, on which it starts. Undefined when it is not there. */
export function findQuote(text: string, quote: string): { start: number; end: number; line: number } | undefined {
  const wanted = folded(quote)
  const lines = text.split('\n')
  const foldedLines = lines.map(folded)
  const offset = wanted === '' ? -1 : foldedLines.join('').indexOf(wanted)
  if (offset < 0) return undefined

  /** Where the unit stands that holds this character of the folded text. */
  function placeOf(target: number): { start: number; end: number; line: number } {
    let [index, left, lineStart] = [0, target, 0]
    for (; left >= (foldedLines[index] as string).length; index++) {
      left -= (foldedLines[index] as string).length
      lineStart += (lines[index] as string).length + 1
    }
    const line = lines[index] as string
    for (const unit of line.matchAll(UNIT)) {
      left -= folded(unit[0]).length
      const start = lineStart + unit.index
      if (left < 0) return { start, end: start + unit[0].length, line: index + 1 }
    }
    return { start: lineStart, end: lineStart + line.length, line: index + 1 }
  }
  return { ...placeOf(offset), end: placeOf(offset + wanted.length - 1).end }
}

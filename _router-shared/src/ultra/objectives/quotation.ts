// Whether a quotation really occurs in a text. Spacing, width, case and the style of quote marks may differ.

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

/** The line, from 1, on which the quotation starts; undefined when it is not there. */
export function lineOfQuote(text: string, quote: string): number | undefined {
  const lines = text.split('\n').map(folded)
  let offset = folded(quote) === '' ? -1 : lines.join('').indexOf(folded(quote))
  if (offset < 0) return undefined
  for (const [index, { length }] of lines.entries()) {
    if (offset < length) return index + 1
    offset -= length
  }
  return undefined
}

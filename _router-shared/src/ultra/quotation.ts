// Whether a quotation really occurs in a text. Spacing, width, case and the style of quote marks may differ.

const folded = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐‑–—]/g, '-')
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

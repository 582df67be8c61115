// Ranks texts by the words of a query that they hold. A word counts for more the fewer texts hold it (IDF).

const segmenter = new Intl.Segmenter(undefined, { granularity: 'word' })

const folded = (text: string): string => text.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ')

export function wordsOf(text: string): string[] {
  const segments = [...segmenter.segment(folded(text))]
  return [...new Set(segments.flatMap(({ segment, isWordLike }) => (isWordLike ? segment : [])))]
}

/** Indexes of the texts that hold any word of the query, best first. The whole phrase counts as one more word. */
export function rankByWords(texts: string[], query: string): number[] {
  const all = texts.map(folded)
  const scores = new Map<number, number>()
  for (const word of new Set([...wordsOf(query), folded(query).trim()])) {
    const holders = all.flatMap((text, index) => (text.includes(word) ? index : []))
    const weight = Math.log(1 + all.length / holders.length)
    for (const index of holders) scores.set(index, (scores.get(index) ?? 0) + weight)
  }
  return [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0]).map(([index]) => index)
}

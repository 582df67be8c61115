import { wordsOf } from './words.js'

/** The `limit` most frequent words as [word, count]. Ties go to the word that comes first in the alphabet. */
export function topWords(text, limit = 10) {
  const counts = []
  for (const word of wordsOf(text)) {
    const entry = counts.find(([known]) => known === word)
    if (entry) entry[1]++
    else counts.push([word, 1])
  }
  return counts.sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, limit)
}

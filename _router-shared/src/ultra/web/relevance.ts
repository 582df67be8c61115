// Ranks texts by the words of a query that they hold. A word counts for more the fewer texts hold it (IDF).
import { escapeRegExp } from '../../text.ts'

const segmenter = new Intl.Segmenter(undefined, { granularity: 'word' })

const folded = (text: string): string => text.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ')

export function wordsOf(text: string): string[] {
  const segments = [...segmenter.segment(folded(text))]
  return [...new Set(segments.flatMap(({ segment, isWordLike }) => (isWordLike ? segment : [])))]
}

/** A match that scores less than this share of the best one is not worth its tokens. */
const LEAST_SHARE = 0.4

/** In a script with spaces a word must start one, and a short one must be whole. */
function patternOf(word: string): RegExp {
  if (!/^\w/.test(word)) return new RegExp(escapeRegExp(word))
  return new RegExp(`(?<![a-z\\d])${escapeRegExp(word)}${word.length < 4 ? '(?![a-z\\d])' : ''}`)
}

/** Indexes of the texts that match best, best first. The whole phrase counts as one more word. */
export function rankByWords(texts: string[], query: string): number[] {
  const all = texts.map(folded)
  const scores = new Map<number, number>()
  for (const pattern of [...new Set([...wordsOf(query), folded(query).trim()])].map(patternOf)) {
    const holders = all.flatMap((text, index) => (pattern.test(text) ? index : []))
    const weight = Math.log(1 + all.length / holders.length)
    for (const index of holders) scores.set(index, (scores.get(index) ?? 0) + weight)
  }
  const ranked = [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0])
  const [[, best] = [0, 0]] = ranked
  return ranked.flatMap(([index, score]) => (score >= LEAST_SHARE * best ? index : []))
}

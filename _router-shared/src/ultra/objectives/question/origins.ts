// How many independent origins some claims have. Whatever the engine or the method reviewer can link counts once.
import { type Claim, isFromWeb, type SourceGrade } from './claims.ts'
import { isSamePassage } from './duplicates.ts'
import { storedText } from './sources.ts'

/** So many words in a row are not written twice by chance. A Chinese character counts as a word. */
const SHINGLE = 10
const SHINGLES_TRIED = 60
/** The share of a text's shingles that a copy of it, or another edition, holds. */
const COPIED_SHARE = 0.5

const wordsIn = (text: string): string[] =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .match(/\p{Script=Han}|(?:(?!\p{Script=Han})[\p{L}\p{N}])+/gu) ?? []

/** Shingles, evenly spread over the text. */
function samplesOf(words: string[]): string[] {
  const starts = words.length - SHINGLE + 1
  const count = Math.min(SHINGLES_TRIED, starts)
  return Array.from({ length: count }, (_, index) => {
    const start = Math.floor((index * starts) / count)
    return words.slice(start, start + SHINGLE).join('')
  })
}

const isMostlyIn = (samples: string[], letters: string): boolean =>
  samples.length > 0 && samples.filter(sample => letters.includes(sample)).length >= COPIED_SHARE * samples.length

/** Gives the test of whether one claim's source holds most of the other's source, or of its quotation. */
export function copyFinder(dir: string): (a: Claim, b: Claim) => boolean {
  const texts = new Map<string, { letters: string; samples: string[] }>()
  function textOf(claim: Claim): { letters: string; samples: string[] } {
    const key = claim.stored?.file ?? claim.quote
    const known = texts.get(key)
    if (known) return known
    const words = wordsIn(storedText(dir, claim))
    const text = { letters: words.join(''), samples: samplesOf(words) }
    texts.set(key, text)
    return text
  }
  const isIn = (part: Claim, whole: Claim): boolean =>
    [samplesOf(wordsIn(part.quote)), textOf(part).samples].some(samples => isMostlyIn(samples, textOf(whole).letters))
  return (a, b) => isIn(a, b) || isIn(b, a)
}

export function originCounter(dir: string, grades: SourceGrade[]): (claims: Claim[]) => number {
  const areCopies = copyFinder(dir)
  const gradeOf = ({ source }: Claim): SourceGrade | undefined => grades.find(grade => grade.source === source)
  /** The project's files are one origin, and this run's experiments another. An ungraded page has its site's. */
  const nameOf = (claim: Claim): string =>
    isFromWeb(claim)
      ? wordsIn(gradeOf(claim)?.origin ?? new URL(claim.source).hostname).join(' ')
      : `:${claim.evidence}`
  const areLinked = (a: Claim, b: Claim): boolean =>
    nameOf(a) === nameOf(b) || ([a.evidence, b.evidence].includes('experiment') ? isSamePassage(a, b) : areCopies(a, b))

  return claims => {
    let groups: Claim[][] = []
    for (const claim of claims) {
      const linked = groups.filter(group => group.some(other => areLinked(claim, other)))
      groups = [...groups.filter(group => !linked.includes(group)), [claim, ...linked.flat()]]
    }
    // A copy adds nothing, even where its original was not recognised.
    return Math.max(1, groups.filter(group => group.some(claim => gradeOf(claim)?.kind !== 'copy')).length)
  }
}

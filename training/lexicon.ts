// Compiles lexicon.txt into the table that the classifier looks phrases up in.
import { normalise } from '../_router-shared/src/routing/normalise.ts'
import { type Lexicon, stem, tokenise } from '../_router-shared/src/routing/terms.ts'
import { readLines } from './examples.ts'

const HEADING = /^\[(.+)\]$/
const SEPARATOR = /, |(?<=[\u4e00-\u9fff]) /

export function readLexicon(): Lexicon {
  const table = new Map<string, string>()
  let concept = ''
  for (const line of readLines(new URL('lexicon.txt', import.meta.url))) {
    const heading = HEADING.exec(line)?.[1]
    concept = heading ?? concept
    for (const phrase of heading ? [] : line.split(SEPARATOR)) {
      const stems = tokenise(normalise(phrase)).map(stem)
      for (let length = 1; length < stems.length; length++) {
        const start = stems.slice(0, length).join(' ')
        table.set(start, table.get(start) ?? '')
      }
      const key = stems.join(' ')
      const taken = table.get(key)
      if (taken && taken !== concept)
        throw new Error(`lexicon.txt: "${phrase}" in [${concept}] is already in [${taken}]`)
      table.set(key, concept)
    }
  }
  return Object.fromEntries(table)
}

// From features to a class, with the cost of each mistake in mind, and to the reason for it.
import type { Feature } from './features.ts'
import { probabilities, type Weights } from './model.ts'
import { CLASSES, type MessageClass } from './tiers.ts'

export interface Classification {
  class: MessageClass
  /** False when another class came close; the router then leaves every tool in place. */
  sure: boolean
  /** The reason, in a few words. */
  why: string
}

/** Work taken for a question gets no guidance, and `ultra` is expensive, so both must win by a margin. */
const PREFERENCE: Record<MessageClass, number> = { direct: 0.55, react: 1, spec: 1, ultra: 0.6 }
const SURE_FROM = 0.85
const CUES_SHOWN = 2
const WEAKEST_CUE = 0.3

const READING: Record<MessageClass, string> = {
  direct: 'answerable in the reply',
  react: 'something to build or run',
  spec: 'about existing work',
  ultra: 'open-ended work',
}

function strongestCues(features: Feature[], weights: Weights, winner: number): string[] {
  const support = new Map<string, number>()
  for (const { name, value, cue } of features) {
    if (cue) support.set(cue, (support.get(cue) ?? 0) + value * (weights(name)?.[winner] ?? 0))
  }
  return [...support]
    .filter(([, strength]) => strength > WEAKEST_CUE)
    .sort((a, b) => b[1] - a[1])
    .slice(0, CUES_SHOWN)
    .map(([cue]) => cue)
}

export function decide(features: Feature[], weights: Weights): Classification {
  if (features.length === 0) return { class: 'direct', sure: false, why: 'no Chinese or English words' }
  const chances = probabilities(features, weights)
  const best = CLASSES.map((name, index) => ({ name, index, chance: chances[index] ?? 0 })).reduce((a, b) =>
    b.chance * PREFERENCE[b.name] > a.chance * PREFERENCE[a.name] ? b : a,
  )
  const cues = strongestCues(features, weights, best.index)
  return {
    class: best.name,
    // Without a word that it knows, the model goes by length and punctuation alone.
    sure: best.chance >= SURE_FROM && cues.length > 0,
    why: cues.length > 0 ? `${READING[best.name]}: ${cues.join(', ')}` : READING[best.name],
  }
}

// Multinomial logistic regression by stochastic gradient descent, seeded so that the same data gives the same weights.
import { type Feature, featuresOf } from '../_router-shared/src/routing/features.ts'
import { pack, type Scores, type StoredModel, softmax } from '../_router-shared/src/routing/model.ts'
import type { Lexicon } from '../_router-shared/src/routing/terms.ts'
import { CLASSES } from '../_router-shared/src/routing/tiers.ts'
import { seeded } from '../scripts/random.ts'
import { type Example, isChinese, readLines } from './examples.ts'

/** One fit depends on its shuffles and asides enough to flip borderline messages, so several are averaged. */
const FITS = 10
const EPOCHS = 30
const RATE = 0.1
const DECAY_PER_EPOCH = 0.96
/** Hiding features at random stops the model from leaning on any one of them, as unseen messages require. */
const DROPOUT = 0.4
const MIN_EXAMPLES = 2
/** The share of an example's target that is spread over all its defensible classes. */
const DOUBT = 0.7

interface Row {
  target: Scores
  inputs: { weights: Scores; value: number }[]
}

function emptyWeights(all: Feature[][]): Map<string, Scores> {
  const counts = new Map<string, number>()
  for (const { name } of all.flat()) counts.set(name, (counts.get(name) ?? 0) + 1)
  return new Map([...counts].filter(([, count]) => count >= MIN_EXAMPLES).map(([name]) => [name, CLASSES.map(() => 0)]))
}

const targetOf = ({ label, ok }: Example): Scores =>
  CLASSES.map(name => (ok.includes(name) ? DOUBT / ok.length : 0) + (name === label ? 1 - DOUBT : 0))

function addScaled(to: Scores, from: Scores, scale: number): void {
  for (let k = 0; k < to.length; k++) to[k] = (to[k] ?? 0) + (from[k] ?? 0) * scale
}

function learn({ target, inputs }: Row, rate: number, random: () => number): void {
  const shown = inputs.filter(() => random() >= DROPOUT)
  const scores = CLASSES.map(() => 0)
  for (const { weights, value } of shown) addScaled(scores, weights, value / (1 - DROPOUT))
  const excess = softmax(scores)
  addScaled(excess, target, -1)
  for (const { weights, value } of shown) addScaled(weights, excess, -rate * value)
}

/** Each example again, inside a greeting or aside of its language, which the model then learns to pass over. */
function withAsides(examples: Example[], random: () => number): Example[] {
  const asides = readLines(new URL('asides.txt', import.meta.url))
  return examples.map(example => {
    const fitting = asides.filter(aside => isChinese(aside) === isChinese(example.text))
    return {
      ...example,
      text: fitting[Math.floor(random() * fitting.length)]?.split('…').join(example.text) ?? example.text,
    }
  })
}

function fitOnce(
  written: Example[],
  ofWritten: Feature[][],
  lexicon: Lexicon,
  random: () => number,
): Map<string, Scores> {
  const wrapped = withAsides(written, random)
  const examples = [...written, ...wrapped]
  const features = [...ofWritten, ...wrapped.map(({ text }) => featuresOf(text, lexicon))]
  const table = emptyWeights(ofWritten)
  const rows = examples.map((example, i) => ({
    target: targetOf(example),
    inputs: (features[i] ?? []).flatMap(({ name, value }) => {
      const weights = table.get(name)
      return weights ? [{ weights, value }] : []
    }),
  }))
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    for (const weights of table.values()) addScaled(weights, weights, (DECAY_PER_EPOCH - 1) * (1 - epoch / EPOCHS))
    const shuffled = rows.map(row => ({ row, place: random() })).sort((a, b) => a.place - b.place)
    for (const { row } of shuffled) learn(row, RATE * (1 - epoch / EPOCHS), random)
  }
  return table
}

export function fit(written: Example[], lexicon: Lexicon): StoredModel {
  const random = seeded(1)
  const ofWritten = written.map(({ text }) => featuresOf(text, lexicon))
  const mean = new Map<string, Scores>()
  for (let count = 0; count < FITS; count++) {
    for (const [name, weights] of fitOnce(written, ofWritten, lexicon, random)) {
      const sum = mean.get(name) ?? CLASSES.map(() => 0)
      addScaled(sum, weights, 1 / FITS)
      mean.set(name, sum)
    }
  }
  return { lexicon, weights: pack(mean) }
}

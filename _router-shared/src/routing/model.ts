// The linear model as it is stored, and the probabilities that it gives.
import type { Feature } from './features.ts'
import type { Lexicon } from './terms.ts'
import { CLASSES } from './tiers.ts'

export interface StoredModel {
  lexicon: Lexicon
  /** Base64 of one record for each feature, in order of hash, so that loading builds no table. */
  weights: string
}

/** One number for each of `CLASSES`. */
export type Scores = number[]
export type Weights = (name: string) => Scores | undefined

// A record is the feature's hash, then a signed byte for each class.
const HASH_BYTES = 4
const RECORD_BYTES = HASH_BYTES + CLASSES.length
const STEPS_PER_UNIT = 40

/** FNV-1a. */
function hash(name: string): number {
  let value = 0x811c9dc5
  for (let i = 0; i < name.length; i++) value = Math.imul(value ^ name.charCodeAt(i), 0x01000193)
  return value
}

export function pack(weights: Map<string, Scores>): string {
  const records = Array.from(weights, ([name, row]) => ({
    id: hash(name),
    steps: row.map(w => Math.round(w * STEPS_PER_UNIT)),
  }))
    .filter(({ steps }) => steps.some(step => Math.abs(step) > 1))
    .sort((a, b) => a.id - b.id)
  const bytes = Buffer.alloc(records.length * RECORD_BYTES)
  for (const [i, { id, steps }] of records.entries()) {
    let at = bytes.writeInt32LE(id, i * RECORD_BYTES)
    for (const step of steps) at = bytes.writeInt8(step, at)
  }
  return bytes.toString('base64')
}

export function unpack(packed: string): Weights {
  const bytes = Buffer.from(packed, 'base64')
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  return name => {
    const wanted = hash(name)
    for (let low = 0, high = bytes.length / RECORD_BYTES; low < high; ) {
      const middle = (low + high) >> 1
      const at = middle * RECORD_BYTES
      const id = view.getInt32(at, true)
      if (id === wanted) return CLASSES.map((_, k) => view.getInt8(at + HASH_BYTES + k) / STEPS_PER_UNIT)
      if (id < wanted) low = middle + 1
      else high = middle
    }
    return undefined
  }
}

export function softmax(scores: Scores): Scores {
  const top = Math.max(...scores)
  const powers = scores.map(score => Math.exp(score - top))
  const total = powers.reduce((sum, power) => sum + power)
  return powers.map(power => power / total)
}

export function probabilities(features: Feature[], weights: Weights): Scores {
  let scores = CLASSES.map(() => 0)
  for (const { name, value } of features) {
    const row = weights(name)
    if (row) scores = scores.map((score, k) => score + value * (row[k] ?? 0))
  }
  return softmax(scores)
}

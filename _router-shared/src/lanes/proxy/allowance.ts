// Holds requests within caps on tokens and money. A request is sent only if the most that it can cost still fits.
import type { Caps } from '../../config/pools.ts'
import { CACHED_PER_TOKEN } from '../../config/pools-schema.ts'
import type { Usage } from '../../ultra/workers/workers.ts'
import { priced } from '../price.ts'
import { type ModelSource, NOT_OFFERED, type OfferedModel, offeredModel, type ProxyAnswer } from './models.ts'

/** Fewer than in an estimate, since this is a bound: code and Chinese come to about three. */
const BYTES_PER_TOKEN = 2.5
/** An answer is given less room than this only when the cap has no more. */
const USUAL_OUTPUT = 32_000
const LEAST_OUTPUT = 1000
/** Beyond the usual room, one request holds this share of what is left, so that others can go beside it. */
const MOST_HELD = 1 / 8

export type SpendingCaps = Partial<Pick<Caps, 'maxTokens' | 'maxCost'>>

export interface Spending {
  usage: Usage
  cost: number
}

export interface Allowance {
  caps: SpendingCaps
  spent(): Spending
  /** It has refused a request, or cut an answer short. */
  onSpent(cap: keyof SpendingCaps): void
}

/** Called before a request is sent, with the most that it can use. What it returns is told what it did use. */
export type Bookkeeper = (model: OfferedModel, most: Usage) => (usage: Usage | undefined) => void

const underWay = new WeakMap<Allowance, Map<Promise<unknown>, Spending>>()
const heldIn = (allowance: Allowance) =>
  underWay.get(allowance) ?? (underWay.set(allowance, new Map()).get(allowance) as Map<Promise<unknown>, Spending>)

/** The output tokens that each cap leaves for a request with this much input. */
function roomsIn(allowance: Allowance, { price }: OfferedModel, input: number) {
  const { maxTokens = Infinity, maxCost = Infinity } = allowance.caps
  const taken = [allowance.spent(), ...heldIn(allowance).values()]
  const sum = (part: (each: Spending) => number): number => taken.reduce((total, each) => total + part(each), 0)
  const isCacheSpent = sum(({ usage }) => usage.cached) + input > maxTokens * CACHED_PER_TOKEN
  const tokens = isCacheSpent ? 0 : maxTokens - sum(({ usage }) => usage.input + usage.output) - input
  const money = maxCost - sum(({ cost }) => cost) - (priced({ input, cached: 0, output: 0 }, price) ?? 0)
  const affordable = money < 0 ? 0 : price?.output ? (money * 1e6) / price.output : Infinity
  return [
    { allowance, cap: 'maxTokens' as const, room: Math.floor(tokens) },
    { allowance, cap: 'maxCost' as const, room: Math.floor(affordable) },
  ]
}

export function withinCaps(source: ModelSource, allowances: Allowance[], book: Bookkeeper): ModelSource {
  const ask: ModelSource['ask'] = async (request, onChunk, signal) => {
    const model = offeredModel(source.offer, request.id)
    if (!model) return NOT_OFFERED
    const input = Math.ceil(Buffer.byteLength(JSON.stringify(request)) / BYTES_PER_TOKEN)
    const limit = request.maxTokens ?? model.maxOutputTokens
    // A server may refuse a limit above its own, so where that is unknown none is sent until the cap is near.
    const wanted = limit ?? USUAL_OUTPUT
    const usual = Math.min(wanted, USUAL_OUTPUT)
    const tightest = () =>
      allowances.flatMap(each => roomsIn(each, model, input)).reduce((a, b) => (b.room < a.room ? b : a))

    let { allowance, cap, room } = tightest()
    while (room < usual && heldIn(allowance).size > 0) {
      await Promise.race(heldIn(allowance).keys())
      ;({ allowance, cap, room } = tightest())
    }
    if (signal.aborted) return {}
    if (room < Math.min(wanted, LEAST_OUTPUT)) {
      allowance.onSpent(cap)
      return { failure: { code: 'QUOTA', message: `the cap ${cap} leaves no room for another request` } }
    }

    const output = Math.min(wanted, room, Math.max(usual, Math.floor(room * MOST_HELD)))
    const most = { input, cached: 0, output }
    const settle = book(model, most)
    const answered: Promise<ProxyAnswer> = source
      .ask(output < wanted ? { ...request, maxTokens: output } : request, onChunk, signal)
      .then(answer => {
        for (const each of allowances) heldIn(each).delete(answered)
        settle(answer.usage)
        if (answer.cutOff && output < usual) allowance.onSpent(cap)
        return answer
      })
    for (const each of allowances) heldIn(each).set(answered, { usage: most, cost: priced(most, model.price) ?? 0 })
    return answered
  }
  return { offer: source.offer, ask }
}

// Everything that a run has paid for, at the prices of its terms.
import { priced } from '../../lanes/price.ts'
import type { Terms } from '../ledger/events.ts'
import type { Role } from '../ledger/records.ts'
import {
  type Attempt,
  addUsage,
  noUsage,
  type RunRequest,
  type RunTasks,
  type TaskState,
  tokensOf,
} from '../ledger/state.ts'
import type { Usage } from './workers.ts'

/** DSH's search is a model's request whose usage it does not pass on, so each is taken to use this much. */
export const searchUsage = (queries: number): Usage => ({ input: 10_000 * queries, cached: 0, output: 1000 * queries })

export interface BillItem {
  by: Role | 'lead' | 'search' | 'checks'
  /** Of a worker. */
  work?: { task: TaskState; attempt: Attempt }
  usage: Usage
  /** Absent without a price. */
  cost?: number
}

type Billed = RunRequest & RunTasks

export const attemptCost = ({ terms }: RunRequest, { usage, endpoint }: Attempt): number | undefined =>
  priced(usage, terms.prices?.endpoints[endpoint])

export function billOf(state: Billed): BillItem[] {
  const { leadUsage, searches } = state
  const price = state.terms.prices?.session
  const searched = searchUsage(searches)
  const items: BillItem[] = [
    { by: 'lead', usage: leadUsage, cost: priced(leadUsage, price) },
    ...[...state.tasks.values()].flatMap(task =>
      task.attempts.map(attempt => ({
        by: task.role,
        work: { task, attempt },
        usage: attempt.usage,
        cost: attemptCost(state, attempt),
      })),
    ),
    ...Object.entries(state.checksUsage).map(([endpoint, usage]) => ({
      by: 'checks' as const,
      usage,
      cost: priced(usage, state.terms.prices?.endpoints[endpoint]),
    })),
    {
      by: 'search',
      usage: searched,
      cost: price?.search === undefined ? priced(searched, price) : searches * price.search,
    },
  ]
  return items.filter(({ usage }) => tokensOf(usage) + usage.cached > 0)
}

export const usageOf = (items: BillItem[]): Usage => items.reduce((sum, item) => addUsage(sum, item.usage), noUsage())

export interface Cost {
  amount: number
  /** Some of it has no price, and is left out. */
  incomplete: boolean
}

/** Undefined when none of it has a price. */
export function costOf(items: Pick<BillItem, 'cost'>[]): Cost | undefined {
  const known = items.flatMap(item => item.cost ?? [])
  if (known.length === 0) return undefined
  return { amount: known.reduce((a, b) => a + b), incomplete: known.length < items.length }
}

export function billBy<Key>(state: Billed, keyOf: (item: BillItem) => Key): Map<Key, BillItem[]> {
  const groups = new Map<Key, BillItem[]>()
  for (const item of billOf(state)) {
    const key = keyOf(item)
    if (!groups.get(key)?.push(item)) groups.set(key, [item])
  }
  return groups
}

/** An endpoint that has left pools.json was still paid for. */
export function withEarlierPrices(terms: Terms, { prices: earlier }: Terms): Terms {
  const { prices } = terms
  if (!prices || !earlier) return terms
  const endpoints = { ...earlier.endpoints, ...prices.endpoints }
  return { ...terms, prices: { ...prices, session: prices.session ?? earlier.session, endpoints } }
}

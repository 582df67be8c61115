// Which approaches a round's researchers get: new ones where there are any, else the least used stock ones.
import { type Static, Type } from '@sinclair/typebox'
import { parse } from 'yaml'
import { closed, text } from '../../shape.ts'
import type { Approach, Survey } from '../ledger/records.ts'
import type { RunRounds, RunTasks } from '../ledger/state.ts'
import { tokensOf } from '../ledger/state.ts'
import type { Steps } from '../objectives/kind.ts'

/** For how many rounds a researcher's suggestion stays on offer. */
const SUGGESTIONS_LAST = 3

export const ApproachSchema = closed({
  title: text('A few words'),
  detail: text('What to try and where'),
})

export const FilesSchema = Type.Array(text(), {
  maxItems: 12,
  description: 'What every researcher must read, as `path` or `path:from-to` lines. It is put into its brief',
})

/** How a librarian splits a task. */
export const SplitSchema = closed({
  notes: text('What researchers must know, risks included. At most 200 words'),
  leads: Type.Array(
    closed({
      ...ApproachSchema.properties,
      after: Type.Optional(Type.Integer({ minimum: 0, description: 'Index, from 0, of an earlier part it needs' })),
    }),
    { minItems: 1, maxItems: 12, description: 'Most promising first' },
  ),
  shared: Type.Optional(Type.Boolean({ description: 'The leads are parts of one solution, not rivals' })),
  files: Type.Optional(FilesSchema),
  lookUp: Type.Optional(text('Rarely: a question for the web, whose answer researchers cannot do without')),
})
export type Split = Static<typeof SplitSchema> & Partial<Pick<Survey, 'size'>>

const keyOf = ({ title, start }: Approach): string => `${title.trim().toLowerCase()} ${start?.join() ?? 'best'}`

export const distinct = <Each extends Approach>(approaches: Each[]): Each[] =>
  approaches.filter((each, at) => approaches.findIndex(other => keyOf(other) === keyOf(each)) === at)

/** How often an approach was followed. One whose researcher failed or was cut off gets one more chance, and one whose
 * researcher never started, or had to wait for the user, loses none. */
export function countUses({ tasks }: RunTasks): (approach: Approach) => number {
  const uses = new Map<string, number>()
  const usesOf = (approach: Approach): number => uses.get(keyOf(approach)) ?? 0
  for (const { lead, result, wasPutToUser } of tasks.values()) {
    const share = wasPutToUser ? 0 : !result?.problem ? 1 : tokensOf(result.usage) > 0 ? 0.5 : 0
    if (lead) uses.set(keyOf(lead), usesOf(lead) + share)
  }
  return usesOf
}

/** What the latest rounds suggested, newest first. */
export const suggestedLately = ({ rounds }: RunRounds, count = SUGGESTIONS_LAST): Approach[] =>
  rounds
    .slice(-count)
    .reverse()
    .flatMap(summary => summary.leads)

/** `different`: the last round before a plateau, which tries another tree or something different in kind. */
export function pickApproaches(
  state: RunTasks,
  offer: Steps['approaches'],
  round: number,
  width: number,
  different: boolean,
): Approach[] {
  const usesOf = countUses(state)
  const unused = offer
    .found(round, width)
    .filter(approach => usesOf(approach) < 1 && (!different || approach.start || approach.redo))
  const groups: Record<string, Record<string, string>> = parse(offer.stock)
  const stock = (different ? ['different', 'usual'] : ['usual', 'different']).flatMap(group =>
    Object.entries(groups[group] ?? {})
      .map(([title, detail]) => ({ title, detail }))
      .sort((a, b) => usesOf(a) - usesOf(b)),
  )
  const offered = offer.stockIsLastResort && round > 1 && unused.length > 0 ? unused : [...unused, ...stock]
  return distinct(offered).slice(0, width)
}

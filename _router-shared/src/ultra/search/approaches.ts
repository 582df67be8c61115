// Which approaches a round's researchers get: new ones where there are any, else the least used stock ones.
import { parse } from 'yaml'
import type { Approach, Survey } from '../ledger/records.ts'
import type { RunObjective, RunRounds, RunTasks } from '../ledger/state.ts'
import type { Steps } from '../objectives/kind.ts'

/** For how many rounds a researcher's suggestion stays on offer. */
const SUGGESTIONS_LAST = 3

const keyOf = ({ title }: Approach): string => title.trim().toLowerCase()

/** What the latest rounds suggested, newest first. */
export const suggestedLately = ({ rounds }: RunRounds, count = SUGGESTIONS_LAST): Approach[] =>
  rounds
    .slice(-count)
    .reverse()
    .flatMap(summary => summary.leads)

/** `different`: the last round before a plateau, which tries something different in kind. */
export function pickApproaches(
  { survey, tasks }: RunObjective & RunTasks,
  offer: Steps['approaches'],
  round: number,
  width: number,
  different: boolean,
): Survey['leads'] {
  if (round === 1 && survey?.shared) return survey.leads.slice(0, width)
  const uses = new Map<string, number>()
  const usesOf = (approach: Approach): number => uses.get(keyOf(approach)) ?? 0
  // An approach whose researcher failed or was cut off gets one more chance.
  for (const { lead, result } of tasks.values()) {
    if (lead) uses.set(keyOf(lead), usesOf(lead) + (result?.problem ? 0.5 : 1))
  }
  const unused = different ? [] : offer.found(round, width).filter(approach => usesOf(approach) < 1)
  const groups: Record<string, Record<string, string>> = parse(offer.stock)
  const stock = (different ? ['different', 'usual'] : ['usual', 'different']).flatMap(group =>
    Object.entries(groups[group] ?? {})
      .map(([title, detail]) => ({ title, detail }))
      .sort((a, b) => usesOf(a) - usesOf(b)),
  )
  const offered = offer.stockIsLastResort && round > 1 && unused.length > 0 ? unused : [...unused, ...stock]
  const distinct = new Map(offered.map(each => [keyOf(each), { title: each.title, detail: each.detail }]))
  return [...distinct.values()].slice(0, width)
}

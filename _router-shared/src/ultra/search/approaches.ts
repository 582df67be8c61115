// Which leads a round's researchers get: fresh ones where there are any, else the least used stock ones.
import { parse } from 'yaml'
import type { Approach, Survey } from '../ledger/records.ts'
import type { RunState } from '../ledger/state.ts'
import lensesYaml from '../lenses.yaml'

const LENSES: Record<RunState['brief']['kind'], { usual: Approach[]; different: Approach[] }> & { contrary: Approach } =
  parse(lensesYaml)

/** For how many rounds a researcher's suggestion stays on offer. */
const SUGGESTIONS_LAST = 3

const keyOf = ({ title }: Approach): string => title.trim().toLowerCase()

/** `different`: the last round before a plateau, which tries something different in kind. */
export function pickApproaches(state: RunState, round: number, width: number, different: boolean): Survey['leads'] {
  const { kind } = state.brief
  if (round === 1 && state.survey?.shared) return state.survey.leads.slice(0, width)

  const uses = new Map<string, number>()
  const usesOf = (lead: Approach): number => uses.get(keyOf(lead)) ?? 0
  // A lead whose researcher failed or was cut off gets one more chance.
  for (const { lead, result } of state.tasks.values()) {
    if (lead) uses.set(keyOf(lead), usesOf(lead) + (result?.problem ? 0.5 : 1))
  }
  const fresh = different ? [] : leadsFound(state, round, width).filter(lead => usesOf(lead) < 1)
  const groups = different ? (['different', 'usual'] as const) : (['usual', 'different'] as const)
  const stock = groups.flatMap(group => LENSES[kind][group].toSorted((a, b) => usesOf(a) - usesOf(b)))
  // A question's later rounds are as wide as its gaps: a worker without a gap would only find the same again.
  const offered = kind === 'question' && round > 1 && fresh.length > 0 ? fresh : [...fresh, ...stock]
  const distinct = new Map(offered.map(lead => [keyOf(lead), { title: lead.title, detail: lead.detail }]))
  return [...distinct.values()].slice(0, width)
}

/** From the survey and from earlier rounds, most promising first. */
function leadsFound({ brief, survey, rounds }: RunState, round: number, width: number): Approach[] {
  const surveyed = survey?.leads ?? []
  const suggested = (count: number): Approach[] =>
    rounds
      .slice(-count)
      .reverse()
      .flatMap(summary => summary.leads)
  switch (brief.kind) {
    case 'metric':
      return [...surveyed, ...suggested(SUGGESTIONS_LAST)]
    case 'criteria':
      // Rival approaches were written for the original tree; after a round, the checks that fail say more.
      return [...(round === 1 || survey?.shared ? surveyed : []), ...suggested(SUGGESTIONS_LAST)]
    case 'question':
      // Each round names all gaps anew. A lone researcher looks for contrary evidence in the second.
      return round === 1 ? [...(width > 1 ? [LENSES.contrary] : []), ...surveyed] : [LENSES.contrary, ...suggested(1)]
  }
}

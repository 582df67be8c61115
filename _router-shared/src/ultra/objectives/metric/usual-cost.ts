// A metric can always be improved a little more. Unless the user says how far to go, the cost decides.
import { DEFAULT_CAPS } from '../../../config/pools-schema.ts'
import type { Role } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { tokensOf } from '../../ledger/state.ts'
import type { MetricObjective } from './objective.ts'

/** How many times one agent's tokens a run may plan to spend. */
const TIMES_ONE_AGENT = 3
/** So few tokens are not worth saving. */
const ALWAYS_ALLOWED = 50_000
/** As shares of a researcher's tokens, from docs/benchmarks.md. */
const SHARES = { planner: 0.2, monitor: 0.25, verifier: 0.4 }
const ASKS_FOR_MORE = ['reopened.cap', 'reopened.planner', 'reopened.usualCost']

const sum = (values: number[]): number => values.reduce((total, each) => total + each, 0)

/** False once the user has said how far to go: by a target, a size or a cap of this run, `maxRounds`, or a resume. */
export function keepsToUsualCost({ brief, terms, reopenings, objective }: RunState): boolean {
  const { maxRounds, maxHours, maxTokens, maxCost } = { ...brief.caps, ...terms.chosen }
  const isChosen =
    maxRounds ??
    maxHours ??
    maxTokens ??
    maxCost ??
    ((objective as MetricObjective | undefined) ?? brief).metric?.target
  return (
    isChosen === undefined &&
    !brief.sizeFromUser &&
    terms.caps.maxRounds === DEFAULT_CAPS.maxRounds &&
    reopenings.every(({ why }) => !ASKS_FOR_MORE.includes(why.code))
  )
}

/** One agent is taken to cost what the survey and the costliest researcher did. A second round is always allowed. */
export function researchersAffordable(state: RunState, round: number): number {
  if (state.kept.length === 0 || !keepsToUsualCost(state)) return Infinity
  // Without this round's planner, so that a run that is resumed after it decides as it did before.
  const earlier = [...state.tasks.values()].filter(task => task.round < round)
  const tokensBy = (wanted?: Role): number[] =>
    earlier.flatMap(({ role, result }) => (result && role === (wanted ?? role) ? tokensOf(result.usage) : []))
  const researcher = Math.max(1, ...tokensBy('researcher'))
  const oneAgent = sum(tokensBy('librarian')) + researcher
  const allowed = Math.max(ALWAYS_ALLOWED, TIMES_ONE_AGENT * oneAgent)
  const left = allowed - tokensOf(state.leadUsage) - sum(tokensBy()) - (SHARES.planner + SHARES.verifier) * researcher
  return Math.max(round === 2 ? 1 : 0, Math.floor(left / ((1 + SHARES.monitor) * researcher)))
}

// What a run's state adds up to: attempts, tokens, and whether the ensemble paid.
import type { Ending, Role, Verification } from '../ultra/ledger/records.ts'
import { type Attempt, addUsage, noUsage, type RunState, type TaskState, tokensOf } from '../ultra/ledger/state.ts'
import type { Usage } from '../ultra/workers/workers.ts'

export const ratio = (part: number, whole: number): number | undefined => (whole > 0 ? part / whole : undefined)

export const attemptsOf = (state: RunState): { task: TaskState; attempt: Attempt }[] =>
  [...state.tasks.values()].flatMap(task => task.attempts.map(attempt => ({ task, attempt })))

export const sizeOf = ({ brief, survey }: RunState): 'M' | 'L' =>
  brief.sizeFromUser ? brief.size : (survey?.size ?? brief.size)

export const kindOf = ({ brief, objective }: RunState): RunState['brief']['kind'] => objective?.kind ?? brief.kind

/** The verification behind a change that can be applied. A finalist that was ruled out has no gain to report. */
export function verifiedResult({ ending, verifications }: RunState): Verification | undefined {
  if (ending?.outcome !== 'verified' && ending?.outcome !== 'partial') return undefined
  return verifications[(ending.verification ?? 0) - 1]
}

/** A blocked run has a change too, which is only for reading. */
export const verifiedChange = (state: RunState): Ending['change'] => verifiedResult(state) && state.ending?.change

/** Whether a set is more than one candidate on its own base, whose ruling already tells of its failure. */
export function isCombination({ candidates }: RunState, ids: number[]): boolean {
  const last = candidates[(ids.at(-1) ?? 0) - 1]
  return !last || `${[...last.base, last.id]}` !== `${ids}`
}

/** Candidates, or for a question claims. */
export function tally({ candidates, claims }: RunState) {
  const fates = candidates.flatMap(({ ruling }) => ruling?.fate ?? [])
  return {
    attempts: candidates.length + claims.length,
    judged: fates.length + claims.filter(claim => claim.accepted !== undefined).length,
    kept: fates.filter(fate => fate === 'kept').length + claims.filter(claim => claim.accepted).length,
    duplicates: fates.filter(fate => fate === 'duplicate').length + claims.filter(claim => claim.duplicate).length,
  }
}

export function usageBy<Key>(state: RunState, keyOf: (task: TaskState, attempt: Attempt) => Key): Map<Key, Usage> {
  const totals = new Map<Key, Usage>()
  for (const { task, attempt } of attemptsOf(state)) {
    const key = keyOf(task, attempt)
    totals.set(key, addUsage(totals.get(key) ?? noUsage(), attempt.usage))
  }
  return totals
}

/** The workers' time added up, and the time during which at least one was working. */
function workTime(state: RunState): { workMs: number; busyMs: number } {
  const attempts = attemptsOf(state).sort((a, b) => a.attempt.startedAt - b.attempt.startedAt)
  let [workMs, busyMs, reached] = [0, 0, 0]
  for (const { attempt } of attempts) {
    const end = attempt.endedAt ?? state.updatedAt
    workMs += Math.max(0, end - attempt.startedAt)
    busyMs += Math.max(0, end - Math.max(reached, attempt.startedAt))
    reached = Math.max(reached, end)
  }
  return { workMs, busyMs }
}

export function ensembleFigures(state: RunState) {
  const { judged, kept, duplicates } = tally(state)
  const failed = [...state.tasks.values()].filter(task => task.result && task.attempts.some(each => each.problem))
  const { workMs, busyMs } = workTime(state)
  const research = usageBy(state, task => task.role).get('researcher') ?? noUsage()
  const coordinationTokens = tokensOf(state.usage) - tokensOf(research)
  return {
    acceptance: ratio(kept, judged),
    duplicateRate: ratio(duplicates, judged),
    failedTasks: failed.length,
    recoveredTasks: failed.filter(({ result }) => result?.output !== undefined && !result.problem).length,
    workMs,
    busyMs,
    speedUp: ratio(workMs, busyMs),
    coordinationTokens,
    coordinationShare: ratio(coordinationTokens, tokensOf(state.usage)),
  }
}

export function roundFigures(state: RunState) {
  const usage = usageBy(state, task => task.round)
  const widths = new Map<number, number>()
  for (const { role, round } of state.tasks.values()) {
    if (role === 'researcher') widths.set(round, (widths.get(round) ?? 0) + 1)
  }
  return state.rounds.map(({ round, gained, progress }) => {
    const tokens = tokensOf(usage.get(round) ?? noUsage())
    const researchers = widths.get(round) ?? 0
    return { round, researchers, kept: gained.length, gain: progress, tokens, gainPerToken: ratio(progress, tokens) }
  })
}

/** For each reviewing role that ran: its models, and whether no researcher used any of them. */
export function independence(state: RunState): { role: Role; models: string[]; different: boolean }[] {
  const attempts = attemptsOf(state)
  const modelsOf = (role: Role): string[] => [
    ...new Set(attempts.filter(({ task }) => task.role === role).map(({ attempt }) => attempt.model)),
  ]
  const researchers = modelsOf('researcher')
  return (['monitor', 'skeptic', 'verifier'] as const)
    .map(role => ({ role, models: modelsOf(role) }))
    .filter(({ models }) => models.length > 0)
    .map(each => ({ ...each, different: !each.models.some(model => researchers.includes(model)) }))
}

// What a run's state adds up to: attempts, tokens, and whether the ensemble paid.
import type { Candidate, Fate, Role } from '../ultra/ledger/records.ts'
import type { RunTasks } from '../ultra/ledger/state.ts'
import {
  type Attempt,
  addUsage,
  isRuledOn,
  noUsage,
  type RunState,
  type TaskState,
  tokensOf,
  withParents,
} from '../ultra/ledger/state.ts'
import { kindOf } from '../ultra/objectives/kind.ts'
import { type BillItem, billBy, billOf, costOf } from '../ultra/workers/bill.ts'
import type { Usage } from '../ultra/workers/workers.ts'
import type { Tally } from './kind-report.ts'

export const ratio = (part: number, whole: number): number | undefined => (whole > 0 ? part / whole : undefined)

export const attemptsOf = (state: RunTasks): { task: TaskState; attempt: Attempt }[] =>
  [...state.tasks.values()].flatMap(task => task.attempts.map(attempt => ({ task, attempt })))

/** 0 before the first. */
export const currentRound = ({ plans }: RunTasks): number =>
  [...plans.values()].findLast(plan => plan.round > 0)?.round ?? 0

export const sizeOf = ({ brief, survey }: RunState): 'M' | 'L' =>
  brief.sizeFromUser ? brief.size : (survey?.size ?? brief.size)

/** The candidates that its researcher began with, oldest first. It may have been moved onto others since. */
export const builtOn = ({ startedFrom, parents }: Candidate): number[] => startedFrom ?? parents

/** Whether a set is more than one candidate on its own base, whose ruling already tells of its failure. */
export function isCombination({ candidates }: RunState, ids: number[]): boolean {
  const last = candidates[(ids.at(-1) ?? 0) - 1]
  return !last || `${withParents(last)}` !== `${ids}`
}

export function tally(state: RunState): Tally {
  const { candidates } = state
  const count = (fate: Fate): number => candidates.filter(({ status }) => status === fate).length
  return (
    kindOf(state).report.attempts?.tally(state) ?? {
      attempts: candidates.length,
      judged: candidates.filter(isRuledOn).length,
      kept: count('kept'),
      duplicates: count('duplicate'),
      round: candidates.at(-1)?.round ?? 0,
    }
  )
}

export function usageBy<Key>(state: RunTasks, keyOf: (task: TaskState, attempt: Attempt) => Key): Map<Key, Usage> {
  const totals = new Map<Key, Usage>()
  for (const { task, attempt } of attemptsOf(state)) {
    const key = keyOf(task, attempt)
    totals.set(key, addUsage(totals.get(key) ?? noUsage(), attempt.usage))
  }
  return totals
}

export function costJson(state: RunState) {
  const cost = costOf(billOf(state))
  const amounts = (keyOf: (item: BillItem) => string | undefined) =>
    Object.fromEntries([...billBy(state, keyOf)].flatMap(([key, items]) => (key ? [[key, costOf(items)?.amount]] : [])))
  return (
    cost && {
      total: cost.amount,
      currency: state.terms.prices?.currency ?? '',
      incomplete: cost.incomplete,
      byRole: amounts(item => item.by),
      byLane: amounts(item => item.work?.attempt.lane),
    }
  )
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
export function independence(state: RunTasks): { role: Role; models: string[]; different: boolean }[] {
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

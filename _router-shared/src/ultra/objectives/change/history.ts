// What a run has tried and learned, as workers are told it.
import { inEnglish } from '../../../messages/reason.ts'
import { bullets, oneLine } from '../../../text.ts'
import type { CandidateState, RunState, RunTasks } from '../../ledger/state.ts'
import { outputOf } from '../../ledger/state.ts'
import { wholeSentences } from '../../workers/briefing.ts'
import type { Tree } from '../../workspace/store.ts'
import { kindOf } from '../kind.ts'
import { isHonest, workOf } from './claim-sheet.ts'
import { findingsAgainst } from './findings.ts'

/** What each planner hands in, and the next one reads. */
export interface PlannerMemory {
  account: string
  files?: string[]
  /** The tree that it saw. */
  tree: Tree
  /** Winners that conflict and are not worth redoing. */
  skip?: number[]
}

export const plannerMemories = (state: RunTasks): PlannerMemory[] =>
  [...state.tasks.values()].flatMap(({ id, role }) => (role === 'planner' && outputOf<PlannerMemory>(state, id)) || [])

export const accountOf = (state: RunTasks, bytes = 4000): string =>
  wholeSentences(plannerMemories(state).findLast(({ account }) => account)?.account ?? '', bytes)

/** One line: the candidate, what became of it and why. */
export function outcomeOf(state: RunState, candidate: CandidateState): string {
  const { id, title, status, score, reason, startedFrom } = candidate
  const fate = status === 'frozen' || status === 'approved' ? 'not measured yet' : status
  const from = startedFrom && (startedFrom.length > 0 ? `from #${startedFrom.at(-1)}` : 'from the original')
  const measured = score && kindOf(state).checks?.describeScore(state, score)
  // Why a finalist was dropped may tell of a held-out check.
  const why = reason && !['kept', 'no-gain', 'dropped'].includes(status) ? ` ${oneLine(inEnglish(reason), 400)}.` : ''
  const found = findingsAgainst(state, candidate).map(text => ` The verifier found: ${wholeSentences(text, 400)}`)
  return `#${id} ${title} (${[fate, from, measured].filter(Boolean).join(', ')}).${why}${found.join('')}`
}

/** With all that its author said of it. `bytes` limits each piece. */
export function reportOf(state: RunState, candidate: CandidateState, bytes = Infinity): string {
  if (!isHonest(candidate)) return outcomeOf(state, candidate)
  const { negativeResults = [], limitations = [] } = state.tasks.get(candidate.task)?.result ?? {}
  const said = {
    Change: candidate.summary,
    Files: candidate.files.slice(0, 10).join(', '),
    Lesson: candidate.lesson,
    'Did not work': negativeResults.join(' '),
    Limitations: limitations.join(' '),
    Suggests: workOf(state, candidate)
      ?.sheet.next?.map(({ title, detail }) => `${title}: ${detail}`)
      .join(' '),
  }
  const lines = Object.entries(said).flatMap(([label, text]) =>
    text ? `${label}: ${wholeSentences(text, bytes)}` : [],
  )
  return `${outcomeOf(state, candidate)}\n${bullets(lines)}`
}

export const lessonsOf = (state: RunState, candidates: CandidateState[], bytes: number): string =>
  bullets(
    candidates.map(each =>
      `${outcomeOf(state, each)} ${isHonest(each) ? wholeSentences(each.lesson, bytes) : ''}`.trim(),
    ),
  )

/** The attempts just before this round, each with its lesson. */
export const latestLessons = (state: RunState, round: number): string =>
  lessonsOf(state, state.candidates.filter(candidate => candidate.round < round).slice(-4), 700)

export const latestOutcomes = (state: RunState, round: number, count: number): string =>
  bullets(
    state.candidates
      .filter(candidate => candidate.round < round)
      .slice(-count)
      .map(each => outcomeOf(state, each)),
  )

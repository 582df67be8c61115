// The objective and the run's history, as workers are told them. None of it grows with the rounds.
import { digits } from '../../../messages/numbers.ts'
import { inEnglish } from '../../../messages/reason.ts'
import { bullets, oneLine } from '../../../text.ts'
import { describeReading } from '../../checks/check.ts'
import { isScaffolding, SCAFFOLDING } from '../../integrity/file-policy.ts'
import type { CandidateState, RunObjective, RunRequest, RunState } from '../../ledger/state.ts'
import { shorten } from '../../workers/briefing.ts'
import { kindOf, meritOf, scoreText } from '../kind.ts'
import { candidateOf } from './candidates.ts'
import type { ChangeObjective } from './objective.ts'
import { objectiveOf } from './objective.ts'

const LEADERS_SHOWN = 3
const LESSONS_SHOWN = 5

export function describeChecks(state: RunRequest & RunObjective): string {
  const objective = objectiveOf(state)
  const scored = kindOf(state).checks?.describe(state) ?? []
  const guards = objective.guards.map(({ name, command, limit, worst, failsBecause }) => {
    const bound =
      limit && worst !== undefined ? `; ${describeReading(limit.read)} must be no worse than ${digits(worst, 4)}` : ''
    if (failsBecause === 'origin')
      return `Fails today, and no test in it that passes may break, "${name}": \`${command}\``
    if (failsBecause) return `Must pass once the work is done, "${name}": \`${command}\``
    return `Must keep passing, "${name}": \`${command}\`${bound}`
  })
  return bullets([
    ...(objective.setup ? [`Run first in a fresh copy: \`${objective.setup}\``] : []),
    ...scored,
    ...guards,
  ])
}

export function describeProtected({ protect, checkFiles }: ChangeObjective): string {
  const named = [...protect, ...checkFiles.filter(path => !isScaffolding(path))]
  return `Existing tests, test settings, ${oneLine([`${SCAFFOLDING}/`, ...named].join(', '), 600)}`
}

function entry(state: RunState, { id, title, status, score }: CandidateState): string {
  const measured = score ? `, score ${scoreText(state, score)}` : ''
  const fate = status === 'frozen' || status === 'approved' ? 'not measured yet' : status
  return `#${id} ${shorten(title, 50)} (${fate}${measured})`
}

export function leaderboardHead(state: RunState, parents: number[]): string {
  const kept = parents.map(id => candidateOf(state, id)).sort((a, b) => meritOf(state, b) - meritOf(state, a))
  return bullets(kept.slice(0, LEADERS_SHOWN).map(each => entry(state, each)))
}

export function forumLessons(state: RunState, round: number): string {
  return bullets(
    state.candidates
      .filter(candidate => candidate.round < round)
      .slice(-LESSONS_SHOWN)
      .map(candidate => {
        const { status, reason, lesson } = candidate
        const why = reason && status !== 'kept' && status !== 'no-gain' ? `${shorten(inEnglish(reason), 110)}. ` : ''
        return `${entry(state, candidate)}. ${shorten(why + lesson, 200)}`
      }),
  )
}

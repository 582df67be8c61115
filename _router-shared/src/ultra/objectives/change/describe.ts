// The objective and the run's history, as workers are told them. None of it grows with the rounds.
import { bullets, clip, fenced, oneLine } from '../../../text.ts'
import type { Metric, Reading } from '../../checks/check.ts'
import { SCAFFOLDING } from '../../integrity/file-policy.ts'
import type { CandidateState, RunState } from '../../ledger/state.ts'
import { shorten } from '../shorten.ts'
import type { ChangeObjective } from './objective.ts'

const LEADERS_SHOWN = 3
const LESSONS_SHOWN = 5

export const number = (value: number): string => `${Number(value.toPrecision(4))}`

export const percent = (share: number): string => `${number(100 * share)}%`

export const quantity = (value: number, unit?: string): string => `${number(value)}${unit ? ` ${unit}` : ''}`

const how = ({ from, key }: Reading): string => (from === 'time' ? 'its wall time in seconds' : `its output (${key})`)

const describeMetric = ({ direction, name, command, read }: Metric): string =>
  `Metric to ${direction}, "${name}": \`${command}\`, read from ${how(read)}`

export function describeChecks(objective: ChangeObjective): string {
  const scored =
    objective.kind === 'metric'
      ? [describeMetric(objective.metric)]
      : [
          ...objective.criteria.map(({ name, command }) => `Must come to pass, "${name}": \`${command}\``),
          ...objective.judged.map(item => `Required, though no command tests it: ${item}`),
        ]
  const guards = objective.guards.map(({ name, command, limit, worst }) => {
    const bound = limit && worst !== undefined ? `; ${how(limit.read)} must be no worse than ${number(worst)}` : ''
    return `Must keep passing, "${name}": \`${command}\`${bound}`
  })
  return bullets([
    ...(objective.setup ? [`Run first in a fresh copy: \`${objective.setup}\``] : []),
    ...scored,
    ...guards,
  ])
}

export function describeProtected({ protect, checkFiles }: ChangeObjective): string {
  const named = [...protect, ...checkFiles.filter(path => !path.startsWith(`${SCAFFOLDING}/`))]
  return `Existing tests, test settings, ${oneLine([`${SCAFFOLDING}/`, ...named].join(', '), 600)}`
}

function entry({ id, title, ruling }: CandidateState): string {
  const { score } = ruling ?? {}
  const measured =
    score?.kind === 'metric'
      ? `, gain ${number(score.effect)}`
      : score
        ? `, passes ${score.passed.length} of ${score.total}`
        : ''
  return `#${id} ${shorten(title, 50)} (${ruling?.fate ?? 'not measured yet'}${measured})`
}

export function leaderboardHead({ candidates }: RunState, base: number[]): string {
  const effect = ({ ruling }: CandidateState): number => (ruling?.score?.kind === 'metric' ? ruling.score.effect : 0)
  const kept = base.flatMap(id => candidates[id - 1] ?? []).sort((a, b) => effect(b) - effect(a))
  return bullets(kept.slice(0, LEADERS_SHOWN).map(entry))
}

export function forumLessons({ candidates }: RunState, round: number): string {
  return bullets(
    candidates
      .filter(candidate => candidate.round < round)
      .slice(-LESSONS_SHOWN)
      .map(candidate => {
        const { ruling, lesson } = candidate
        const why = ruling && !['kept', 'no-gain'].includes(ruling.fate) ? `${shorten(ruling.reason, 110)}. ` : ''
        return `${entry(candidate)}. ${shorten(why + lesson, 200)}`
      }),
  )
}

/** A diff for a reviewer, who is sent to the file for what does not fit. */
export function shownDiff(patch: string, file: string, most: number): string {
  const rest = patch.length > most ? `\nThe middle is left out. Read it in ${file} before you decide.` : ''
  return fenced(clip(patch, most)) + rest
}

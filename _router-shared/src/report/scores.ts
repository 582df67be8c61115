// A run's scores and its candidates' fates, in words.

import { digitsToTell, percent, type Scale, scaleFor, signed } from '../messages/numbers.ts'
import type { Gain, Score } from '../ultra/ledger/records.ts'
import type { CandidateState, RunState } from '../ultra/ledger/state.ts'
import { badge, type Span } from './document.ts'
import type { View } from './view.ts'

export const metricScale = ({ objective }: RunState): Scale =>
  objective?.kind === 'metric' ? scaleFor(objective.baseline, objective.unit) : scaleFor(1)

/** A share of the baseline where that has a meaning, else an amount. "5% higher" would be unclear of a percentage. */
export function relative(state: RunState, { before }: Gain, amount: number): string {
  const { unit, show } = metricScale(state)
  if (unit === '%') return show(amount).replace('%', ' pp')
  return before > 0 ? percent(amount / before) : show(amount)
}

/** In the metric's unit. Where the gain is shown as a share, it is that share's interval. */
export function shownInterval(state: RunState, { before, interval, shareInterval }: Gain): [number, number] {
  const asShare = shareInterval && before > 0 && metricScale(state).unit !== '%'
  return asShare ? [shareInterval[0] * before, shareInterval[1] * before] : interval
}

export function gainText({ state, say }: View, gain: Gain): string {
  const { show } = metricScale(state)
  const significant = digitsToTell(gain.before, gain.after)
  const [low, high] = gain.interval
  const share = (amount: number): string => relative(state, gain, amount)
  const figures = [show(gain.before, significant), show(gain.after, significant), share(gain.gain)]
  if (low === high && low > 0) return say('gain.exact', ...figures, gain.samples)
  const range = say('range', ...shownInterval(state, gain).map(share))
  return say(low > 0 ? 'gain.noisy' : 'gain.unclear', ...figures, range, gain.samples)
}

export function standingText({ state, say }: View): string | undefined {
  const { objective } = state
  const standing = state.rounds.at(-1)?.standing
  if (!objective || standing === undefined) return undefined
  if (objective.kind === 'question') return say('standing.question', standing)
  if (objective.kind === 'criteria') return say('standing.criteria', standing, objective.criteria.length)
  const { show } = metricScale(state)
  const significant = digitsToTell(objective.baseline, standing)
  return say(
    'standing.metric',
    objective.metric.name,
    show(standing, significant),
    show(objective.baseline, significant),
  )
}

export function scoreText(state: RunState, score: Score | undefined): string {
  if (!score) return ''
  return score.kind === 'metric'
    ? signed(metricScale(state).show(score.effect))
    : `${score.passed.length}/${score.total}`
}

/** Red is for breaking a rule. A change that merely did not help is an ordinary result. */
export function fateBadge({ say }: View, { ruling }: CandidateState): Span {
  if (!ruling) return badge(say('fate.pending'), 'live')
  const { fate } = ruling
  const isBreach = fate === 'protected' || fate === 'held-out' || fate === 'monitor' || fate === 'guard'
  return badge(say(`fate.${fate}`), fate === 'kept' ? 'good' : isBreach ? 'bad' : 'plain')
}

export const idsText = (ids: number[]): string => ids.map(id => `#${id}`).join(' + ')

// A metric run in reports and messages.

import type { Scale } from '../../../messages/numbers.ts'
import { digitsToTell, percent, scaleFor } from '../../../messages/numbers.ts'
import { because, inWords } from '../../../messages/reason.ts'
import type { Fact } from '../../../report/document.ts'
import { code, present } from '../../../report/document.ts'
import type { KindReport } from '../../../report/kind-report.ts'
import type { View } from '../../../report/view.ts'
import type { Direction } from '../../checks/check.ts'
import type { KindScores } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { verifiedResult } from '../../ledger/state.ts'
import { baselineOf, metricLevels, moved, referenceOf } from './levels.ts'
import type { Gain } from './objective.ts'
import { metricOf } from './objective.ts'
import { keepsToUsualCost } from './usual-cost.ts'

declare module '../../../report/kind-report.ts' {
  interface KindSummary {
    metric?: { name: string; direction: Direction; unit?: string; baseline: number }
    gain?: Gain
  }
}

const scale = (state: RunState): Scale => scaleFor(metricOf(state).baseline, metricOf(state).unit)

const scaleOfGain = (state: RunState, { before, unit }: Gain): Scale =>
  unit === undefined ? scale(state) : scaleFor(before, unit)

/** A share of the baseline where that has a meaning, else an amount. "5% higher" would be unclear of a percentage. */
function relative(state: RunState, gain: Gain, amount: number): string {
  const { unit, show } = scaleOfGain(state, gain)
  if (unit === '%') return show(amount).replace('%', ' pp')
  return gain.before > 0 ? percent(amount / gain.before) : show(amount)
}

/** In the metric's unit. Where the gain is shown as a share, it is that share's interval. */
function shownInterval(state: RunState, gain: Gain): [number, number] {
  const { before, interval = [gain.gain, gain.gain], shareInterval } = gain
  const asShare = shareInterval && before > 0 && scaleOfGain(state, gain).unit !== '%'
  return asShare ? [shareInterval[0] * before, shareInterval[1] * before] : interval
}

function gainText({ state, say }: View, gain: Gain): string {
  const { before, after, interval, samples, on, leftOut = [], failedRuns, slowPathShare } = gain
  const show = (value: number): string => scaleOfGain(state, gain).show(value, digitsToTell(before, after))
  const share = (amount: number): string => relative(state, gain, amount)
  const figures = [show(before), show(after), share(gain.gain)]
  const [low, high] = shownInterval(state, gain)
  const measured = interval
    ? say(interval[0] > 0 ? 'gain.noisy' : 'gain.unclear', ...figures, say('range', share(low), share(high)), samples)
    : say(gain.gain > 0 ? 'gain.exact' : 'gain.none', ...figures, samples)
  return present<string>(
    measured,
    on && say(`gain.on.${on}`),
    ...leftOut.map(pair => say('gain.leftOut', show(pair.before), show(pair.after))),
    failedRuns && say('gain.failures', failedRuns),
    low > 0 && slowPathShare && say('gain.slowPath', percent(slowPathShare, 2)),
  ).join(say('semicolon'))
}

/** Where a gain, and the ends of its interval, lead from a value. */
function placed(state: RunState, from: number, gain: number, [low, high]: [number, number], reference?: number) {
  const to = (amount: number): number => moved(state, from, amount, reference)
  return { value: to(gain), interval: [to(low), to(high)] as [number, number] }
}

/** An amount that was measured against `reference`, as a share of it where that has a meaning. */
function amountText(state: RunState, amount: number, reference = 0): string {
  const { unit, show } = scale(state)
  return reference > 0 && unit !== '%' ? percent(amount / reference, amount / reference > 0.99 ? 3 : 2) : show(amount)
}

/** A baseline that was measured again and differs by more than this share shows a machine whose speed drifts. */
const DRIFT = 0.1

function baselineText({ state, say }: View): string {
  const { metric, baseline: first } = metricOf(state)
  const baseline = baselineOf(state)
  const shown = scale(state).show(baseline, baseline === first ? 4 : 3)
  if (metric.seedEnv) return baseline === first ? say('baseline.oneSeed', shown) : shown
  return Math.abs(baseline - first) > DRIFT * Math.abs(first) ? say('baseline.drifted', shown) : shown
}

export const metricReport: KindReport = {
  name: ({ say }) => say('kind.metric'),
  ownLimit: ({ state, say }) => (keepsToUsualCost(state) ? say('caps.usualCost') : undefined),
  scale,
  objectiveFacts(view) {
    const { state, say, rich } = view
    const { name, command, direction, target, seedEnv } = metricOf(state).metric
    const { show } = scale(state)
    return present<Fact>(
      [say(`direction.${direction}`), rich('aside', name, code(command))],
      [say('baseline'), baselineText(view)],
      target !== undefined && [say('target'), show(target, 6)],
      seedEnv && [say('seeds'), rich('seeds.passed', code(seedEnv))],
    )
  },
  levels: metricLevels,
  standing({ state, say }, value) {
    const { name } = metricOf(state).metric
    const baseline = baselineOf(state)
    const show = (each: number): string => scale(state).show(each, digitsToTell(baseline, value))
    return value === baseline ? say('best.none') : say('standing.metric', name, show(value), show(baseline))
  },
  shortStanding({ state, say }, value) {
    const baseline = baselineOf(state)
    return say('effect.better', amountText(state, Math.abs(value - baseline), baseline))
  },
  axis(view) {
    const { state, say } = view
    const { metric } = metricOf(state)
    const { unit } = scale(state)
    const gain = verifiedResult(state)?.gain
    const start = baselineOf(state)
    return {
      label: say(`axis.${metric.direction}`, unit ? say('aside', metric.name, unit) : metric.name),
      caption: say('progress.metric'),
      start,
      direction: metric.direction,
      goal: metric.target,
      delivered: gain && {
        tip: gainText(view, gain),
        ...placed(state, start, gain.gain, shownInterval(state, gain), gain.before),
      },
    }
  },
  outcome({ state, say }, { outcome }) {
    const gain = verifiedResult(state)?.gain
    if (!gain) return undefined
    const { name, direction } = metricOf(state).metric
    const headline = say(`headline.${direction}`, name, relative(state, gain, gain.gain))
    return { headline: outcome === 'unconfirmed' ? say('headline.unconfirmedGain', headline) : headline }
  },
  shortResult({ state }) {
    const gain = verifiedResult(state)?.gain
    return gain && relative(state, gain, gain.gain)
  },
  measured: (view, { gain }) => gain && gainText(view, gain),
  scores: {
    heading: 'gain',
    note: 'leaderboard.note',
    text(state, score: KindScores['metric']) {
      const amount = amountText(state, Math.abs(score.effect), referenceOf(state, score))
      return inWords(state.language, because(score.effect < 0 ? 'effect.worse' : 'effect.better', amount))
    },
    merit: ({ effect, level = 0 }: KindScores['metric']) => (level > 0 ? effect / level : effect),
    fact({ state, say }, score: KindScores['metric']) {
      const reference = referenceOf(state, score)
      // No change takes away more than all of it.
      const most = reference && metricOf(state).metric.direction === 'minimize' ? reference : Infinity
      return [
        say('interval'),
        say('range', ...score.interval.map(end => amountText(state, Math.min(end, most), reference))),
      ]
    },
    position: (state, score: KindScores['metric'], from) =>
      placed(state, from, score.effect, score.interval, referenceOf(state, score)),
  },
  json({ state }) {
    if (!state.objective) return {}
    const { metric, unit, baseline } = metricOf(state)
    return {
      metric: { name: metric.name, direction: metric.direction, unit, baseline },
      gain: verifiedResult(state)?.gain,
    }
  },
}
